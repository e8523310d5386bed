// RUN: %python %S/Inputs/math-kernels.py > %t.mlir
// RUN: tile-compile %t.mlir --target=host --march=native --emit=obj -o %t.o
// RUN: cc -O2 %s %t.o -lm -o %t && %t > %t.table
// RUN: grep -F -x -f %t.table %root/docs/math.md | diff - %t.table
// RUN: tile-compile %t.mlir --target=host --march=native --numerics=tile --emit=obj -o %t.o
// RUN: cc -O2 -DQUICK %s %t.o -lm -o %t && %t > %t.table
// RUN: grep -F -x -f %t.table %root/docs/math.md | diff - %t.table

// Prints the rows of the docs' table: the largest error, in units in the last
// place, against libm's long double functions. A wrong infinity, NaN or sign
// counts as an infinite error, and an error over 3 fails.

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the reference needs more bits than f64");

// Define a larger count for a denser search.
#ifndef COUNT
#define COUNT (1 << 18)
#endif

typedef struct {
  bool isSingle;
  int digits, leastExponent, mostExponent;
  double least, most;
} Format;

static const Format kFormats[] = {
    {true, FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP, FLT_TRUE_MIN, FLT_MAX},
    {false, DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP, DBL_TRUE_MIN, DBL_MAX}};

/// The arguments in each of kFormats. `y` is for atan2, and `exponent` and `n`
/// for the powers.
static struct {
  double x[COUNT], y[COUNT], exponent[COUNT];
  int64_t n[COUNT];
} samples[2];

static double roundTo(const Format *format, long double x) {
  return format->isSingle ? (float)x : (double)x;
}

static uint64_t randomBits(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state ^ (state >> 32);
}

/// From -1 to 1.
static double uniform(void) { return (double)(int64_t)randomBits() * 0x1p-63; }

static double draw(const Format *format, int kind) {
  static const double kWidths[] = {1, 8, 110, 750};
  double u = uniform();
  uint64_t bits = randomBits();
  switch (kind) {
  case 4:
    return copysign(1 + ldexp(u, -(int)(bits % format->digits)), uniform());
  case 5:
    return ldexp(u, (int)(bits % 128) - 64);
  case 6:
    return (double)(rint(ldexp(u, bits % 40)) * 1.57079632679489661923L);
  case 7: {
    float single;
    memcpy(&single, &bits, sizeof single);
    memcpy(&u, &bits, sizeof u);
    return format->isSingle ? single : u;
  }
  default:
    return u * kWidths[kind];
  }
}

static void sample(int f) {
  const Format *format = &kFormats[f];
  const double edges[] = {0, format->least, 0.5,      1,  2,
                          3, format->most,  INFINITY, NAN};
  const int signedEdges = 2 * sizeof edges / sizeof *edges;
  for (int i = 0; i < COUNT; ++i) {
    double x = roundTo(format, draw(format, i % 8));
    double y = draw(format, i / 8 % 8);
    // The power's own exponent is anywhere from underflow to overflow.
    double exponent = uniform() * (format->mostExponent + format->digits + 2) /
                      (double)log2l(fabs(x));
    if (i / 8 % 2)
      exponent = rint(exponent);
    if (i < signedEdges * signedEdges) {
      int first = i % signedEdges, second = i / signedEdges;
      x = copysign(edges[first / 2], first % 2 - 0.5);
      y = exponent = copysign(edges[second / 2], second % 2 - 0.5);
    }
    samples[f].x[i] = x;
    samples[f].y[i] = roundTo(format, y);
    samples[f].exponent[i] = roundTo(format, exponent);
    samples[f].n[i] = fabs(exponent) < 0x1p62
                          ? (int64_t)exponent ^ (i / 512 % 2)
                      : exponent > 0 ? INT64_MAX
                                     : INT64_MIN;
  }
}

static double error(const Format *format, double got, long double exact) {
  double rounded = roundTo(format, exact);
  if (isnan(got) || isnan(rounded))
    return isnan(got) && isnan(rounded) ? 0 : INFINITY;
  if (!signbit(got) != !signbit(rounded))
    return INFINITY;
  if (isinf(got) || isinf(rounded))
    return got == rounded ? 0 : INFINITY;
  int exponent = format->leastExponent;
  if (exact != 0 && ilogbl(exact) >= exponent)
    exponent = ilogbl(exact) + 1;
  return (double)scalbnl(fabsl(got - exact), format->digits - exponent);
}

/// Holds an argument or a result in a kernel's own type.
typedef union {
  float f32[COUNT];
  double f64[COUNT];
} Array;

