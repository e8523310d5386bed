// A simulated cache: 8 ways, 64-byte lines, least recently used out first.

#ifndef TILE_LIB_RUNNER_QEMU_CACHE_H
#define TILE_LIB_RUNNER_QEMU_CACHE_H

#include <stdbool.h>
#include <stdint.h>

enum { kLineBytes = 64, kWays = 8, kSetBytes = kLineBytes * kWays };

/// Line numbers, the latest first. All zeros is empty: no program maps line 0.
struct CacheSet {
  uint64_t lines[kWays];
};

/// Makes `line` the latest of its set, and returns whether it was there.
static inline bool touchLine(struct CacheSet *sets, uint64_t numSets,
                             uint64_t line) {
  uint64_t *lines = sets[line % numSets].lines;
  uint64_t displaced = line;
  for (int way = 0; way < kWays; ++way) {
    uint64_t held = lines[way];
    lines[way] = displaced;
    if (held == line)
      return true;
    displaced = held;
  }
  return false;
}

#endif // TILE_LIB_RUNNER_QEMU_CACHE_H
