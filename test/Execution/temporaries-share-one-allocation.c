// RUN: tile-compile %S/Inputs/temporaries.mlir --emit=header -o %t.h
// DEFINE: %{flags} = -O1 -Wall -Werror -DHEADER='"%t.h"' -Wl,--wrap=malloc %s %t.o -lm -o %t
// RUN: tile-compile %S/Inputs/temporaries.mlir --emit=obj -o %t.o
// RUN: riscv64-linux-gnu-gcc -static %{flags} && %qemu %t
// RUN: tile-compile %S/Inputs/temporaries.mlir --target=host --emit=obj -o %t.o
// RUN: cc %{flags} && %t

#include <assert.h>
#include <stddef.h>

#ifdef HEADER
#include HEADER

void *__real_malloc(size_t size);
static size_t allocations, bytes;

void *__wrap_malloc(size_t size) {
  ++allocations;
  bytes += size;
  return __real_malloc(size);
}

enum { kRows = 150, kWidth = 64 };
static float x[kRows * kWidth], weights[kWidth * kWidth], y[kRows * kWidth];

int main(void) {
  for (int i = 0; i < kRows * kWidth; ++i)
    x[i] = (float)i;
  for (int i = 0; i < kWidth; ++i)
    weights[i * kWidth + i] = 1;
  allocations = bytes = 0;
  assert(layers(x, kRows, weights, y, kRows) == 0);
  // Of the nine temporaries, at most three are alive at once.
  assert(allocations == 1 && bytes < 4 * sizeof x);
  for (int i = 0; i < kRows * kWidth; ++i)
    assert(y[i] == 32 * x[i]);
  return 0;
}
#endif
