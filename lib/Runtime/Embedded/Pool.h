/* Threads that last between calls. A caller hires idle workers, or starts new
 * ones, and offers each its work. It then does that work itself, and takes back
 * the offers that no worker has come to yet:
 *
 *   worker.offer:  none --caller--> work --worker--> busy --worker--> none
 *                                     \------------caller------------/
 *
 * So nothing waits for a thread that is slow to wake, or could not be started.
 * A worker is marked with its process, and the child of a fork sees the marks
 * of its parent as empty places. */

#ifndef TILE_LIB_RUNTIME_EMBEDDED_POOL_H
#define TILE_LIB_RUNTIME_EMBEDDED_POOL_H

#include "Libc.h"

#include <stdatomic.h>
#include <stddef.h>

enum { kMaxWorkers = 1024 };
/* A model's next op is microseconds away, and a sleeper takes tens to wake. */
enum { kYieldsBeforeSleep = 1024 };

typedef struct Work {
  void (*run)(void *argument);
  void *argument;
  /* The caller's rounding mode and treatment of subnormals. */
  FloatEnvironment environment;
} Work;

/* Offers are addresses of Work, or one of these. */
enum { kNoOffer, kBusy, kStop };

typedef struct Worker {
  /* Twice the process that has this thread, plus one while it is hired. */
  _Alignas(128) _Atomic int64_t owner;
  _Atomic uintptr_t offer;
  atomic_int isAsleep;
  Semaphore alarm;
  uint64_t thread;
  struct Worker *nextHired;
} Worker;

/* The objects in one program or library share a pool, which is unloaded with
 * them. Another layout needs another name, since releases may be mixed. */
__attribute__((weak, visibility("hidden")))
Worker workers[kMaxWorkers] __asm__("__tile_workers_1");

static uintptr_t awaitOffer(Worker *worker) {
  for (int yields = 0;; ++yields) {
    uintptr_t offer = worker->offer;
    if (offer != kNoOffer)
      return offer;
    if (yields < kYieldsBeforeSleep) {
      sched_yield();
      continue;
    }
    worker->isAsleep = 1;
    if (worker->offer == kNoOffer)
      sem_wait(&worker->alarm);
    worker->isAsleep = 0;
    yields = 0;
  }
}

static void *serve(void *argument) {
  Worker *worker = argument;
  for (uintptr_t offer; (offer = awaitOffer(worker)) != kStop;) {
    if (!atomic_compare_exchange_strong(&worker->offer, &offer, kBusy))
      continue;
    const Work *work = (const Work *)offer; // NOLINT(performance-no-int-to-ptr)
    if (fegetenv && fesetenv)
      fesetenv(&work->environment);
    work->run(work->argument);
    worker->offer = kNoOffer;
  }
  return NULL;
}

static void makeOffer(Worker *worker, uintptr_t offer) {
  worker->offer = offer;
  if (atomic_exchange(&worker->isAsleep, 0))
    sem_post(&worker->alarm);
}

/* The program's signals go to its own threads. A worker takes only those that
 * its instructions cause. */
static int startWorker(Worker *worker) {
  const uint64_t own = 1ULL << kIllegalInstruction | 1ULL << kTrap |
                       1ULL << kBusError | 1ULL << kArithmeticError |
                       1ULL << kSegmentationFault | 1ULL << kProfilerTick |
                       1ULL << kBadSystemCall;
  BitSet blocked = {{~(own >> 1)}}, before;
  worker->offer = kNoOffer;
  worker->isAsleep = 0;
  sem_init(&worker->alarm, 0, 0);
  pthread_sigmask(kSetSignalMask, &blocked, &before);
  int status = pthread_create(&worker->thread, NULL, serve, worker);
  pthread_sigmask(kSetSignalMask, &before, NULL);
  return status == 0;
}

/* Returns a list of up to `count` workers, each of which has been offered it.
 */
static Worker *hire(int64_t count, const Work *work, int64_t idle) {
  Worker *hired = NULL;
  for (Worker *each = workers; count > 0 && each != workers + kMaxWorkers;
       ++each) {
    int64_t owner = each->owner;
    if (owner == idle + 1 ||
        !atomic_compare_exchange_strong(&each->owner, &owner, idle + 1))
      continue;
    if (owner != idle && !startWorker(each)) {
      each->owner = 0;
      break;
    }
    makeOffer(each, (uintptr_t)work);
    each->nextHired = hired;
    hired = each;
    --count;
  }
  return hired;
}

/* Calls `run` on this thread, and on as many of `helpers` others as come in
 * time. */
static void runTogether(void (*run)(void *), void *argument, int64_t helpers) {
  Work work = {run, argument, {{0}}};
  if (fegetenv)
    fegetenv(&work.environment);
  int64_t idle = 2 * (int64_t)getpid();
  Worker *hired = hire(helpers, &work, idle);
  run(argument);
  while (hired) {
    Worker *worker = hired;
    uintptr_t untaken = (uintptr_t)&work;
    if (!atomic_compare_exchange_strong(&worker->offer, &untaken, kNoOffer))
      while (worker->offer != kNoOffer)
        sched_yield();
    hired = worker->nextHired;
    worker->owner = idle;
  }
}

__attribute__((weak, visibility("hidden"), destructor)) void
stopWorkers(void) __asm__("__tile_stop_threads");

/* A worker must not outlive its code. One that is hired is left alone: the
 * process is then exiting under a call that is still running. */
void stopWorkers(void) {
  int64_t idle = 2 * (int64_t)getpid();
  for (Worker *each = workers; each != workers + kMaxWorkers; ++each) {
    int64_t owner = each->owner;
    if (owner != idle ||
        !atomic_compare_exchange_strong(&each->owner, &owner, idle + 1))
      continue;
    makeOffer(each, kStop);
    pthread_join(each->thread, NULL);
    each->owner = 0;
  }
}

#endif /* TILE_LIB_RUNTIME_EMBEDDED_POOL_H */
