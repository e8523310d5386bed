find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(TILE_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
set(TILE_RECENT_QEMU ${PROJECT_BINARY_DIR}/recent-qemu/usr/bin/qemu-riscv64
  CACHE FILEPATH "QEMU 10 or later, for the tests of Zvfbfmin and short strips")
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_executable(c-api-test Embedding/c-api-compiles-and-runs.c)
target_link_libraries(c-api-test PRIVATE Tile::CAPI)
add_executable(c-program-test Embedding/c-programs-run-on-any-target.c)
target_link_libraries(c-program-test PRIVATE Tile::CAPI)
add_executable(interfaces-test Pipelines/interfaces-answer-from-cpp.cpp)
tile_configure_target(interfaces-test)
target_link_libraries(interfaces-test PRIVATE Tile::Compiler)
add_executable(cpp-api-test Embedding/cpp-api-has-no-global-state.cpp)
tile_configure_target(cpp-api-test)
target_link_libraries(cpp-api-test PRIVATE Tile::Runner)
add_executable(npy-fuzzer Tools/mutated-arrays-never-crash.cpp)
tile_configure_target(npy-fuzzer)
target_link_libraries(npy-fuzzer PRIVATE Tile::Runner)
set_target_properties(c-api-test c-program-test cpp-api-test interfaces-test npy-fuzzer PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Tests build the example on its own. Here it only gets what clang-tidy needs.
add_subdirectory(${PROJECT_SOURCE_DIR}/docs/examples/embedding example EXCLUDE_FROM_ALL)
add_dependencies(cpp-api-test MiniGenerated)

add_test(NAME lit COMMAND ${TILE_LIT} --verbose ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(check-tile USES_TERMINAL
  COMMAND ${TILE_LIT} --verbose --succinct ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS tile-opt tile-compile tile-run tile-lsp-server c-api-test c-program-test
          interfaces-test TileCAPIShared
          cpp-api-test npy-fuzzer $<TARGET_NAME_IF_EXISTS:TilePlugin> TileReference)
