#include "Profile.h"

#include "../Call.h"

#include <chrono>

using namespace tile;
using Clock = std::chrono::steady_clock;

namespace {

struct Timeline {
  llvm::MapVector<const char *, Clock::duration> spent;
  const char *unit = "before the first unit";
  Clock::time_point since = Clock::now();
};

} // namespace

/// Only the calling thread enters units, and a kernel has nothing to pass.
static thread_local Timeline *current = nullptr;

void tile::enterUnit(const char *description) {
  if (!current)
    return;
  Clock::time_point now = Clock::now();
  current->spent[std::exchange(current->unit, description)] +=
      now - std::exchange(current->since, now);
}

void tile::profileCalls(function_ref<void()> once, RunResult &result) {
  llvm::MapVector<const char *, Clock::duration> least;
  timeCalls(
      [&] {
        Timeline timeline;
        current = &timeline;
        once();
        enterUnit(nullptr);
        current = nullptr;
        for (auto [unit, time] : timeline.spent) {
          Clock::duration &best = least.try_emplace(unit, time).first->second;
          best = std::min(best, time);
        }
      },
      result);
  for (auto [unit, time] : least)
    result.profile.emplace_back(unit, std::chrono::nanoseconds(time).count());
  llvm::sort(result.profile,
             [](const auto &a, const auto &b) { return a.second > b.second; });
}
