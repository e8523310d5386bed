// Runs one block of a launch, with a fiber for each thread.

#ifndef TILE_LIB_RUNNER_GPU_EMULATOR_BLOCK_H
#define TILE_LIB_RUNNER_GPU_EMULATOR_BLOCK_H

#include "Memory.h"
#include "Traffic.h"

#include <array>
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
  int capability;
};

/// Returns the rule of the GPU that the block broke, or an empty string.
std::string runBlock(const Launch &launch, uint32_t index);

/// The rest is for the thread that is running.

using Offer = std::array<uint32_t, 6>;
using Offers = std::array<Offer, kWarpSize>;

/// Waits for the warp's other lanes to get here, and returns what each offered.
const Offers &shareWithWarp(const Offer &offer, uint32_t site);
uint32_t currentLane();
int currentCapability();

} // namespace tile::emulator

#endif // TILE_LIB_RUNNER_GPU_EMULATOR_BLOCK_H
