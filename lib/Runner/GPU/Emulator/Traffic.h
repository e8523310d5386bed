// What a warp's accesses would cost on a GPU.

#ifndef TILE_LIB_RUNNER_GPU_EMULATOR_TRAFFIC_H
#define TILE_LIB_RUNNER_GPU_EMULATOR_TRAFFIC_H

#include "tile/Runtime/Emulation.h"

#include <map>
#include <vector>

namespace tile::emulator {

constexpr uint32_t kWarpSize = 32;

/// The threads of a warp run one after another here, so their n-th accesses
/// from one site are put together again as one instruction.
class WarpTraffic {
public:
  struct Access {
    uintptr_t address;
    uint32_t bytes, lane;
    bool isShared;
  };

  void startThread() { visits.clear(); }
  void record(uint32_t site, const Access &access) {
    instructions[{site, visits[site]++}].push_back(access);
  }

  /// Counts what was recorded, and forgets it.
  void flush(TileEmulatorCounts &counts);

private:
  std::map<uint32_t, uint64_t> visits;
  std::map<std::pair<uint32_t, uint64_t>, std::vector<Access>> instructions;
};

} // namespace tile::emulator

#endif // TILE_LIB_RUNNER_GPU_EMULATOR_TRAFFIC_H
