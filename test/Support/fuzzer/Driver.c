// Makes the calls that a job file lists, and leaves their outcomes in it.
// job.py writes the file, and the table of kernels that this is linked with.
// The second argument is the compute capability for the emulator to have.

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#ifdef ON_EMULATOR
#include "tile/Runtime/Emulation.h"
#endif

enum { kPage = 4096, kMaxWords = 4096 };
// An endless loop meets the first limit, and a deadlock the second.
enum { kCpuSecondsForACall = 10, kSecondsForACall = 300 };
enum Stage { Waiting, Started, Finished };
enum Use { Read, Written, WrittenByHost };

/// Followed by its buffers, its words, and the buffers' padded contents.
struct Call {
  int64_t stage, status, leaks, size, kernel, numBuffers, numWords;
};
struct Buffer {
  int64_t size, use;
};
/// A scalar's bits, or an offset into a buffer.
struct Word {
  int64_t value, buffer;
};

extern int (*const kernels[])(const int64_t *words);

static void demand(int condition, const char *what) {
  if (!condition) {
    fprintf(stderr, "%s\n", what);
    abort();
  }
}

static size_t roundUp(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

/// Memory that ends at an unmapped page, and whose first page follows one.
static char *mapFenced(size_t size) {
  size_t inner = roundUp(size, kPage);
  char *fence = mmap(NULL, inner + 2 * kPage, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  demand(fence != MAP_FAILED, "cannot map a buffer");
  if (inner != 0)
    mprotect(fence + kPage, inner, PROT_READ | PROT_WRITE);
  return fence + kPage + inner - size;
}

static char *pageOf(char *address) {
  return address - (uintptr_t)address % kPage;
}

static void unmapFenced(char *data, size_t size) {
  munmap(pageOf(data) - kPage, roundUp(size, kPage) + 2 * kPage);
}

// The kernels' malloc and free are renamed to these. A block starts as garbage,
// and has its size before it.

enum { kAlignment = 16 };
static atomic_long liveBlocks;

void *fencedMalloc(size_t wanted) {
  size_t size = kAlignment + roundUp(wanted, kAlignment);
  char *block = memset(mapFenced(size), 0x5A, size);
  memcpy(block, &size, sizeof size);
  ++liveBlocks;
  return block + kAlignment;
}

void fencedFree(void *data) {
  if (!data)
    return;
  char *block = (char *)data - kAlignment;
  size_t size;
  memcpy(&size, block, sizeof size);
  unmapFenced(block, size);
  --liveBlocks;
}

static char *lend(char *contents, struct Buffer buffer) {
#ifdef ON_EMULATOR
  if (buffer.use != WrittenByHost) {
    void *device = NULL;
    demand(tileGpuAllocate(&device, buffer.size, NULL) == 0 &&
               tileGpuWrite(device, contents, buffer.size, NULL) == 0,
           "cannot copy to the device");
    return device;
  }
#endif
  char *data = memcpy(mapFenced(buffer.size), contents, buffer.size);
  if (buffer.use == Read && buffer.size != 0)
    mprotect(pageOf(data), roundUp(buffer.size, kPage), PROT_READ);
  return data;
}

static void takeBack(char *data, char *contents, struct Buffer buffer) {
#ifdef ON_EMULATOR
  if (buffer.use != WrittenByHost) {
    demand(tileGpuRead(contents, data, buffer.size, NULL) == 0 &&
               tileGpuFree(data, NULL) == 0,
           "cannot copy from the device");
    return;
  }
#endif
  if (buffer.use != Read)
    memcpy(contents, data, buffer.size);
  unmapFenced(data, buffer.size);
}

static void perform(struct Call *call) {
  struct Buffer *buffers = (struct Buffer *)(call + 1);
  struct Word *words = (struct Word *)(buffers + call->numBuffers);
  static char *contents[kMaxWords], *lent[kMaxWords];
  static int64_t values[kMaxWords];
  demand(call->numWords <= kMaxWords, "too many parameters");
  char *next = (char *)(words + call->numWords);
  for (int64_t i = 0; i < call->numBuffers; ++i) {
    contents[i] = next;
    lent[i] = lend(next, buffers[i]);
    next += roundUp(buffers[i].size, sizeof(int64_t));
  }
  for (int64_t i = 0; i < call->numWords; ++i)
    values[i] = words[i].value +
                (words[i].buffer < 0 ? 0 : (intptr_t)lent[words[i].buffer]);

  liveBlocks = 0;
  call->status = kernels[call->kernel](values);
  call->leaks = liveBlocks;
#ifdef ON_EMULATOR
  if (tileGpuWait(NULL) != 0 || call->status != 0)
    printf("\v%s", tileGpuLastError());
#endif
  for (int64_t i = 0; i < call->numBuffers; ++i)
    takeBack(lent[i], contents[i], buffers[i]);
}

/// After a crash, a second run goes on from the next call.
int main(int argc, char **argv) {
  int file = argc == 3 ? open(argv[1], O_RDWR) : -1;
  off_t size = lseek(file, 0, SEEK_END);
  char *job = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  demand(job != MAP_FAILED, "cannot map the job");
#ifdef ON_EMULATOR
  tileGpuUseDriverWithExtras(tileEmulatorDriver(), tileEmulatorDriverExtras());
  tileEmulatorSetCapability(atoi(argv[2]));
#endif
  for (char *next = job; next < job + size;) {
    struct Call *call = (struct Call *)next;
    next += call->size;
    if (call->stage != Waiting)
      continue;
    call->stage = Started;
    putchar('\f');
    fflush(stdout);
    setitimer(ITIMER_PROF,
              &(struct itimerval){.it_value.tv_sec = kCpuSecondsForACall},
              NULL);
    alarm(kSecondsForACall);
    perform(call);
    call->stage = Finished;
  }
  return 0;
}
