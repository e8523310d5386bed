tile_add_library(TileCAPI LINKS TileRunner SOURCES
  Compiler.cpp
  Dialect.cpp
  Program.cpp)

# Callers need MLIR's own C functions, which libMLIR lacks. Beside libMLIR, only
# the archive is linked: its target would bring a second, static copy of MLIR.
if(MLIR IN_LIST TILE_UPSTREAM_LIBS)
  get_target_property(archive MLIRCAPIIR LOCATION)
  target_link_libraries(TileCAPI INTERFACE $<BUILD_INTERFACE:${archive}>
    $<INSTALL_INTERFACE:$<TARGET_FILE:MLIRCAPIIR>>)
else()
  target_link_libraries(TileCAPI INTERFACE MLIRCAPIIR)
endif()

# The same API as libtile.so, for languages that load a library. It exports only C.
add_library(TileCAPIShared SHARED $<TARGET_OBJECTS:TileCAPI>)
set_target_properties(TileCAPIShared PROPERTIES OUTPUT_NAME tile SOVERSION 1
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(TileCAPIShared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map
  LINKER:--whole-archive,$<TARGET_FILE:MLIRCAPIIR>,--no-whole-archive)
target_link_libraries(TileCAPIShared PRIVATE TileRunner)
target_include_directories(TileCAPIShared SYSTEM INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<TARGET_PROPERTY:TileUpstream,INTERFACE_INCLUDE_DIRECTORIES>)
tile_export(TileCAPIShared Libraries)
