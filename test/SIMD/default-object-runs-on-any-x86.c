// RUN: tile-compile %examples/linear.mlir --target=host --emit=obj -o %t.o
// RUN: tile-compile %examples/linear.mlir --emit=header -o %t.h
// RUN: cc -O1 -static -Wall -Werror -DHEADER='"%t.h"' %s %t.o -lm -o %t && %t

// QEMU's log shows which code ran.
// DEFINE: %{on} = qemu-x86_64 -d in_asm -D %t.log -cpu
// RUN: %{on} qemu64 %t && not grep -q 'vfmadd...ps' %t.log
// RUN: %{on} SandyBridge %t && not grep -q 'vfmadd...ps' %t.log
// RUN: %{on} Haswell %t && grep -q 'vfmadd...ps.*ymm' %t.log

// RUN: llvm-objdump -d %t.o | grep -q 'vfmadd...ps.*zmm'
// RUN: llvm-nm --undefined-only -j %t.o | not grep -vx -e fmaf -e malloc -e free

#undef NDEBUG
#include <assert.h>
#include <math.h>

#ifdef HEADER
#include HEADER

enum { kRows = 13, kColumns = 93, kDepth = 21 };

int main(void) {
  static float x[kRows][kDepth], weights[kDepth][kColumns], bias[kColumns],
      y[kRows][kColumns];
  for (int k = 0; k < kDepth; ++k) {
    for (int i = 0; i < kRows; ++i)
      x[i][k] = 1.0F / (float)(1 + i + 3 * k);
    for (int j = 0; j < kColumns; ++j)
      weights[k][j] = bias[j] = (float)((j * 7 + k) % 11 - 5) / 3;
  }
  assert(!linear(*x, kRows, kDepth, *weights, kDepth, kColumns, bias, kColumns,
                 *y, kRows, kColumns));
  for (int i = 0; i < kRows; ++i)
    for (int j = 0; j < kColumns; ++j) {
      float sum = 0;
      for (int k = 0; k < kDepth; ++k)
        sum = fmaf(x[i][k], weights[k][j], sum);
      assert(y[i][j] == fmaxf(sum + bias[j], 0));
    }
  return 0;
}
#endif
