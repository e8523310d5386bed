// What each object that is compiled with --threads holds to run its tasks. A
// job lives in its caller's frame, so calls share only the settings and the
// pool.

#include "Pool.h"
#include "tile/Runtime/Threads.h"

enum { kMaxThreads = 65536 };

typedef struct Extents {
  int64_t pair[2];
} Extents;

/// Runs the units from `first` to `end`. It returns the code of a check that
/// fails, or 0.
typedef int (*Part)(void *context, int64_t first, int64_t end, int64_t numTasks,
                    Extents *extents);

typedef struct Job {
  Part part;
  void *context;
  int64_t first, units, numTasks;
  _Atomic int64_t nextTask, firstFailed;
  /// Held while a failure is recorded.
  atomic_int lock;
  int code;
  Extents extents;
} Job;

/// The compiler defines this: the N of --threads=N, or zero.
extern const int64_t compiledCount __asm__("__tile_compiled_threads");

__attribute__((weak))
const TileThreads *_Atomic settings __asm__("__tile_threads");

int64_t countThreads(void) __asm__("__tile_count_threads");
int runTasks(Part part, void *context, int64_t first, int64_t end,
             int64_t numTasks, Extents *extents) __asm__("__tile_run_tasks");

__attribute__((weak)) void tileSetThreads(const TileThreads *threads) {
  settings = threads;
}

/// Those that this thread may run on, or one if the system does not say.
static int64_t countProcessors(void) {
  enum { kSets = 8, kWords = sizeof(BitSet) / sizeof(uint64_t) };
  BitSet sets[kSets];
  if (sched_getaffinity(0, sizeof sets, sets) != 0)
    return 1;
  int64_t count = 0;
  for (int i = 0; i < kSets * kWords; ++i)
    count += __builtin_popcountll(sets[i / kWords].words[i % kWords]);
  return count;
}

int64_t countThreads(void) {
  const TileThreads *given = settings;
  int64_t count = given && given->count > 0 ? given->count : compiledCount;
  if (count <= 0)
    count = countProcessors();
  return count < kMaxThreads ? count : kMaxThreads;
}

/// Keeps the failure that running the tasks in order would have met.
static void recordFailure(Job *job, int64_t task, int code, Extents extents) {
  while (atomic_exchange(&job->lock, 1))
    sched_yield();
  if (task < job->firstFailed) {
    job->firstFailed = task;
    job->code = code;
    job->extents = extents;
  }
  job->lock = 0;
}

/// A TileTask. It does nothing once an earlier one has failed.
static void runTask(void *argument, int64_t task) {
  Job *job = argument;
  if (task >= job->firstFailed)
    return;
  // The first tasks take one more unit each.
  int64_t share = job->units / job->numTasks;
  int64_t extra = job->units % job->numTasks;
  int64_t first = job->first + share * task + (task < extra ? task : extra);
  Extents extents = {{0}};
  int code = job->part(job->context, first, first + share + (task < extra),
                       job->numTasks, &extents);
  if (code != 0)
    recordFailure(job, task, code, extents);
}

static void takeTasks(void *argument) {
  Job *job = argument;
  for (int64_t task; (task = job->nextTask++) < job->numTasks;)
    runTask(job, task);
}

int runTasks(Part part, void *context, int64_t first, int64_t end,
             int64_t numTasks, Extents *extents) {
  Job job = {.part = part,
             .context = context,
             .first = first,
             .units = end - first,
             .numTasks = numTasks,
             .firstFailed = numTasks};
  const TileThreads *given = settings;
  if (given && given->parallelFor) {
    given->parallelFor(given->pool, runTask, &job, numTasks);
  } else {
    int64_t threads = countThreads();
    runTogether(takeTasks, &job, (threads < numTasks ? threads : numTasks) - 1);
  }
  if (extents)
    *extents = job.extents;
  return job.code;
}
