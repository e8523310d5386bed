// The calls whose results on the GPU are compared with the host's.

#include "check-models.h"
#include "compare.h"

#include <stddef.h>
#include <string.h>

// The bundle holds the generated header.
#if __has_include("kernels.h")
#include "kernels.h"

#define VECTOR(i) at(v[i]), n

#define DEFINE_CHECKS(T, SUM)                                                  \
  static void checkElements_##T(int64_t n) {                                   \
    Buffer *v[9];                                                              \
    for (int i = 0; i < 9; ++i)                                                \
      v[i] = create(T, n);                                                     \
    CHECK(ops_##T, VECTOR(0), VECTOR(1), VECTOR(2), VECTOR(3), VECTOR(4),      \
          VECTOR(5), VECTOR(6), VECTOR(7), VECTOR(8));                         \
    for (Element to = f16; to <= i64; ++to)                                    \
      v[to] = create(to, n);                                                   \
    v[8] = create(T, n);                                                       \
    CHECK(casts_##T, VECTOR(8), VECTOR(0), VECTOR(1), VECTOR(2), VECTOR(3),    \
          VECTOR(4), VECTOR(5), VECTOR(6), VECTOR(7));                         \
  }                                                                            \
  static void checkDots_##T(int64_t m, int64_t n) {                            \
    Buffer *a = create(T, m * n), *b = create(T, m * n),                       \
           *columns = create(SUM, n), *rows = create(SUM, m);                  \
    CHECK(dots_##T, at(a), m, n, at(b), m, n, at(columns), n, at(rows), m);    \
  }                                                                            \
  static void checkMatmul_##T(int64_t m, int64_t n, int64_t k) {               \
    Buffer *a = create(T, m * k), *b = create(T, k * n),                       \
           *start = create(SUM, m * n), *r = create(SUM, m * n);               \
    CHECK(matmul_##T, at(a), m, k, at(b), k, n, at(start), m, n, at(r), m, n); \
  }                                                                            \
  static void checkAtomics_##T(int64_t m) {                                    \
    /* Narrow atomics rewrite whole words, so the buffer ends with one. */     \
    Buffer *x = create(T, m * 50), *sums = create(T, 152);                     \
    CHECK(atomics_##T, at(x), m, at(sums));                                    \
  }
#define FOR_EACH_TYPE(X)                                                       \
  X(f16, f32)                                                                  \
  X(bf16, f32)                                                                 \
  X(f32, f32) X(f64, f64) X(i8, i32) X(i16, i32) X(i32, i32) X(i64, i64)
FOR_EACH_TYPE(DEFINE_CHECKS)

