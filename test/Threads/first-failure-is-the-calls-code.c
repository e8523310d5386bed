// DEFINE: %{compile} = tile-compile %S/Inputs/checked.mlir --threads --thread-grain=1
// DEFINE: %{wrap} = -Wl,--wrap=malloc,--wrap=free
// RUN: %{compile} --emit=header -o %t.h
// RUN: %{compile} --target=host --emit=obj -o %t.kernel.o
// RUN: %host_cc %{wrap} && %t
// RUN: %{compile} --emit=obj -o %t.kernel.o
// RUN: %riscv_cc %{wrap} && %qemu %t

#undef NDEBUG
#include <assert.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef HEADER
#include HEADER

enum { kIterations = 40, kLength = 100, kRefusedLength = 77 };

void *realMalloc(size_t) __asm__("__real_malloc");
void realFree(void *) __asm__("__real_free");
void *countingMalloc(size_t) __asm__("__wrap_malloc");
void countingFree(void *) __asm__("__wrap_free");

/// Only the kernel's blocks are counted, since a static libc is wrapped too.
static _Atomic(void *) blocks[kIterations];
static atomic_int allocations;

void *countingMalloc(size_t bytes) {
  if (bytes == kRefusedLength * sizeof(float))
    return NULL;
  void *block = realMalloc(bytes);
  if (bytes != 5 * sizeof(float))
    return block;
  ++allocations;
  for (int i = 0;; ++i) {
    void *none = NULL;
    assert(i < kIterations);
    if (atomic_compare_exchange_strong(&blocks[i], &none, block))
      return block;
  }
}

void countingFree(void *block) {
  for (int i = 0; i < kIterations; ++i) {
    void *same = block;
    atomic_compare_exchange_strong(&blocks[i], &same, NULL);
  }
  realFree(block);
}

static void runBackwards(void *unused, TileTask task, void *job,
                         int64_t numTasks) {
  while (numTasks-- > 0)
    task(job, numTasks);
}

/// Iteration 17 gets the count `first`, and all after it `others`.
static void expect(int64_t first, int64_t others, const char *message) {
  float data[kLength], sums[kIterations] = {0};
  int64_t counts[kIterations];
  for (int i = 0; i < kLength; ++i)
    data[i] = 1;
  for (int i = 0; i < kIterations; ++i)
    counts[i] = i < 17 ? 5 : i == 17 ? first : others;
  allocations = 0;
  int code = checked(data, kLength, counts, kIterations, sums, kIterations);
  assert(strstr(checked_error(code), message));
  for (int i = 0; i < (code ? 17 : kIterations); ++i)
    assert(sums[i] == 6);
  assert(allocations > 0);
  for (int i = 0; i < kIterations; ++i)
    assert(!blocks[i]);
}

int main(void) {
  TileThreads settings[] = {{NULL, NULL, 1},
                            {NULL, NULL, 3},
                            {NULL, NULL, 16},
                            {runBackwards, NULL, 2},
                            {runBackwards, NULL, 100}};
  for (size_t i = 0; i < sizeof settings / sizeof *settings; ++i) {
    tileSetThreads(&settings[i]);
    expect(5, 5, "success");
    expect(13, kLength + 1, "thirteen");
    expect(kLength + 1, kRefusedLength, "tensor.extract_slice");
    expect(kRefusedLength, 13, "out of memory");
  }
  return 0;
}
#endif
