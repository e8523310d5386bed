// RUN: tile-compile %S/Inputs/add.mlir --target=host --threads=4 --emit=obj -o %t.o
// RUN: cc -shared %t.o -lm -o %t.so
// RUN: cc -O1 -Wall -Werror -frounding-math %s -lm -o %t && %t %t.so

#define _GNU_SOURCE
#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>
#include <fenv.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kLength = 1 << 20, kThreads = 4, kPatience = 60000 };

static int (*add)(const float *, int64_t, const float *, int64_t, float *,
                  int64_t);
static float x[kLength], y[kLength];

static void *check(void *unused) {
  float *sums = malloc(sizeof x);
  for (int call = 0; call < 10; ++call) {
    assert(!add(x, kLength, y, kLength, sums, kLength));
    for (int i = 0; i < kLength; i += 101)
      assert(sums[i] == x[i] + y[i]);
  }
  free(sums);
  return NULL;
}

/// Those of this process, or only those that sleep.
static size_t countThreads(int mustSleep) {
  glob_t found;
  assert(glob("/proc/self/task/*/stat", 0, NULL, &found) == 0);
  size_t count = 0;
  for (size_t i = 0; i < found.gl_pathc; ++i) {
    char state = 0;
    FILE *file = fopen(found.gl_pathv[i], "r");
    if (!file)
      continue;
    if (fscanf(file, "%*d (%*[^)]) %c", &state) == 1)
      count += !mustSleep || state == 'S';
    fclose(file);
  }
  globfree(&found);
  return count;
}

static void awaitThreads(int mustSleep, size_t count) {
  for (int tries = 0; countThreads(mustSleep) != count; ++tries) {
    assert(tries < kPatience);
    usleep(1000);
  }
}

static void checkInChild(void) {
  pid_t child = fork();
  if (child == 0) {
    check(NULL);
    exit(countThreads(0) != kThreads);
  }
  int status = 1;
  assert(waitpid(child, &status, 0) == child && status == 0);
}

static void checkSignalsPassTheWorkersBy(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  assert(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0);
  kill(getpid(), SIGUSR1);
  assert(sigwaitinfo(&set, NULL) == SIGUSR1);
}

int main(int argc, char **argv) {
  for (int i = 0; i < kLength; ++i) {
    x[i] = (float)i;
    y[i] = 1.0F / 3;
  }
  for (int load = 0; load < 2; ++load) {
    void *library = dlopen(argv[1], RTLD_NOW);
    assert(library);
    *(void **)&add = dlsym(library, "add");
    check(NULL);
    assert(countThreads(0) == kThreads);
    awaitThreads(/*mustSleep=*/1, kThreads - 1);
    checkSignalsPassTheWorkersBy();

    fesetround(FE_UPWARD);
    check(NULL);
    fesetround(FE_TONEAREST);

    // A fork may come while other threads are inside calls.
    pthread_t callers[2];
    for (int i = 0; i < 2; ++i)
      assert(pthread_create(&callers[i], NULL, check, NULL) == 0);
    checkInChild();
    for (int i = 0; i < 2; ++i)
      pthread_join(callers[i], NULL);

    assert(dlclose(library) == 0);
    awaitThreads(/*mustSleep=*/0, 1);
  }
  return 0;
}
