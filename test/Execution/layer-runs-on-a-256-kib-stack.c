// RUN: cat %examples/linear.mlir %S/Inputs/layers.mlir > %t.mlir
// RUN: tile-compile %t.mlir --emit=header -o %t.h
// DEFINE: %{flags} = -O1 -Wall -Werror -DHEADER='"%t.h"' %s %t.o -lm -o %t
// RUN: tile-compile %t.mlir --emit=obj -o %t.o
// RUN: riscv64-linux-gnu-gcc -static %{flags} && %qemu %t
// RUN: tile-compile %t.mlir --emit=obj --no-fuse -o %t.o
// RUN: riscv64-linux-gnu-gcc -static %{flags} && %qemu %t
// RUN: tile-compile %t.mlir --target=host --emit=obj -o %t.o
// RUN: cc %{flags} && %t
// RUN: tile-compile %t.mlir --target=host --emit=obj --no-fuse -o %t.o
// RUN: cc %{flags} && %t

#include <assert.h>
#include <pthread.h>
#include <stddef.h>

#ifdef HEADER
#include HEADER

enum { kRows = 120, kWidth = 320 };

static float x[kRows][kWidth], weights[kWidth][kWidth], bias[kWidth];
static float y[kRows][kWidth];

/// The numbers are small integers, so that no sum rounds.
static void checkAndClear(int isTransposed) {
  for (int i = 0; i < kRows; i += 17)
    for (int j = 0; j < kWidth; ++j) {
      float sum = bias[j];
      for (int k = 0; k < kWidth; ++k)
        sum += x[i][k] * (isTransposed ? weights[j][k] : weights[k][j]);
      assert(y[i][j] == (sum > 0 ? sum : 0));
      y[i][j] = -1;
    }
}

static void *runLayers(void *unused) {
  assert(static_layer(*x, *weights, bias, *y) == 0);
  checkAndClear(0);
  assert(linear(*x, kRows, kWidth, *weights, kWidth, kWidth, bias, kWidth, *y,
                kRows, kWidth) == 0);
  checkAndClear(0);
  assert(transposed_layer(*x, kRows, kWidth, *weights, kWidth, kWidth, bias,
                          kWidth, *y, kRows, kWidth) == 0);
  checkAndClear(1);
  float corner[4] = {1, 2, 3, 4};
  assert(huge_tile(corner, 2, 2) == 0 && corner[1] == 3 && corner[2] == 2);
  return NULL;
}

int main(void) {
  for (int i = 0; i < kWidth; ++i) {
    bias[i] = (float)(i % 5);
    for (int j = 0; j < kWidth; ++j) {
      x[i % kRows][j] = (float)((i + 3 * j) % 7 - 3);
      weights[i][j] = (float)((5 * i + j * j) % 11 - 5);
    }
  }
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  assert(pthread_attr_setstacksize(&attributes, 256 << 10) == 0);
  // A large frame would step over a guard of one page.
  assert(pthread_attr_setguardsize(&attributes, 64 << 20) == 0);
  assert(pthread_create(&thread, &attributes, runLayers, NULL) == 0);
  return pthread_join(thread, NULL);
}
#endif
