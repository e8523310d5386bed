/* Both sides of calls.mlir. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  float *allocated, *aligned;
  int64_t offset, size, stride;
} Vector;

/* NOLINTBEGIN(readability-identifier-naming): MLIR fixes these names. */
void _mlir_ciface_twice(Vector *result, Vector *x);

void _mlir_ciface_report(Vector *y) { printf("%d elements\n", (int)y->size); }
/* NOLINTEND(readability-identifier-naming) */

int main(void) {
  float data[] = {1, 2, 3};
  Vector x = {data, data, 0, 3, 1}, y;
  _mlir_ciface_twice(&y, &x);
  printf("the last is %g\n", y.aligned[y.offset + 2]);
  free(y.allocated);
}