#define LIST_CHECKS(T, SUM)                                                    \
  {checkElements_##T, checkDots_##T, checkMatmul_##T, checkAtomics_##T},
static const struct TypedChecks {
  void (*elements)(int64_t n);
  void (*dots)(int64_t m, int64_t n);
  void (*matmul)(int64_t m, int64_t n, int64_t k);
  void (*atomics)(int64_t m);
} kTypes[] = {FOR_EACH_TYPE(LIST_CHECKS)};

static Buffer *floats(int64_t count) { return create(f32, count); }

static void checkVectors(int64_t n) {
  Buffer *x = floats(n), *y = floats(n), *r = floats(n), *s = NULL;
  CHECK(axpy, 1.7F, at(x), n, at(y), n, at(r), n);
  x = floats(n + 1), y = floats(n);
  CHECK(add, (float *)at(x) + 1, n, at(y), n, at(y), n);
  x = floats(n), y = floats(n), r = floats(1);
  CHECK(dot, at(x), n, at(y), n, at(r));
  x = floats(n), y = floats(n), r = floats(n), s = floats(n);
  CHECK(chain, at(x), n, at(y), n, at(r), n, at(s), n);
  x = floats(3 * n), y = floats(3 * n);
  CHECK(advance, 0.1F, at(x), n, at(y), n);
  Buffer *v[] = {floats(n), floats(n), floats(n), floats(n), floats(n)};
  CHECK(math, VECTOR(0), VECTOR(1), VECTOR(2), VECTOR(3), VECTOR(4));
}

static void checkLayers(int64_t m, int64_t n, int64_t k) {
  Buffer *a = floats(m * k), *b = floats(k * n), *c = floats(n),
         *r = floats(m * n);
  CHECK(linear, at(a), m, k, at(b), k, n, at(c), n, at(r), m, n);
  a = floats(m * k), b = floats(k * n), c = floats(n), r = floats(m * n);
  CHECK(linear_out_in, at(a), m, k, at(b), n, k, at(c), n, at(r), m, n);
}

static void checkGrams(int64_t batch, int64_t n, int64_t k) {
  Buffer *a = floats(batch * k * n), *r = floats(batch * n * n);
  CHECK(grams, at(a), batch, k, n, at(r), batch, n, n);
}

static void checkGrids(int64_t m, int64_t n, int64_t k) {
  Buffer *a = floats(m * k), *b = floats(k * n), *c = floats(n),
         *r = floats(m * n);
  CHECK(blocked_linear, at(a), m, k, at(b), k, n, at(c), n, at(r), m, n);
  a = floats(m * n), r = floats(m * n);
  CHECK(turn_tiles, at(a), m, n, at(r), n, m);
  a = floats(m * n), b = floats(n), c = floats(m);
  CHECK(sums, at(a), m, n, at(b), n, at(c), m);
  // This one prints.
  a = floats(6), b = floats(6);
  CHECK(into_shared, 0.5F, at(a), at(b));
}

static void checkDynamicAdd(int32_t rowTiles, const char *error) {
  const int64_t m = 300, h = 700;
  Buffer *a = create(bf16, m * h), *b = create(bf16, m * h),
         *r = create(bf16, m * h), *count = create(i32, 1);
  memcpy(count->host, &rowTiles, sizeof rowTiles);
  CHECK_FAILS(error, dynamic_add, at(a), m, h, at(b), m, h, at(count), at(r), m,
              h);
}

static void checkAsserts(int64_t n) {
  useBuffers(Exact, false);
  Buffer *x = create(i32, n);
  CHECK(refuse_negative, at(x), n);
  x = create(i32, n);
  ((int32_t *)x->host)[n - 1] = -1;
  CHECK_FAILS("is negative", refuse_negative, at(x), n);
}

static void checkSolver(int64_t n) {
  Buffer *a = floats(n * n), *b = floats(n), *r = floats(n),
         *steps = create(i64, 1);
  float *matrix = (float *)a->host;
  for (int64_t i = 0; i < n; ++i)
    for (int64_t j = 0; j <= i; ++j)
      matrix[i * n + j] = i == j ? (float)n : matrix[j * n + i];
  CHECK(solve, at(a), n, n, at(b), n, 1e-9F, 50, at(r), n, at(steps));
}

static void checkSmallCases(bool areShifted) {
  const struct TypedChecks *type = NULL, *end = kTypes + i64 + 1;
  useBuffers(Special, areShifted);
  checkVectors(3001);
  checkLayers(36, 40, 4);
  for (type = kTypes; type < end; ++type) {
    type->elements(3001);
    type->dots(40, 3);
    type->matmul(33, 35, 2);
  }

  useBuffers(Ordinary, areShifted);
  checkVectors(1);
  checkVectors(20011);
  checkLayers(67, 93, 45);
  checkLayers(1, 500, 260);
  checkLayers(3, 4, 0);
  checkGrams(3, 37, 150);
  checkGrids(131, 140, 45);
  checkDynamicAdd(2, NULL);
  checkDynamicAdd(3, "count must be between");
  checkSolver(70);
  checkSmallModelParts(areShifted);
  useBuffers(Ordinary, areShifted);
  for (type = kTypes; type < end; ++type) {
    type->dots(35, 4096 + 1023);
    type->matmul(36, 44, 200);
  }

  useBuffers(Exact, areShifted);
  const int64_t rows = 200;
  Buffer *gradients = floats(rows * 24), *bias = floats(24);
  CHECK(update_bias, 0.5F, at(gradients), rows, at(bias));
  for (type = kTypes; type < end; ++type)
    type->atomics(rows);
}

/// These reach the larger matmul blocks, and the limits of a launch.
static void checkLargeCases(void) {
  for (int isShifted = 0; isShifted < 2; ++isShifted) {
    useBuffers(Ordinary, isShifted);
    checkLayers(700, 900, 100);
    checkLayers(2052, 2044, 52);
    checkGrams(70, 252, 52);
    for (Element type = f16; type <= i64; ++type) {
      kTypes[type].matmul(700, 900, 52);
      kTypes[type].matmul(2052, 2044, 28);
    }
  }
  checkLargeModelParts();
  useBuffers(Ordinary, false);
  checkLayers(2049, 2047, 45);
  checkGrids(1030, 1029, 19);
  // More than 65,535 blocks of rows, and then more blocks than a launch has.
  checkLayers(65536 * 32 + 5, 3, 2);
  checkLayers((1 << 25) + 5, 1, 1);
  // Three levels of the lane order.
  checkVectors(4096 * 4096 + 4097);
  checkAsserts((1 << 20) + 7);
}

int main(int argc, char **argv) {
  startChecks();
  checkSmallCases(false);
  checkSmallCases(true);
  checkAsserts(9);
  if (argc < 2 || strcmp(argv[1], "small") != 0)
    checkLargeCases();
  return endChecks();
}
#endif
