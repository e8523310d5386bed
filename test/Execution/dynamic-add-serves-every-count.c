// RUN: tile-compile %examples/dynamic-add.mlir --emit=header -o %t.h
// RUN: tile-compile %examples/dynamic-add.mlir --emit=obj -o %t.o
// RUN: riscv64-linux-gnu-gcc -O2 -static -DHEADER='"%t.h"' %s %t.o -o %t
// RUN: %qemu %t 2048 8192 16 && %qemu %t 2048 520 -1
// RUN: tile-compile %examples/dynamic-add.mlir --target=host --emit=obj -o %t.o
// RUN: cc -O2 -DHEADER='"%t.h"' %s %t.o -lm -o %t
// RUN: %t 2048 8192 -1

// Usage: test M H COUNT, where -1 stands for every count.

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef HEADER
#include HEADER

static uint16_t bf16Of(int smallNumber) {
  float value = (float)smallNumber;
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits >> 16;
}

int main(int argc, char **argv) {
  int64_t m = atol(argv[1]), h = atol(argv[2]), only = atol(argv[3]);
  uint16_t *a = malloc(2 * m * h), *b = malloc(2 * m * h),
           *out = malloc(2 * m * h);
  uint16_t *sum = malloc(2 * m * h), *untouched = malloc(2 * m * h);
  for (int64_t i = 0; i < m * h; ++i) {
    a[i] = bf16Of(i % 101);
    b[i] = bf16Of(i % 103);
    sum[i] = bf16Of(i % 101 + i % 103);
    out[i] = untouched[i] = 0xABCD;
  }

  int32_t refused[] = {-1, m / 128 + 1, 1};
  for (int i = 0; i < 3; ++i) {
    int code = dynamic_add(a, m, h, b, m, h - (i == 2), &refused[i], out, m, h);
    assert(strstr(dynamic_add_error(code),
                  i == 2 ? "same shape" : "count must be"));
    assert(memcmp(out, untouched, 2 * m * h) == 0);
  }
  for (int32_t count = 0; count <= m / 128; ++count) {
    if (only >= 0 && count != only)
      continue;
    int64_t done = count * 128 * h;
    memcpy(out, untouched, 2 * m * h);
    assert(dynamic_add(a, m, h, b, m, h, &count, out, m, h) == 0);
    assert(memcmp(out, sum, 2 * done) == 0);
    assert(memcmp(out + done, untouched, 2 * (m * h - done)) == 0);
  }
  return 0;
}
#endif
