#include "check-models.h"

#include "compare.h"
#include "tile/Runtime/Gpu.h"

// The bundle holds the generated header.
#if __has_include("kernels.h")
#include "kernels.h"

static Buffer *floats(int64_t count) { return create(f32, count); }

static void checkRows(int64_t m, int64_t n) {
  Buffer *x = floats(m * n), *r = floats(m * n);
  CHECK(softmax, at(x), m, n, at(r), m, n);
  Buffer *scale = floats(n), *bias = floats(n);
  x = floats(m * n), r = floats(m * n);
  CHECK(layer_norm, at(x), m, n, at(scale), n, at(bias), n, at(r), m, n);
  Buffer *down = create(i64, n), *along = create(i64, m);
  x = floats(m * n);
  CHECK(places, at(x), m, n, at(down), n, at(along), m);
  x = floats(m * n), down = floats(m * n), along = floats(m * n);
  CHECK(scans, at(x), m, n, at(down), m, n, at(along), m, n);
}

static void checkAttention(int64_t queries, int64_t keys, int64_t width) {
  Buffer *q = floats(queries * width), *k = floats(keys * width),
         *v = floats(keys * width), *r = floats(queries * width);
  CHECK(attention, at(q), queries, width, at(k), keys, width, at(v), keys,
        width, 0.2F, at(r), queries, width);
}

static void checkConvolution(int64_t n, int64_t in, int64_t out, int64_t side) {
  Buffer *x = floats(n * in * (side + 2) * (side + 2)),
         *filters = floats(out * in * 9),
         *start = floats(n * out * side * side),
         *r = floats(n * out * side * side);
  CHECK(convolve, at(x), n, in, side + 2, side + 2, at(filters), out, in,
        at(start), n, out, side, side, at(r), n, out, side, side);
}

/// With `error`, the last token is not in the table.
static void checkModel(int64_t tokens, int64_t n, const char *error) {
  const int64_t words = 50;
  Buffer *ids = create(i32, tokens), *table = floats(words * n),
         *query = floats(n * n), *key = floats(n * n), *value = floats(n * n),
         *up = floats(2 * n * n), *down = floats(2 * n * n), *scale = floats(n),
         *bias = floats(n), *r = floats(tokens * n);
  for (int64_t i = 0; i < tokens; ++i)
    ((int32_t *)ids->host)[i] =
        (int32_t)(error && i == tokens - 1 ? words : i * 7 % words);
  CHECK_FAILS(error, encode, at(ids), tokens, at(table), words, n, at(query), n,
              n, at(key), n, n, at(value), n, n, at(up), 2 * n, n, at(down), n,
              2 * n, at(scale), n, at(bias), n, 2, at(r), tokens, n);
}

#define CHECK_FAMILY(family)                                                   \
  do {                                                                         \
    Buffer *a = create(bf16, m * k), *b = create(bf16, k * n),                 \
           *start = floats(m * n), *r = floats(m * n);                         \
    CHECK(family##_bf16, at(a), m, k, at(b), k, n, at(start), m, n, at(r), m,  \
          n);                                                                  \
    a = create(f16, m * k), b = create(f16, k * n);                            \
    start = floats(m * n), r = floats(m * n);                                  \
    CHECK(family##_f16, at(a), m, k, at(b), n, k, at(start), m, n, at(r), m,   \
          n);                                                                  \
  } while (0)

/// Checks nothing on a GPU of no known family.
static void checkTensorCores(int64_t m, int64_t n, int64_t k) {
  if (tileGpuRequireChip(80, 89) == 0)
    CHECK_FAMILY(ampere);
  else if (tileGpuRequireChip(90, 100) == 0)
    CHECK_FAMILY(hopper);
}

void checkSmallModelParts(bool areShifted) {
  useBuffers(Special, areShifted);
  checkRows(5, 70);
  checkTensorCores(24, 40, 3);
  useBuffers(Ordinary, areShifted);
  checkRows(3, 1000);
  checkRows(2, 9000);
  checkAttention(40, 100, 24);
  checkConvolution(2, 5, 20, 7);
  checkTensorCores(24, 40, 600);
  checkTensorCores(19, 35, 21);
  checkModel(12, 24, 0);
  checkModel(12, 24, "out of range");
}

void checkLargeModelParts(void) {
  for (int isShifted = 0; isShifted < 2; ++isShifted) {
    useBuffers(Ordinary, isShifted);
    checkRows(4100, 1024);
    checkRows(3, 64 * 64 * 64 * 2 + 5);
    checkAttention(2000, 1900, 64);
    checkConvolution(4, 32, 64, 56);
    checkTensorCores(704, 904, 328);
    checkTensorCores(1304, 1288, 168);
    checkModel(512, 384, 0);
  }
}
#endif
