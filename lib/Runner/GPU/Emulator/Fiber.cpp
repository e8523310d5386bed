#include "Fiber.h"

using namespace tile::emulator;

// Left uninitialized, the stack's pages are not touched until they are used.
Fiber::Fiber() : stack(new Stack) {}

#ifdef __x86_64__

// swapcontext makes a system call for the signal mask.
extern "C" void tileEmulatorSwitch(void **save, void *restore);
asm(R"(
  .pushsection .text
  .local tileEmulatorSwitch
tileEmulatorSwitch:
  .irp r, rbp, rbx, r12, r13, r14, r15
  pushq %\r
  .endr
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  .irp r, r15, r14, r13, r12, rbx, rbp
  popq %\r
  .endr
  ret
  .popsection
)");

void Fiber::reset(void (*entry)()) {
  constexpr int kSavedRegisters = 6;
  // The slot above the entry's address stands for its own return address.
  auto **top = reinterpret_cast<void (**)()>(stack.get() + 1) - 2;
  *top = entry;
  own = static_cast<void *>(top - kSavedRegisters);
}

void Fiber::resume() { tileEmulatorSwitch(&caller, own); }
void Fiber::yield() { tileEmulatorSwitch(&own, caller); }

#else

void Fiber::reset(void (*entry)()) {
  getcontext(&own);
  own.uc_stack.ss_sp = stack.get();
  own.uc_stack.ss_size = sizeof(Stack);
  makecontext(&own, entry, 0);
}

void Fiber::resume() { swapcontext(&caller, &own); }
void Fiber::yield() { swapcontext(&own, &caller); }

#endif
