// Runs on RISC-V or AArch64, linked with one kernel: `driver JOB`. The job is
// 64-bit words:
//   the status, two extents, the numbers of buffers and of parameters,
//   (size, is writable) for each buffer, (value, buffer) for each parameter,
// and then the buffers' bytes. The driver updates it in place.

#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { kSetupFailed = 2, kFaulted = 3, kMetIllegalInstruction = 4 };

struct Job {
  int64_t status;
  int64_t extents[2];
  int64_t numBuffers, numParameters;
  int64_t pairs[][2];
};

int tileCall(const uint64_t *words) __asm__("__tile_call");
extern int64_t failedExtents[2] __asm__("__tile_failed_extents");

static struct Job *job;
static char **buffers;
static size_t page;

static void check(int succeeded, const char *what) {
  if (succeeded)
    return;
  perror(what);
  _exit(kSetupFailed);
}

/// Leaves the buffer that was overrun or written, or -1, as the status.
static void onFault(int number, siginfo_t *info, void *context) {
  char *address = info->si_addr;
  job->status = -1;
  for (int64_t i = 0; i < job->numBuffers; ++i)
    if (address >= buffers[i] &&
        address < buffers[i] + job->pairs[i][0] + page) {
      job->status = i;
      job->extents[0] = address - buffers[i];
    }
  _exit(kFaulted);
}

static void onIllegalInstruction(int number) { _exit(kMetIllegalInstruction); }

static char *placeBeforeUnmappedPage(const char *bytes, size_t size,
                                     int isWritable) {
  size_t mapped = (size + page - 1) / page * page;
  char *pages =
      mmap(NULL, mapped + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  check(pages != MAP_FAILED, "mmap");
  if (size == 0)
    return pages;
  check(mprotect(pages, mapped, PROT_READ | PROT_WRITE) == 0, "mprotect");
  memcpy(pages + mapped - size, bytes, size);
  check(isWritable || mprotect(pages, mapped, PROT_READ) == 0, "mprotect");
  return pages + mapped - size;
}

int main(int argc, char **argv) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  page = sysconf(_SC_PAGESIZE);
  struct stat file;
  int descriptor = argc == 2 ? open(argv[1], O_RDWR) : -1;
  check(descriptor >= 0 && fstat(descriptor, &file) == 0, "open");
  job = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor,
             0);
  check(job != MAP_FAILED, "mmap");

  // These also warm up the allocator, whose start is not the kernel's cost.
  buffers = (char **)calloc(job->numBuffers + 1, sizeof(char *));
  uint64_t *words = calloc(job->numParameters + 1, sizeof(uint64_t));
  check(buffers && words, "calloc");
  char *contents = (char *)job->pairs[job->numBuffers + job->numParameters];
  char *next = contents;
  for (int64_t i = 0; i < job->numBuffers; next += job->pairs[i++][0])
    buffers[i] =
        placeBeforeUnmappedPage(next, job->pairs[i][0], job->pairs[i][1] != 0);
  for (int64_t i = 0; i < job->numParameters; ++i) {
    const int64_t *pair = job->pairs[job->numBuffers + i];
    words[i] = pair[0] + (pair[1] < 0 ? 0 : (uintptr_t)buffers[pair[1]]);
  }

  struct sigaction action = {.sa_sigaction = onFault, .sa_flags = SA_SIGINFO};
  check(sigaction(SIGSEGV, &action, NULL) == 0, "sigaction");
  check(signal(SIGILL, onIllegalInstruction) != SIG_ERR, "signal");
  job->status = tileCall(words);
  memcpy(job->extents, failedExtents, sizeof job->extents);
  next = contents;
  for (int64_t i = 0; i < job->numBuffers; next += job->pairs[i++][0])
    if (job->pairs[i][1])
      memcpy(next, buffers[i], job->pairs[i][0]);
  free(words);
  return 0;
}
