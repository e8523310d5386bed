// DEFINE: %{threaded} = tile-compile %S/Inputs/ops.mlir --threads=3 --thread-grain=1
// DEFINE: %{serial} = tile-compile %S/Inputs/ops.mlir --symbol-prefix=serial_
// RUN: %{threaded} --target=host --emit=header -o %t.h
// RUN: %{threaded} --target=host --emit=obj -o %t.threaded.o
// RUN: %{serial} --target=host --emit=obj -o %t.serial.o
// RUN: %host_cc && %t
// RUN: %{threaded} --emit=obj -o %t.threaded.o
// RUN: %{serial} --emit=obj -o %t.serial.o
// RUN: %riscv_cc && %qemu %t

#undef NDEBUG
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HEADER
#include HEADER

#define KERNELS(X)                                                             \
  X(layer)                                                                     \
  X(axpy)                                                                      \
  X(transposed)                                                                \
  X(dot)                                                                       \
  X(scattered_dot)                                                             \
  X(row_dots) X(column_dots) X(indexed) X(convolution) X(grid) X(nested_grids)
#define DECLARE(name) __typeof__(name) serial_##name;
#define LIST(name) {#name, name, serial_##name, name##_shapes},
KERNELS(DECLARE)

static struct Kernel {
  const char *name;
  __typeof__(layer) *threaded, *serial;
  __typeof__(layer_shapes) *shapes;
} kernels[] = {KERNELS(LIST)};

static void runBackwards(void *mostTasks, TileTask task, void *job,
                         int64_t numTasks) {
  if (numTasks > *(int64_t *)mostTasks)
    *(int64_t *)mostTasks = numTasks;
  while (numTasks-- > 0)
    task(job, numTasks);
}

static float *randomArray(int64_t size) {
  float *array = malloc(size * sizeof *array);
  for (int64_t i = 0; i < size; ++i)
    array[i] = (float)rand() / (float)RAND_MAX - 0.5F;
  return array;
}

/// Returns the most tasks that the kernel made of one op.
static int64_t compare(struct Kernel kernel, int64_t m, int64_t n) {
  int isProduct = kernel.threaded == layer;
  int64_t aColumns = isProduct ? 5 : n, bRows = isProduct ? 5 : m;
  float *a = randomArray(m * aColumns), *b = randomArray(bRows * n);
  int64_t rows = 0, columns = 0, mostTasks = 0;
  assert(!kernel.shapes(a, m, aColumns, b, bRows, n, &rows, &columns));
  size_t bytes = rows * columns * sizeof(float);
  float *expected = malloc(bytes), *actual = malloc(bytes + 1);
  assert(!kernel.serial(a, m, aColumns, b, bRows, n, expected, rows, columns));

  TileThreads settings[] = {{NULL, NULL, 0},
                            {NULL, NULL, 1},
                            {NULL, NULL, 6},
                            {runBackwards, &mostTasks, 2},
                            {runBackwards, &mostTasks, 1000}};
  for (size_t i = 0; i < sizeof settings / sizeof *settings; ++i) {
    tileSetThreads(&settings[i]);
    memset(actual, 0x5A, bytes + 1);
    assert(
        !kernel.threaded(a, m, aColumns, b, bRows, n, actual, rows, columns));
    if (memcmp(actual, expected, bytes) || ((char *)actual)[bytes] != 0x5A) {
      fprintf(stderr, "%s differs at %dx%d with setting %zu\n", kernel.name,
              (int)m, (int)n, i);
      exit(1);
    }
  }
  tileSetThreads(NULL);
  free(a), free(b), free(expected), free(actual);
  return mostTasks;
}

int main(void) {
  for (size_t i = 0; i < sizeof kernels / sizeof *kernels; ++i) {
    compare(kernels[i], 1, 1);
    compare(kernels[i], 64, 64);
    compare(kernels[i], 1367, 3);
    assert(compare(kernels[i], 131, 197) >= 4);
    assert(compare(kernels[i], 3, 4099) >= 2);
  }
  // One row is cut into columns.
  assert(compare(kernels[0], 1, 640) == 10);
  return 0;
}
#endif
