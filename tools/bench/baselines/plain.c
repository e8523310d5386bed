// The kernels as plain loops, written so that clang can vectorize what C's
// rules allow. They have the C interface of the tile kernels.

#include <math.h>
#include <stdint.h>
#include <string.h>

int axpy(float alpha, const float *restrict x, int64_t n,
         const float *restrict y, int64_t n2, float *restrict out, int64_t n3) {
  for (int64_t i = 0; i < n; ++i)
    out[i] = alpha * x[i] + y[i];
  return 0;
}

int dot(const float *restrict x, int64_t n, const float *restrict y, int64_t n2,
        float *restrict out) {
  float sum = 0;
  for (int64_t i = 0; i < n; ++i)
    sum += x[i] * y[i];
  *out = sum;
  return 0;
}

int add(const float *restrict x, int64_t n, const float *restrict y, int64_t n2,
        float *restrict out, int64_t n3) {
  for (int64_t i = 0; i < n; ++i)
    out[i] = x[i] + y[i];
  return 0;
}

// Without Zvfbfmin, clang's own __bf16 would make a library call an element.
static float fromBf16(uint16_t half) {
  uint32_t word = (uint32_t)half << 16;
  float value;
  memcpy(&value, &word, sizeof value);
  return value;
}

static uint16_t toBf16(float value) {
  uint32_t word;
  memcpy(&word, &value, sizeof word);
  uint32_t isOdd = (word >> 16) & 1;
  return isnan(value) ? 0x7FC0 : (word + 0x7FFF + isOdd) >> 16;
}

int addHalves(const uint16_t *restrict x, int64_t m, int64_t n,
              const uint16_t *restrict y, int64_t m2, int64_t n2,
              uint16_t *restrict out, int64_t m3, int64_t n3) {
  for (int64_t i = 0; i < m * n; ++i)
    out[i] = toBf16(fromBf16(x[i]) + fromBf16(y[i]));
  return 0;
}

int layer(const float *restrict x, int64_t m, int64_t k,
          const float *restrict weights, int64_t k2, int64_t n,
          const float *restrict bias, int64_t n2, float *restrict out,
          int64_t m2, int64_t n3) {
  for (int64_t row = 0; row < m; ++row, x += k, out += n) {
    for (int64_t column = 0; column < n; ++column)
      out[column] = 0;
    for (int64_t depth = 0; depth < k; ++depth)
      for (int64_t column = 0; column < n; ++column)
        out[column] += x[depth] * weights[depth * n + column];
    for (int64_t column = 0; column < n; ++column)
      out[column] = fmaxf(out[column] + bias[column], 0);
  }
  return 0;
}
