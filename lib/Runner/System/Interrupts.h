// Holding back the signals that end a run.

#ifndef TILE_LIB_RUNNER_SYSTEM_INTERRUPTS_H
#define TILE_LIB_RUNNER_SYSTEM_INTERRUPTS_H

#include <csignal>
#include <initializer_list>

namespace tile {

/// While it lives, SIGINT, SIGTERM and SIGHUP wait, so that the thread can
/// leave its files in order first.
class DeferredInterrupts {
public:
  DeferredInterrupts() {
    pthread_sigmask(SIG_BLOCK, nullptr, &previous);
    sigemptyset(&deferred);
    for (int number : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      if (action.sa_handler != SIG_IGN && !sigismember(&previous, number))
        sigaddset(&deferred, number);
    }
    pthread_sigmask(SIG_BLOCK, &deferred, nullptr);
  }
  DeferredInterrupts(const DeferredInterrupts &) = delete;
  DeferredInterrupts &operator=(const DeferredInterrupts &) = delete;
  ~DeferredInterrupts() { release(); }

  const sigset_t &signals() const { return deferred; }
  void release() const { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }

private:
  sigset_t deferred, previous;
};

} // namespace tile

#endif // TILE_LIB_RUNNER_SYSTEM_INTERRUPTS_H
