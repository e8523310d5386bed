// Runs each kernel on the host and on the GPU, from the same buffers, and
// compares every byte of them afterwards.

#include "tile/Runtime/Emulation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The bundle holds the generated header.
#if __has_include("kernels.h")
#include "kernels.h"

typedef enum { Bytes, Floats, SmallIntegers, Bf16 } Contents;

static struct Buffer {
  char *host, *device;
  int64_t size;
} buffers[8];
static int numBuffers, numFailures, onGpu;

static void require(int status) {
  if (status == 0)
    return;
  fprintf(stderr, "%s\n", tileGpuLastError());
  exit(1);
}

static struct Buffer *create(int64_t size, Contents contents) {
  struct Buffer *buffer = &buffers[numBuffers++];
  *buffer = (struct Buffer){malloc(size), NULL, size};
  for (int64_t i = 0; i < size; i += sizeof(float)) {
    float value = (float)(contents == SmallIntegers ? lrand48() % 9 + 1
                                                    : drand48() * 2 - 1);
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if (contents == Bytes)
      bits = mrand48();
    if (contents == Bf16)
      bits = (bits & 0xFFFF0000) | (bits >> 16 ^ 0x15);
    memcpy(buffer->host + i, &bits, size - i < 4 ? size - i : 4);
  }
  require(tileGpuAllocate((void **)&buffer->device, size, NULL));
  return buffer;
}

static struct Buffer *floats(int64_t count) {
  return create(4 * count, Floats);
}

static void *at(const struct Buffer *buffer) {
  return onGpu ? buffer->device : buffer->host;
}

static void upload(void) {
  for (int i = 0; i < numBuffers; ++i)
    require(tileGpuWrite(buffers[i].device, buffers[i].host, buffers[i].size,
                         NULL));
  require(tileGpuWait(NULL));
}

static void compare(const char *name, int64_t size, const char *error) {
  int same = 1;
  for (; numBuffers > 0; --numBuffers) {
    struct Buffer *buffer = &buffers[numBuffers - 1];
    char *copy = malloc(buffer->size);
    require(tileGpuRead(copy, buffer->device, buffer->size, NULL));
    same &= memcmp(copy, buffer->host, buffer->size) == 0;
    require(tileGpuFree(buffer->device, NULL));
    free(copy);
    free(buffer->host);
  }
  numFailures += error || !same;
  printf("%-16s %10lld  %s\n", name, (long long)size,
         error  ? error
         : same ? "same bits"
                : "DIFFERENT BITS");
}

#define CHECK(kernel, size, ...)                                               \
  do {                                                                         \
    upload();                                                                  \
    onGpu = 0;                                                                 \
    int expected = host_##kernel(__VA_ARGS__);                                 \
    onGpu = 1;                                                                 \
    int code = nvvm_##kernel(__VA_ARGS__, NULL);                               \
    compare(#kernel, size,                                                     \
            code       ? nvvm_##kernel##_error(code)                           \
            : expected ? host_##kernel##_error(expected)                       \
                       : NULL);                                                \
  } while (0)

static void checkVectors(int64_t n) {
  struct Buffer *x = floats(n), *y = floats(n), *r = floats(n), *s = NULL;
  CHECK(axpy, n, 1.7F, at(x), n, at(y), n, at(r), n);
  x = floats(n + 1), y = floats(n), r = floats(n);
  CHECK(add, n, (float *)at(x) + 1, n, at(y), n, at(r), n);
  x = floats(n), y = floats(n), r = floats(1);
  CHECK(dot, n, at(x), n, at(y), n, at(r));
  x = floats(n), y = floats(n), r = floats(n), s = floats(n);
  CHECK(chain, n, at(x), n, at(y), n, at(r), n, at(s), n);
  x = floats(n), y = create(8 * n, Bytes), r = create(2 * n, Bytes),
  s = create(n, Bytes);
  struct Buffer *t = create(2 * n, Bytes);
  CHECK(casts, n, at(x), n, at(y), n, at(r), n, at(s), n, at(t), n);
  x = floats(3 * n), y = floats(3 * n);
  CHECK(advance, n, 0.1F, at(x), n, at(y), n);
}

static void checkMatrices(int64_t m, int64_t n, int64_t k) {
  struct Buffer *a = floats(m * k), *b = floats(k * n), *c = floats(n),
                *r = floats(m * n);
  CHECK(linear, m * n, at(a), m, k, at(b), k, n, at(c), n, at(r), m, n);
  a = floats(m * k), b = floats(k * n), c = floats(n), r = floats(m * n);
  CHECK(blocked_linear, m * n, at(a), m, k, at(b), k, n, at(c), n, at(r), m, n);
  a = floats(m * n), b = floats(n), c = floats(m);
  CHECK(sums, m * n, at(a), m, n, at(b), n, at(c), m);
}

static void checkGrams(int64_t m, int64_t k) {
  struct Buffer *a = floats(m * k), *q = create(m * k, Bytes);
  struct Buffer *r = floats(m * m), *d = floats(2 * m * m), *i = floats(m * m);
  CHECK(grams, m * m, at(a), m, k, at(q), m, k, at(r), m, m, at(d), m, m, at(i),
        m, m);
}

static void checkTilePrograms(void) {
  const int64_t m = 300, h = 700, n = 70;
  struct Buffer *a = create(2 * m * h, Bf16), *b = create(2 * m * h, Bf16),
                *r = create(2 * m * h, Bf16);
  struct Buffer *count = create(4, Bytes);
  *(int32_t *)count->host = 2;
  CHECK(dynamic_add, m * h, at(a), m, h, at(b), m, h, at(count), at(r), m, h);

  // Small integers add exactly, in any order.
  a = create(4 * m * 24, SmallIntegers), r = create(4 * 24, SmallIntegers);
  CHECK(update_bias, m, 0.5F, at(a), m, at(r));

  a = floats(n * n), b = floats(n), r = floats(n), count = create(8, Bytes);
  float *matrix = (float *)a->host;
  for (int64_t i = 0; i < n; ++i)
    for (int64_t j = 0; j <= i; ++j)
      matrix[i * n + j] = i == j ? (float)n : matrix[j * n + i];
  CHECK(solve, n, at(a), n, n, at(b), n, 1e-9F, 50, at(r), n, at(count));
}

int main(void) {
#ifdef EMULATE
  tileGpuUseDriver(tileEmulatorDriver());
#endif
  char name[256];
  require(tileGpuDeviceName(name, sizeof name));
  printf("%-16s %10s  on %s\n", "kernel", "elements", name);
  checkVectors(1);
  checkVectors(100003);
  checkMatrices(67, 93, 45);
  checkMatrices(1, 5000, 7);
  checkMatrices(1030, 1029, 19);
  checkGrams(37, 50);
  checkGrams(1025, 17);
  checkTilePrograms();
  return numFailures != 0;
}
#endif
