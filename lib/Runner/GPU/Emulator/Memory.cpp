#include "Memory.h"

#include <cstdlib>
#include <cstring>

using namespace tile::emulator;

alignas(128) char tileEmulatorShared[kMaxSharedBytes];

void *GlobalMemory::allocate(size_t bytes) {
  // As CUDA's. The gap after it keeps an overrun out of the next block.
  constexpr size_t kAlignment = 256;
  void *address = nullptr;
  if (bytes > SIZE_MAX / 2 ||
      posix_memalign(&address, kAlignment, bytes + kAlignment) != 0)
    return nullptr;
  std::memset(address, kGarbage, bytes);
  auto begin = reinterpret_cast<uintptr_t>(address);
  ranges[begin] = {begin, begin + bytes, true};
  return address;
}

bool GlobalMemory::release(void *address) {
  auto found = ranges.find(reinterpret_cast<uintptr_t>(address));
  if (found == ranges.end() || !found->second.isWritable)
    return false;
  ranges.erase(found);
  latest = {};
  std::free(address);
  return true;
}

void GlobalMemory::addConstant(const void *address, size_t bytes) {
  auto begin = reinterpret_cast<uintptr_t>(address);
  ranges[begin] = {begin, begin + bytes, false};
}

void GlobalMemory::removeConstant(const void *address) {
  ranges.erase(reinterpret_cast<uintptr_t>(address));
  latest = {};
}

bool GlobalMemory::allows(const void *address, size_t bytes, bool writes) {
  auto begin = reinterpret_cast<uintptr_t>(address);
  if (begin < latest.begin || begin >= latest.end) {
    auto next = ranges.upper_bound(begin);
    if (next == ranges.begin())
      return false;
    latest = std::prev(next)->second;
  }
  return begin <= latest.end && bytes <= latest.end - begin &&
         (latest.isWritable || !writes);
}

void RaceDetector::startBlock(uint32_t bytes) {
  shadow.resize(bytes);
  passBarrier();
  std::memset(tileEmulatorShared, kGarbage, bytes);
}

int RaceDetector::access(uint32_t offset, uint32_t bytes, TileAccess kind,
                         int thread) {
  for (uint32_t i = offset; i < offset + bytes; ++i) {
    Byte &byte = shadow[i];
    if (byte.epoch != epoch)
      byte = {epoch, {{-1, -1}, {-1, -1}, {-1, -1}}};
    for (TileAccess earlier : {TileLoad, TileStore, TileAtomic})
      if (earlier != kind || kind == TileStore)
        for (int other : byte.threads[earlier])
          if (other >= 0 && other != thread)
            return other;
    int16_t *seen = byte.threads[kind];
    if (seen[0] != thread)
      seen[seen[0] >= 0] = static_cast<int16_t>(thread);
  }
  return -1;
}
