# A little compiler with an op of its own, built on Tile.
cmake_minimum_required(VERSION 3.22)
project(Mini LANGUAGES C CXX)

set(TILE_GIT_URL "" CACHE STRING "Build Tile from this repository, not from an installed package")
set(TILE_GIT_TAG main CACHE STRING "The revision of TILE_GIT_URL")
if(TILE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Tile GIT_REPOSITORY ${TILE_GIT_URL} GIT_TAG ${TILE_GIT_TAG})
  FetchContent_MakeAvailable(Tile)
elseif(NOT TARGET Tile::Runner)
  find_package(Tile 0.1 REQUIRED)
endif()

# For mlir-tblgen. This is the MLIR that Tile found.
find_package(MLIR REQUIRED CONFIG)
set(includes $<TARGET_PROPERTY:Tile::Dialect,INTERFACE_INCLUDE_DIRECTORIES>)
set(tablegen mlir-tblgen ${CMAKE_CURRENT_SOURCE_DIR}/Mini.td
  "-I$<JOIN:${includes},$<SEMICOLON>-I>")
add_custom_command(OUTPUT MiniDialect.h.inc MiniDialect.cpp.inc MiniOps.h.inc MiniOps.cpp.inc
  COMMAND ${tablegen} -dialect=mini -gen-dialect-decls -o MiniDialect.h.inc
  COMMAND ${tablegen} -dialect=mini -gen-dialect-defs -o MiniDialect.cpp.inc
  COMMAND ${tablegen} -gen-op-decls -o MiniOps.h.inc
  COMMAND ${tablegen} -gen-op-defs -o MiniOps.cpp.inc
  DEPENDS Mini.td COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(MiniGenerated DEPENDS MiniOps.h.inc)

add_executable(mini mini.cpp)
add_dependencies(mini MiniGenerated)
target_include_directories(mini PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mini PRIVATE Tile::Runner)
