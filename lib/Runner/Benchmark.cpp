#include "Call.h"

#include <chrono>

void tile::timeCalls(function_ref<void()> once, RunResult &result) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kFewestCalls = 3;
  std::vector<uint64_t> times;
  Clock::time_point now = Clock::now(), end = now + std::chrono::seconds(1);
  while (now < end || times.size() < kFewestCalls) {
    Clock::time_point start = Clock::now();
    once();
    now = Clock::now();
    times.push_back(std::chrono::nanoseconds(now - start).count());
  }
  llvm::sort(times);
  result.stats = {{"timed calls", times.size()},
                  {"best nanoseconds", times.front()},
                  {"median nanoseconds", times[times.size() / 2]}};
}
