#include "Traffic.h"

#include <algorithm>
#include <array>
#include <set>

using namespace tile::emulator;

static uint64_t countSectors(const std::vector<WarpTraffic::Access> &accesses) {
  constexpr uintptr_t kSectorBytes = 32;
  std::set<uintptr_t> sectors;
  for (const WarpTraffic::Access &access : accesses)
    sectors.insert(access.address / kSectorBytes);
  return sectors.size();
}

/// There are 32 banks of 4 bytes. Wider accesses are served a half or a quarter
/// of a warp at a time, and threads that want the same word share it.
static uint64_t
countConflicts(const std::vector<WarpTraffic::Access> &accesses) {
  constexpr uint32_t kBanks = 32, kWordBytes = 4;
  uint32_t words = std::max(accesses.front().bytes / kWordBytes, 1U);
  std::vector<std::set<uintptr_t>> phases(words);
  for (const WarpTraffic::Access &access : accesses)
    for (uint32_t i = 0; i < words; ++i)
      phases[access.lane * words / kWarpSize].insert(
          access.address / kWordBytes + i);
  uint64_t conflicts = 0;
  for (const std::set<uintptr_t> &phase : phases) {
    std::array<uint32_t, kBanks> wanted{};
    for (uintptr_t word : phase)
      ++wanted[word % kBanks];
    conflicts +=
        std::max(*std::max_element(wanted.begin(), wanted.end()), 1U) - 1;
  }
  return conflicts;
}

void WarpTraffic::flush(TileEmulatorCounts &counts) {
  for (const auto &[when, accesses] : instructions) {
    if (accesses.front().isShared)
      counts.bankConflicts += countConflicts(accesses);
    else
      counts.sectors += countSectors(accesses);
  }
  instructions.clear();
}
