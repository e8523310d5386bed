// The emulated device's memory, and the rules for touching it.

#ifndef TILE_LIB_RUNNER_GPU_EMULATOR_MEMORY_H
#define TILE_LIB_RUNNER_GPU_EMULATOR_MEMORY_H

#include "tile/Runtime/Emulation.h"

#include <map>
#include <vector>

namespace tile::emulator {

/// The most shared memory that any chip gives a block.
constexpr uint32_t kMaxSharedBytes = 227 * 1024;
/// New memory holds this, which is neither zero nor a small number.
constexpr int kGarbage = 0x5A;

class GlobalMemory {
public:
  /// Null if there is not enough.
  void *allocate(size_t bytes);
  bool release(void *address);

  void addConstant(const void *address, size_t bytes);
  void removeConstant(const void *address);

  bool allows(const void *address, size_t bytes, bool writes);

private:
  struct Range {
    uintptr_t begin = 0, end = 0;
    bool isWritable = false;
  };

  /// By their beginnings.
  std::map<uintptr_t, Range> ranges;
  Range latest;
};

/// Remembers who touched each byte of shared memory since the last barrier, so
/// a race is found whatever order the threads happen to run in.
class RaceDetector {
public:
  void startBlock(uint32_t bytes);
  void passBarrier() { ++epoch; }

  /// The thread that this access races with, or -1.
  int access(uint32_t offset, uint32_t bytes, TileAccess kind, int thread);

private:
  struct Byte {
    uint64_t epoch = 0;
    /// For each kind of access, the first two threads that made one.
    int16_t threads[3][2];
  };

  std::vector<Byte> shadow;
  uint64_t epoch = 0;
};

} // namespace tile::emulator

#endif // TILE_LIB_RUNNER_GPU_EMULATOR_MEMORY_H
