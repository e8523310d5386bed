// Calls docs/examples/linear.mlir through its generated header.

#include <stdio.h>

#ifdef HEADER
#include HEADER

int main(void) {
  float x[2][3] = {{1, 2, 3}, {4, 5, 6}};
  float weights[3][2] = {{1, -1}, {2, 0.5F}, {3, -2}};
  float bias[2] = {0.5F, 8}, y[2][2];
  int64_t rows = 0, columns = 0;
  if (app_linear_shapes(x[0], 2, 3, weights[0], 3, 2, bias, 2, &rows, &columns))
    return 1;
  if (app_linear(x[0], 2, 3, weights[0], 3, 2, bias, 2, y[0], rows, columns))
    return 1;
  printf("%dx%d: %g %g %g %g\n", (int)rows, (int)columns, y[0][0], y[0][1],
         y[1][0], y[1][1]);
  puts(app_linear_error(
      app_linear(x[0], 2, 3, weights[0], 2, 2, bias, 2, y[0], rows, columns)));
  return 0;
}
#endif
