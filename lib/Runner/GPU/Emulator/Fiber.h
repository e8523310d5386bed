// A stack that runs until it gives control back.

#ifndef TILE_LIB_RUNNER_GPU_EMULATOR_FIBER_H
#define TILE_LIB_RUNNER_GPU_EMULATOR_FIBER_H

#include <cstddef>
#include <memory>

#ifndef __x86_64__
#include <ucontext.h>
#endif

namespace tile::emulator {

class Fiber {
public:
  Fiber();

  /// Abandons what it was running. `entry` must yield instead of returning.
  void reset(void (*entry)());
  void resume();
  void yield();

  bool holds(const char *address) const {
    return address >= stack->bytes && address < stack->bytes + sizeof(Stack);
  }

private:
  struct alignas(16) Stack {
    char bytes[128 * 1024];
  };

  std::unique_ptr<Stack> stack;
#ifdef __x86_64__
  void *own = nullptr, *caller = nullptr;
#else
  ucontext_t own, caller;
#endif
};

} // namespace tile::emulator

#endif // TILE_LIB_RUNNER_GPU_EMULATOR_FIBER_H
