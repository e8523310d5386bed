#include <stdbool.h>
#include <stdint.h>

/* A memref<?xf32> comes as the five fields of its descriptor. */
float scale(float *allocated, float *aligned, int64_t offset, int64_t size,
            int64_t stride, int8_t by, bool adds) {
  for (int64_t i = 0; i < size; ++i)
    aligned[offset + i * stride] =
        aligned[offset + i * stride] * (float)by + (float)adds;
  return aligned[offset];
}

float halve(float x) { return x / 2; }
