// Runs one block of a launch, with a fiber for each thread.

#ifndef TILE_LIB_RUNNER_GPU_EMULATOR_BLOCK_H
#define TILE_LIB_RUNNER_GPU_EMULATOR_BLOCK_H

#include "Memory.h"

#include <string>

namespace tile::emulator {

struct Launch {
  void (*kernel)(void **parameters);
  void **parameters;
  uint32_t blocks, threads, sharedBytes;
  GlobalMemory *memory;
  /// May be null.
  TileEmulatorCounts *counts;
  bool isQuiet;
};

/// Returns the rule of the GPU that the block broke, or an empty string.
std::string runBlock(const Launch &launch, uint32_t index);

} // namespace tile::emulator

#endif // TILE_LIB_RUNNER_GPU_EMULATOR_BLOCK_H
