/* How kernels compiled with --threads get their threads. Each such object
 * defines tileSetThreads, and the linker keeps one for all of them. */

#ifndef TILE_RUNTIME_THREADS_H
#define TILE_RUNTIME_THREADS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*TileTask)(void *job, int64_t index);

typedef struct TileThreads {
  /* Calls task(job, i) once for each i from 0 to numTasks - 1, in any order and
   * on any threads, and returns when all have returned and their writes are
   * visible. A task never calls it, but kernels on several threads may do so at
   * once. If null, kernels use a pool of POSIX threads, which start when they
   * are first needed and sleep when idle. */
  void (*parallelFor)(void *pool, TileTask task, void *job, int64_t numTasks);
  /* Passed to parallelFor. */
  void *pool;
  /* The threads to divide work for, counting the caller. Zero keeps the number
   * that each kernel was compiled with. No number changes a result's bits,
   * except through float atomics. */
  int64_t count;
} TileThreads;

/* Null restores the default. The struct is not copied: it must stay as it is
 * until it has been replaced and the calls that began before have returned. */
void tileSetThreads(const TileThreads *threads);

#ifdef __cplusplus
}
#endif

#endif /* TILE_RUNTIME_THREADS_H */
