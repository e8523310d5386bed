// RUN: cat %examples/linear.mlir %examples/conjugate-gradient.mlir %S/Inputs/layers.mlir > %t.mlir
// RUN: tile-compile %t.mlir --emit=header -o %t.h
// DEFINE: %{flags} = -O1 -Wall -Werror -DHEADER='"%t.h"' -Wl,--wrap=malloc,--wrap=free %s %t.o -lm -o %t
// RUN: tile-compile %t.mlir --emit=obj -o %t.o
// RUN: riscv64-linux-gnu-gcc -static %{flags} && %qemu %t
// RUN: tile-compile %t.mlir --target=host --emit=obj -o %t.o
// RUN: cc %{flags} && %t

#include <assert.h>
#include <stddef.h>
#include <string.h>

#ifdef HEADER
#include HEADER

void *__real_malloc(size_t size);
void __real_free(void *block);
static int allocations, frees, allocationsLeft = -1;

void *__wrap_malloc(size_t size) {
  if (allocationsLeft-- == 0)
    return NULL;
  ++allocations;
  return __real_malloc(size);
}

void __wrap_free(void *block) {
  frees += block != NULL;
  __real_free(block);
}

#ifdef __riscv
enum { kIsRVV = 1 };
#else
enum { kIsRVV = 0 };
#endif

enum { kRows = 70, kWidth = 520 };
static float x[kRows * kWidth], weights[kWidth * kWidth], y[kRows * kWidth];

// Each of these calls a kernel, and returns its message.

static const char *solveIn(int64_t limit) {
  float a[9] = {4, 1, 0, 1, 3, 1, 0, 1, 2}, b[3] = {1, 2, 3};
  int64_t steps = 0;
  return solve_error(solve(a, 3, 3, b, 3, -1, limit, y, 3, &steps));
}

static const char *squareBelow(int64_t limit) {
  return checked_square_error(checked_square(x, 5, 5, (float)limit, y, 5, 5));
}

static const char *layerOf(int64_t rows) {
  return linear_error(linear(x, rows, kWidth, weights, kWidth, kWidth, x,
                             kWidth, y, rows, kWidth));
}

static const char *transposedLayerOf(int64_t width) {
  return transposed_layer_error(transposed_layer(
      x, kRows, width, weights, width, width, x, width, y, kRows, width));
}

static const char *layerWithBiasOf(int64_t width) {
  return transposed_layer_error(
      transposed_layer(x, 9, 8, weights, 8, 8, x, width, y, 9, 8));
}

/// Makes the calls, and then fails each of a call's allocations in turn.
/// Returns how many a call makes.
static int check(const char *(*kernel)(int64_t), int64_t argument, int calls,
                 const char *outcome) {
  allocations = frees = 0;
  for (int i = 0; i < calls; ++i)
    assert(strstr(kernel(argument), outcome));
  assert(allocations == frees && allocations % calls == 0);
  int each = allocations / calls;
  for (int granted = 0; granted < each; ++granted) {
    allocationsLeft = granted;
    assert(strstr(kernel(argument), "out of memory") && allocations == frees);
  }
  return each;
}

int main(void) {
  int once = check(solveIn, 1, 1000, "success");
  assert(once > 0 && check(solveIn, 3, 1000, "success") == once);
  assert(check(squareBelow, 1, 1000, "success") > 0);
  assert(check(squareBelow, -1, 1000, "too large") > 0);
  check(layerWithBiasOf, 7, 1000, "differ");
  // On rvv, these pack their weights into scratch memory.
  assert(check(layerWithBiasOf, 8, 1000, "success") >= kIsRVV);
  assert(check(layerOf, kRows, 1, "success") >= kIsRVV);
  assert(check(transposedLayerOf, kWidth, 1, "success") >= kIsRVV);
  return 0;
}
#endif
