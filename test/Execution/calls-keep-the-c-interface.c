// RUN: cat %examples/linear.mlir %S/Inputs/interface.mlir > %t.mlir
// RUN: tile-compile %t.mlir --emit=header -o %t.h
// RUN: c++ -fsyntax-only -Wall -Wextra -Werror -x c++ %t.h
// RUN: FileCheck %s < %t.h
// DEFINE: %{flags} = -O1 -Wall -Werror -DHEADER='"%t.h"' %s %t.o -lm -o %t
// RUN: tile-compile %t.mlir --emit=obj -o %t.o
// RUN: riscv64-linux-gnu-gcc -static %{flags} && %qemu %t
// RUN: tile-compile %t.mlir --target=host --emit=obj -o %t.o
// RUN: cc %{flags} && %t

// CHECK-LABEL: /* linear{{$}}
// CHECK-NOT: same array
// CHECK-LABEL: /* axpy{{$}}
// CHECK: result may be the same array as y.

#include <assert.h>
#include <stddef.h>
#include <string.h>

#ifdef HEADER
#include HEADER

static void testExtentsAreCheckedFirst(void) {
  float x[6] = {1, 2, 3, 4, 5, 6}, y[4] = {-1, -1, -1, -1};
  int64_t rows = 0, columns = 0;
  assert(linear_shapes(NULL, 2, 3, NULL, 3, 5, NULL, 5, &rows, &columns) == 0);
  assert(rows == 2 && columns == 5);
  int code = linear(x, 2, 3, x, 3, 2, x, 3, y, 2, 2);
  assert(strstr(linear_error(code),
                "'tile.add' op extents of dimension 1 differ"));
  code = linear(x, 2, 3, x, 3, 2, x, 2, y, 2, 1);
  assert(strstr(linear_error(code), "result 0 and its buffer"));
  assert(late_mismatch(y, 4, x, 3) != 0);
  assert(y[0] == -1 && y[3] == -1);
}

static void testEarlierStoresStand(void) {
  float x[2] = {1, 2}, y[2] = {3, 4};
  assert(strstr(store_then_assert_error(store_then_assert(x, y, false)),
                "refused"));
  assert(x[0] == 2 && x[1] == 4 && y[0] == 3 && y[1] == 4);
}

static void testResultMayBeItsInput(void) {
  float x[1000], y[1000];
  for (int i = 0; i < 1000; ++i)
    x[i] = y[i] = (float)i;
  assert(axpy(2, x, 1000, y, 1000, y, 1000) == 0);
  for (int i = 0; i < 1000; ++i)
    assert(y[i] == (float)(3 * i));
}

int main(void) {
  testExtentsAreCheckedFirst();
  testEarlierStoresStand();
  testResultMayBeItsInput();
  return 0;
}
#endif
