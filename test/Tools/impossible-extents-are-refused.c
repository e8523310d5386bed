// DEFINE: %{compile} = tile-compile %S/Inputs/extents.mlir
// RUN: %{compile} --emit=header -o %t.h
// RUN: %{compile} --emit=obj --target=host -o %t.o
// RUN: cc -DHEADER='"%t.h"' %s %t.o -lm -o %t && %t
// RUN: %{compile} --emit=obj --target=rvv -o %t.o
// RUN: riscv64-linux-gnu-gcc -static -DHEADER='"%t.h"' %s %t.o -lm -o %t
// RUN: %qemu %t

#ifdef HEADER
#include HEADER

#include <assert.h>
#include <stddef.h>
#include <string.h>

#define REFUSES(kernel, ...)                                                   \
  assert(strstr(kernel##_error(kernel(__VA_ARGS__)),                           \
                "an array has a negative extent, or 2^48 elements or more"))

// The null pointers show that a refused call touches no array.
int main(void) {
  const int64_t one = 1;
  REFUSES(total, NULL, -1, NULL);
  REFUSES(total, NULL, INT64_MIN, NULL);
  REFUSES(total, NULL, one << 48, NULL);

  const int64_t shapes[][2] = {{-1, -1},
                               {0, -1},
                               {-1, 0},
                               {one << 23, one << 23},
                               {one << 31, one << 31},
                               {one << 62, 1}};
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; ++i) {
    int64_t m = shapes[i][0], n = shapes[i][1];
    REFUSES(relu, NULL, m, n, NULL, m, n);
    REFUSES(relu_shapes, NULL, m, n, NULL, NULL);
  }
  const int64_t large = one << 32;
  REFUSES(outer, NULL, large, NULL, large, NULL, large, large);

  int64_t m = 0, n = 0;
  assert(relu_shapes(NULL, one << 23, (one << 23) - 1, &m, &n) == 0);
  assert(m == one << 23 && n == m - 1);
  assert(relu(NULL, 0, one << 40, NULL, 0, one << 40) == 0);
}
#endif
