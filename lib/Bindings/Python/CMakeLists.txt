# The package's extension, which pip builds. With Tile_DIR it links an installed
# Tile, and otherwise it builds the one that it is part of.
cmake_minimum_required(VERSION 3.22)
# With its symbols hidden, the extension shares a trait with MLIR only if both
# spell its name alike. So it needs MLIR's compiler, which on Debian is clang.
find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++ REQUIRED)
project(TilePython LANGUAGES C CXX)

find_package(MLIR QUIET CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "Building Tile needs LLVM and MLIR 22. On Debian 12: apt install g++ "
    "clang-22 libmlir-22-dev llvm-22 llvm-22-dev mlir-22-tools. For your own, set MLIR_DIR.")
endif()
if(Tile_DIR)
  find_package(Tile REQUIRED)
else()
  add_subdirectory(../../.. tile)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind REQUIRED CONFIG)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN tile
  Extension.cpp Module.cpp Program.cpp)
target_compile_options(_native PRIVATE -Wall -Wextra $<$<BOOL:${TILE_WERROR}>:-Werror>)
target_link_libraries(_native PRIVATE Tile::CAPI)
# torch-mlir brings another MLIR into the process, whose C functions have the same names.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_native PROPERTIES INSTALL_RPATH ${LLVM_LIBRARY_DIR})
install(TARGETS _native LIBRARY DESTINATION tile COMPONENT Python)
