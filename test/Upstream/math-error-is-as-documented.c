// RUN: tile-compile %S/Inputs/math.mlir --target=host --emit=obj -o %t.o
// RUN: cc -O2 %s %t.o -lm -o %t && %t > %t.table
// RUN: grep -F -x -f %t.table %root/docs/upstream-input.md | diff - %t.table

// Prints the rows of the docs' table: the largest error, in units in the last
// place, against libm's long double functions.

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the reference needs more bits than f64");

typedef int Single(const float *, int64_t, float *, int64_t);
typedef int Double(const double *, int64_t, double *, int64_t);
// NOLINTBEGIN(readability-identifier-naming)
Single exp_f32, log_f32, tanh_f32, erf_f32, sqrt_f32, rsqrt_f32;
Double exp_f64, log_f64, tanh_f64, erf_f64, sqrt_f64, rsqrt_f64;
// NOLINTEND(readability-identifier-naming)

enum { Count = 1 << 21 };
static float singles[Count], singleResults[Count];
static double doubles[Count], doubleResults[Count];

static long double inverseRoot(long double x) { return 1 / sqrtl(x); }

/// A quarter are any bits at all, and the others lie within 1, 8 and 750 of 0.
static void sample(void) {
  static const double kWidths[] = {0, 1, 8, 750};
  for (uint64_t i = 0; i < Count; ++i) {
    uint64_t bits = i * 0x9E3779B97F4A7C15;
    uint32_t high = bits >> 32;
    memcpy(&doubles[i], &bits, sizeof bits);
    memcpy(&singles[i], &high, sizeof high);
    if (i % 4 == 0)
      continue;
    doubles[i] = (double)(int64_t)bits * 0x1p-63 * kWidths[i % 4];
    singles[i] = (float)doubles[i];
  }
}

static double error(double got, long double exact, double rounded, int digits,
                    int leastExponent) {
  if (!isfinite(rounded) || !isfinite(got))
    return got == rounded || (isnan(got) && isnan(rounded)) ? 0 : INFINITY;
  int exponent = exact == 0 ? leastExponent : ilogbl(exact) + 1;
  if (exponent < leastExponent)
    exponent = leastExponent;
  return (double)scalbnl(fabsl(got - exact), digits - exponent);
}

static void measure(const char *name, Single *narrow, Double *wide,
                    long double (*reference)(long double)) {
  double worstSingle =
      narrow(singles, Count, singleResults, Count) ? INFINITY : 0;
  double worstDouble =
      wide(doubles, Count, doubleResults, Count) ? INFINITY : 0;
  for (int i = 0; i < Count; ++i) {
    long double exact = reference(singles[i]);
    worstSingle = fmax(worstSingle, error(singleResults[i], exact, (float)exact,
                                          FLT_MANT_DIG, FLT_MIN_EXP));
    exact = reference(doubles[i]);
    worstDouble =
        fmax(worstDouble, error(doubleResults[i], exact, (double)exact,
                                DBL_MANT_DIG, DBL_MIN_EXP));
  }
  printf("| `math.%s` | %.1f | %.1f |\n", name,
         ceil(worstSingle * 10 - 0.01) / 10,
         ceil(worstDouble * 10 - 0.01) / 10);
}

int main(void) {
  sample();
  measure("sqrt", sqrt_f32, sqrt_f64, sqrtl);
  measure("rsqrt", rsqrt_f32, rsqrt_f64, inverseRoot);
  measure("exp", exp_f32, exp_f64, expl);
  measure("log", log_f32, log_f64, logl);
  measure("tanh", tanh_f32, tanh_f64, tanhl);
  measure("erf", erf_f32, erf_f64, erfl);
  return 0;
}
