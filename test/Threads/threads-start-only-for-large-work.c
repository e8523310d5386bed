// DEFINE: %{compile} = tile-compile %S/Inputs/add.mlir
// DEFINE: %{four} = %{compile} --threads=4
// DEFINE: %{all} = %{compile} --threads --symbol-prefix=all_
// RUN: %{four} --emit=header > %t.h && %{all} --emit=header >> %t.h
// RUN: c++ -fsyntax-only -Wall -Werror -x c++ %t.h
// RUN: %{four} --target=host --emit=obj -o %t.four.o
// RUN: %{all} --target=host --emit=obj -o %t.all.o
// RUN: %host_cc -Wl,--wrap=pthread_create && %t
// RUN: %{four} --emit=obj -o %t.four.o && %{all} --emit=obj -o %t.all.o
// RUN: %riscv_cc -Wl,--wrap=pthread_create && %qemu %t

#define _GNU_SOURCE
#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef HEADER
#include HEADER

enum { kSmall = 5000, kLarge = 1100000 };

__typeof__(pthread_create) realCreate __asm__("__real_pthread_create");
__typeof__(pthread_create) countingCreate __asm__("__wrap_pthread_create");

static atomic_int attempts;
static int allowed = INT32_MAX;
static float *terms;

int countingCreate(pthread_t *thread, const pthread_attr_t *attributes,
                   void *(*start)(void *), void *job) {
  if (attempts++ >= allowed)
    return EAGAIN;
  return realCreate(thread, attributes, start, job);
}

static void check(__typeof__(add) kernel, int64_t n, float *sums) {
  assert(!kernel(terms, n, terms, n, sums, n));
  for (int64_t i = 0; i < n; i += 61)
    assert(sums[i] == 2 * terms[i]);
  free(sums);
}

static int countAttempts(__typeof__(add) kernel, int64_t n) {
  attempts = 0;
  check(kernel, n, calloc(n + 1, sizeof(float)));
  return attempts;
}

static void runAndCount(void *total, TileTask task, void *job,
                        int64_t numTasks) {
  *(int64_t *)total += numTasks;
  for (int64_t i = 0; i < numTasks; ++i)
    task(job, i);
}

static void *callAdd(void *unused) {
  check(add, kLarge, calloc(kLarge, sizeof(float)));
  return NULL;
}

static void runOnProcessors(int count) {
  cpu_set_t all;
  assert(sched_getaffinity(0, sizeof all, &all) == 0);
  cpu_set_t set = all;
  for (int cpu = 0; CPU_COUNT(&set) > count; ++cpu)
    CPU_CLR(cpu, &set);
  assert(sched_setaffinity(0, sizeof set, &set) == 0);
  assert(countAttempts(all_add, kLarge) == CPU_COUNT(&set) - 1);
  assert(sched_setaffinity(0, sizeof all, &all) == 0);
}

int main(void) {
  terms = malloc(kLarge * sizeof *terms);
  for (int i = 0; i < kLarge; ++i)
    terms[i] = (float)(i + 1);

  assert(countAttempts(add, 0) == 0 && countAttempts(add, kSmall) == 0);

  runOnProcessors(1);
  runOnProcessors(2);
  int started = attempts;

  // Threads that cannot start leave nothing undone.
  for (allowed = 0; allowed < 2; ++allowed)
    assert(countAttempts(add, kLarge) == allowed + 1);
  allowed = INT32_MAX;

  // Those that have started serve later calls, of both objects.
  assert(countAttempts(add, kLarge) == 2 - started);
  assert(countAttempts(add, kLarge) == 0);

  // One setting serves both objects.
  int64_t tasks = 0;
  TileThreads counting = {runAndCount, &tasks, 4};
  tileSetThreads(&counting);
  assert(countAttempts(add, kSmall) == 0 && tasks == 0);
  assert(countAttempts(add, kLarge) == 0 && tasks == 16);
  assert(countAttempts(all_add, kLarge) == 0 && tasks == 32);
  tileSetThreads(NULL);

  // Calls may overlap.
  pthread_t callers[3];
  for (int i = 0; i < 3; ++i)
    assert(realCreate(&callers[i], NULL, callAdd, NULL) == 0);
  for (int i = 0; i < 3; ++i)
    pthread_join(callers[i], NULL);
  return 0;
}
#endif
