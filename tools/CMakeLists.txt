add_library(TileToolProcess OBJECT ToolProcess.cpp)
tile_configure_target(TileToolProcess)
add_library(TileCommand OBJECT Command.cpp ProgressLine.cpp)
tile_configure_target(TileCommand)
target_compile_definitions(TileCommand PRIVATE TILE_VERSION="${PROJECT_VERSION}")

foreach(tool tile-opt tile-compile tile-run tile-lsp-server)
  add_executable(${tool} ${tool}.cpp)
  tile_configure_target(${tool})
  target_link_libraries(${tool} PRIVATE TileToolProcess)
  tile_export(${tool} Kernels)
endforeach()
target_compile_definitions(tile-opt PRIVATE TILE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tile-opt PRIVATE TileRunner)
target_link_libraries(tile-compile PRIVATE TileCommand TileRunner)
target_sources(tile-run PRIVATE Inputs.cpp Npz.cpp)
target_link_libraries(tile-run PRIVATE TileCommand TileRunner zip)
target_link_libraries(tile-lsp-server PRIVATE TileCompiler)

# It reads the source tree, so it is not installed.
configure_file(tile-bench.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tile-bench @ONLY)
# It builds its baselines itself. This only tells clang-tidy that they are C.
add_library(TileBaselines OBJECT EXCLUDE_FROM_ALL
  bench/baselines/plain.c bench/baselines/upstream.c)

# For `tools/dev lint`, which installs the clang headers that it needs.
add_library(TileTidyScope MODULE EXCLUDE_FROM_ALL TidyScope.cpp)
target_include_directories(TileTidyScope SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(TileTidyScope PRIVATE ${TILE_WARNINGS} -O0 -fno-rtti)
set_target_properties(TileTidyScope PROPERTIES PREFIX "")

# A plugin shares MLIR with the program that loads it, which takes libMLIR.
if(MLIR IN_LIST TILE_UPSTREAM_LIBS)
  add_library(TilePlugin MODULE Plugin.cpp)
  tile_configure_target(TilePlugin)
  target_compile_definitions(TilePlugin PRIVATE TILE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(TilePlugin PRIVATE TileCompiler)
  set_target_properties(TilePlugin PROPERTIES PREFIX "")
  tile_export(TilePlugin Kernels)
endif()