static const Array *pack(int f, const double *values, Array *array) {
  for (int i = 0; i < COUNT; ++i)
    if (kFormats[f].isSingle)
      array->f32[i] = (float)values[i];
    else
      array->f64[i] = values[i];
  return array;
}

typedef int Unary(const void *, int64_t, void *, int64_t);
typedef int Binary(const void *, int64_t, const void *, int64_t, void *,
                   int64_t);

static Array first, second, results;
static double worst[2];
static bool failed;

static void record(int f, int i, long double exact) {
  double got = kFormats[f].isSingle ? results.f32[i] : results.f64[i];
  worst[f] = fmax(worst[f], error(&kFormats[f], got, exact));
}

static void printRow(const char *name) {
  printf("| %s | %.1f | %.1f |\n", name, ceil(worst[0] * 10 - 0.01) / 10,
         ceil(worst[1] * 10 - 0.01) / 10);
  failed |= worst[0] > 3 || worst[1] > 3;
  worst[0] = worst[1] = 0;
}

/// Runs NAME_f32 and NAME_f64 on `x` and any further arguments, and records
/// their errors. In EXACT, `x` is sample `i` of format `f`.
#define MEASURE(KIND, NAME, EXACT, ...)                                        \
  for (int f = 0; f < 2; ++f) {                                                \
    KIND NAME##_f32, NAME##_f64;                                               \
    failed |= (f == 0 ? NAME##_f32 : NAME##_f64)(                              \
        pack(f, samples[f].x, &first), __VA_ARGS__, &results, COUNT);          \
    for (int i = 0; i < COUNT; ++i) {                                          \
      long double x = samples[f].x[i];                                         \
      record(f, i, EXACT);                                                     \
    }                                                                          \
  }

#define UNARY(NAME)                                                            \
  MEASURE(Unary, NAME, NAME##l(x), COUNT)                                      \
  printRow("`" #NAME "`")

#define BINARY(NAME, REFERENCE, FIELD)                                         \
  MEASURE(Binary, NAME, REFERENCE(x, samples[f].FIELD[i]), COUNT,              \
          pack(f, samples[f].FIELD, &second), COUNT)                           \
  printRow("`" #NAME "`")

/// glibc's powl is wrong for -inf to the power of -2^63.
static long double wholePower(long double x, int64_t n) {
  return copysignl(powl(fabsl(x), n), n % 2 ? x : 1);
}

int main(void) {
  sample(0);
  sample(1);
  // NOLINTBEGIN(readability-identifier-naming)
#ifdef QUICK
  MEASURE(Unary, exp, expl(x), COUNT)
  printRow("`exp` under `--numerics=tile`");
  MEASURE(Unary, erf, erfl(x), COUNT)
  printRow("`erf` under `--numerics=tile`");
  MEASURE(Unary, tanh, tanhl(x), COUNT)
  printRow("`tanh` under `--numerics=tile`");
  return failed;
#endif
  UNARY(sqrt);
  MEASURE(Unary, rsqrt, 1 / sqrtl(x), COUNT)
  printRow("`rsqrt`");
  UNARY(cbrt);
  UNARY(exp);
  UNARY(exp2);
  UNARY(expm1);
  UNARY(log);
  UNARY(log2);
  UNARY(log10);
  UNARY(log1p);
  BINARY(powf, powl, exponent);
  MEASURE(Binary, fpowi, wholePower(x, samples[f].n[i]), COUNT, samples[f].n,
          COUNT)
  printRow("`fpowi`");
  MEASURE(Unary, minus63, powl(x, -63), COUNT)
  MEASURE(Unary, minus3, 1 / (x * x * x), COUNT)
  MEASURE(Unary, minus2, 1 / (x * x), COUNT)
  MEASURE(Unary, plus3, x * x * x, COUNT)
  MEASURE(Unary, plus4, x * x * x * x, COUNT)
  MEASURE(Unary, plus5, x * x * x * x * x, COUNT)
  printRow("`fpowi` by the constants -63, -3, -2, 3, 4 and 5");
  UNARY(sin);
  UNARY(cos);
  UNARY(tan);
  UNARY(asin);
  UNARY(acos);
  UNARY(atan);
  BINARY(atan2, atan2l, y);
  UNARY(sinh);
  UNARY(cosh);
  UNARY(tanh);
  UNARY(asinh);
  UNARY(acosh);
  UNARY(atanh);
  UNARY(erf);
  UNARY(erfc);
  // NOLINTEND(readability-identifier-naming)
  return failed;
}
