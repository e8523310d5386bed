/* What the embedded runtime needs of the C library. It is compiled once for all
 * targets, and so cannot use one target's headers. These declarations hold for
 * Linux on x86-64, AArch64 and RV64. */

#ifndef TILE_LIB_RUNTIME_EMBEDDED_LIBC_H
#define TILE_LIB_RUNTIME_EMBEDDED_LIBC_H

#include <stdint.h>

typedef struct {
  uint64_t words[4];
} Semaphore, FloatEnvironment;

typedef struct {
  uint64_t words[16];
} BitSet;

enum { kSetSignalMask = 2 };
enum {
  kIllegalInstruction = 4,
  kTrap = 5,
  kBusError = 7,
  kArithmeticError = 8,
  kSegmentationFault = 11,
  kProfilerTick = 27,
  kBadSystemCall = 31
};

// NOLINTBEGIN(readability-identifier-naming)
int getpid(void);
int pthread_create(uint64_t *thread, const void *attributes,
                   void *(*run)(void *), void *argument);
int pthread_join(uint64_t thread, void **result);
int pthread_sigmask(int how, const BitSet *blocked, BitSet *before);
int sched_getaffinity(int process, uint64_t bytes, BitSet *processors);
int sched_yield(void);
int sem_init(Semaphore *semaphore, int isShared, unsigned count);
int sem_post(Semaphore *semaphore);
int sem_wait(Semaphore *semaphore);

/* These are in libm, which a program need not link. */
__attribute__((weak)) int fegetenv(FloatEnvironment *environment);
__attribute__((weak)) int fesetenv(const FloatEnvironment *environment);
// NOLINTEND(readability-identifier-naming)

#endif /* TILE_LIB_RUNTIME_EMBEDDED_LIBC_H */
