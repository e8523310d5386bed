// A tool that runs out of memory says so and exits with 1, at any stage.
//
// `new` and LLVM's checked allocations call a handler. The rest end in a
// signal: MLIR uses some of malloc's results unchecked, a stack may have no
// room to grow, and LLVM aborts if a thread will not start. So a fault is
// reported as a lack of memory if an allocation has just failed or the next one
// would, and as the bug that it is otherwise.

#include "ToolProcess.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <sys/mman.h>
#include <unistd.h>

using namespace tile;

static constexpr std::array kFaults{SIGSEGV, SIGABRT};
static std::array<struct sigaction, kFaults.size()> previousActions;

[[noreturn]] static void exitForLackOfMemory() {
  // On a terminal, the line may be showing progress.
  llvm::StringRef message = "\nerror: out of memory\n";
  message = message.drop_front(isatty(STDERR_FILENO) ? 0 : 1);
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  llvm::sys::RunInterruptHandlers();
  _exit(1);
}

static bool isMemoryExhausted() {
  if (errno == ENOMEM)
    return true;
  // This is more than a thread's stack takes.
  constexpr size_t kProbeBytes = 16 << 20;
  void *probe = mmap(nullptr, kProbeBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return probe == MAP_FAILED || munmap(probe, kProbeBytes) != 0;
}

static void stopWatchingFaults() {
  for (auto [number, previous] : llvm::zip(kFaults, previousActions))
    sigaction(number, &previous, nullptr);
}

static void watchFaults() {
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int number) {
    if (isMemoryExhausted())
      exitForLackOfMemory();
    stopWatchingFaults();
    // A faulting instruction runs again by itself.
    if (number == SIGABRT)
      raise(number);
  };
  for (auto [number, previous] : llvm::zip(kFaults, previousActions))
    sigaction(number, &action, &previous);
}

static void watchMemory(int, char **, char **) {
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { exitForLackOfMemory(); });
  llvm::install_out_of_memory_new_handler();
  watchFaults();
}

/// The loader calls this before the shared libraries' constructors, which
/// allocate megabytes.
[[gnu::used, gnu::section(".preinit_array")]] static auto *const kAtStart =
    watchMemory;

ToolProcess::ToolProcess(int &argc, char **&argv) {
  // A write past the limit on file sizes then fails like any other.
  llvm::SmallVector<int> ignored{SIGXFSZ};
  for (int number : {SIGINT, SIGQUIT, SIGHUP}) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) == 0 &&
        action.sa_handler == SIG_IGN)
      ignored.push_back(number);
  }
  // Faults must come here before LLVM prints its stack dump.
  stopWatchingFaults();
  init.emplace(argc, argv);
  watchFaults();
  for (int number : ignored)
    std::signal(number, SIG_IGN);
}
