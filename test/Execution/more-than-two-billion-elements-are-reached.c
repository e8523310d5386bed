// REQUIRES: long-tests
// RUN: tile-compile %S/Inputs/many-elements.mlir --target=host --emit=header -o %t.h
// RUN: tile-compile %S/Inputs/many-elements.mlir --target=host --march=native --emit=obj -o %t.o
// RUN: cc -O1 -Wall -Werror -DHEADER='"%t.h"' %s %t.o -lm -o %t && %t

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#ifdef HEADER
#include HEADER

enum { kRows = 32769, kColumns = 65537 };

static void checkRows(const int32_t *sums) {
  for (int row = 0; row < kRows; ++row)
    assert(sums[row] == kColumns + (row == kRows - 1 ? 5 : 0));
}

int main(void) {
  // The whole of the last row lies past element 2^31.
  int64_t count = (int64_t)kRows * kColumns;
  int8_t *x = calloc(count, 1), last[4];
  assert(x && count - kColumns > INT32_MAX);
  x[count - 1] = 5;
  assert(increment(x, count) == 0);
  assert(x[0] == 1 && memcmp(x, x + 1, count - 2) == 0 && x[count - 1] == 6);

  assert(window(x, count, count - 2, last) == 0);
  assert(last[0] == 1 && last[1] == 6 && last[2] == 0 && last[3] == 0);

  static int32_t sum, sums[kRows], products[kRows];
  assert(total(x, count, &sum) == 0 && (uint32_t)sum == count + 5);
  assert(row_sums(x, sums) == 0);
  checkRows(sums);
  assert(product(x, kRows, kColumns, x, kColumns, 1, products, kRows, 1) == 0);
  checkRows(products);
  free(x);
  return 0;
}
#endif
