// Gives the functions of upstream.mlir the C interface of the tile kernels.
// MLIR passes a memref as two pointers, an offset, the extents and the strides.

#include <stdint.h>

#define BUFFER const void *, const void *, int64_t
#define VECTOR BUFFER, int64_t, int64_t
#define MATRIX VECTOR, int64_t, int64_t
#define AS_VECTOR(data, n) data, data, 0, n, 1
#define AS_MATRIX(data, m, n) data, data, 0, m, n, n, 1

void upstreamAxpy(float, VECTOR, VECTOR, VECTOR);
float upstreamDot(VECTOR, VECTOR);
void upstreamAdd(VECTOR, VECTOR, VECTOR);
void upstreamAddHalves(VECTOR, VECTOR, VECTOR);
void upstreamLayer(MATRIX, MATRIX, VECTOR, MATRIX);

int axpy(float alpha, const float *x, int64_t n, const float *y, int64_t n2,
         float *out, int64_t n3) {
  upstreamAxpy(alpha, AS_VECTOR(x, n), AS_VECTOR(y, n), AS_VECTOR(out, n));
  return 0;
}

int dot(const float *x, int64_t n, const float *y, int64_t n2, float *out) {
  *out = upstreamDot(AS_VECTOR(x, n), AS_VECTOR(y, n));
  return 0;
}

int add(const float *x, int64_t n, const float *y, int64_t n2, float *out,
        int64_t n3) {
  upstreamAdd(AS_VECTOR(x, n), AS_VECTOR(y, n), AS_VECTOR(out, n));
  return 0;
}

int addHalves(const uint16_t *x, int64_t m, int64_t n, const uint16_t *y,
              int64_t m2, int64_t n2, uint16_t *out, int64_t m3, int64_t n3) {
  upstreamAddHalves(AS_VECTOR(x, m * n), AS_VECTOR(y, m * n),
                    AS_VECTOR(out, m * n));
  return 0;
}

int layer(const float *x, int64_t m, int64_t k, const float *weights,
          int64_t k2, int64_t n, const float *bias, int64_t n2, float *out,
          int64_t m2, int64_t n3) {
  upstreamLayer(AS_MATRIX(x, m, k), AS_MATRIX(weights, k, n),
                AS_VECTOR(bias, n), AS_MATRIX(out, m, n));
  return 0;
}
