tile_add_library(TileRunner LINKS TileCompiler SOURCES
  Arrays/Array.cpp
  Arrays/Input.cpp
  Arrays/Npy.cpp
  Benchmark.cpp
  Call.cpp
  Entry.cpp
  GPU/Gpu.cpp
  Host/Host.cpp
  Host/Jit.cpp
  Host/Profile.cpp
  Program/Operands.cpp
  Program/Program.cpp
  Program/Stored.cpp
  Qemu/Cpu.cpp
  Qemu/Cycles.cpp
  Qemu/Qemu.cpp
  Run.cpp
  System/Files.cpp
  System/Libraries.cpp
  System/Process.cpp)

add_library(TileQemuPlugin MODULE Qemu/Plugin.c)
target_compile_options(TileQemuPlugin PRIVATE ${TILE_WARNINGS} -O2 -fno-sanitize=all)
target_link_options(TileQemuPlugin PRIVATE -fno-sanitize=all)
tile_embed($<TARGET_FILE:TileQemuPlugin> ${CMAKE_CURRENT_BINARY_DIR}/Plugin.inc)
tile_embed(${CMAKE_CURRENT_SOURCE_DIR}/Qemu/Driver.c ${CMAKE_CURRENT_BINARY_DIR}/Driver.inc)
target_sources(TileRunner PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/Driver.inc ${CMAKE_CURRENT_BINARY_DIR}/Plugin.inc)
target_include_directories(TileRunner PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(System/Process.cpp PROPERTIES
  COMPILE_DEFINITIONS TILE_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")

# Like the runtime, it needs no LLVM. Sanitizers cannot follow its fibers, and it
# runs once for each access, so it is always optimized.
add_library(TileEmulator STATIC
  GPU/Emulator/Block.cpp
  GPU/Emulator/Driver.cpp
  GPU/Emulator/Fiber.cpp
  GPU/Emulator/Memory.cpp
  GPU/Emulator/TensorCore.cpp
  GPU/Emulator/Traffic.cpp)
target_compile_options(TileEmulator PRIVATE ${TILE_WARNINGS} -O2 -fno-sanitize=all)
target_link_libraries(TileEmulator PUBLIC TileRuntime)
target_link_libraries(TileRunner PUBLIC TileEmulator)
