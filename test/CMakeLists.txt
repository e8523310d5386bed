find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(TILE_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
set(TILE_RECENT_QEMU ${PROJECT_BINARY_DIR}/recent-qemu/usr/bin/qemu-riscv64
  CACHE FILEPATH "QEMU 10 or later, for the tests of Zvfbfmin and short strips")
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_test(NAME lit COMMAND ${TILE_LIT} --verbose ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(check-tile USES_TERMINAL
  COMMAND ${TILE_LIT} --verbose --succinct ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS tile-opt tile-compile tile-run TileReference)
