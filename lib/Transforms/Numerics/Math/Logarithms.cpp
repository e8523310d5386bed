// Logarithms and inverse hyperbolic functions. With x = 2^k (1 + f) and
// s = f / (2 + f), which is at most 0.172 in size,
//
//   log(x) = k ln 2 + 2 atanh(s) = k ln 2 + 2 s + 2/3 s^3 + 2/5 s^5 + ...
//
// The functions differ in how many leading terms they hold as pairs.

#include "Coefficients.h"
#include "Families.h"

#include <cmath>

using namespace tile;
using namespace tile::expansion;

/// The coefficients of s^first to s^last above, as a polynomial in s^2.
static Number atanhSeries(Number square, int first, int last) {
  SmallVector<double> series;
  for (int power = first; power <= last; power += 2)
    series.push_back(2.0 / power);
  return polynomial(square, series);
}

/// The terms from s^3 on, divided by s^3, to the format's precision.
static Number atanhTail(Number square) {
  return atanhSeries(square, 3, square.isF64() ? 21 : 9);
}

/// `result` where `x` is positive and finite, and C's logarithm elsewhere.
static Number withSpecialCases(Number x, Number result) {
  result = select(x < INFINITY, result, x);
  result = select(x < 0, NAN, result);
  return select(x == 0, -INFINITY, result);
}

Number expansion::log(Number x) {
  auto [mantissa, exponent] = split(x);
  Number f = mantissa - 1, k = exponent.toFloat(x.type());
  // With h = f^2 / 2, 2 s = f - h + s h: the error of s reaches only a small
  // term.
  Number s = f / (f + 2), square = s * s, h = f * 0.5 * f;
  Pair ln2 = constant(x, kLn2);
  Number tail = fma(atanhTail(square), square, h);
  tail = fma(s, tail, k * ln2.low);
  return withSpecialCases(x, fma(k, ln2.high, f - (h - tail)));
}

static Pair atanhArgument(Number mantissa) {
  Number f = mantissa - 1;
  return asPair(f) / orderedSum(f.like(2), f);
}

static Pair addExponent(Pair logOfMantissa, Number exponent) {
  Number like = logOfMantissa.high;
  return constant(like, kLn2) * exponent.toFloat(like.type()) + logOfMantissa;
}

/// Within a small fraction of a last place, so a result that the format holds
/// comes out exactly.
static Pair accurateLog(Parts x) {
  Pair s = atanhArgument(x.mantissa);
  Number square = s.high * s.high, tail = atanhTail(square);
  Pair linear = s.scaled(2);
  return addExponent(
      orderedSum(linear.high, fma(s.high * square, tail, linear.low)),
      x.exponent);
}

Number expansion::log2(Number x) {
  return withSpecialCases(
      x, (accurateLog(split(x)) * constant(x, kLog2E)).rounded());
}

Number expansion::log10(Number x) {
  return withSpecialCases(
      x, (accurateLog(split(x)) * constant(x, kLog10E)).rounded());
}

Number expansion::extendedLogOfF32(Number x) {
  Number wide = x.toF64();
  auto [mantissa, exponent] = splitNormal(wide);
  Number f = mantissa - 1, s = f / (f + 2);
  Number logOfMantissa = s * atanhSeries(s * s, 1, 13);
  return withSpecialCases(wide, fma(exponent.toF64(), kLn2[0], logOfMantissa));
}

Pair expansion::extendedLogOfF64(Number x) {
  auto [mantissa, exponent] = split(x);
  Pair s = atanhArgument(mantissa), square = (s * s).normalized();
  Pair tail =
      constant(x, kTwoThirds) + square.high * atanhSeries(square.high, 5, 25);
  Pair cubic = s * square * tail;
  Pair result = addExponent(s.scaled(2) + cubic, exponent).normalized();
  return {withSpecialCases(x, result.high), result.low};
}

/// log(x), given the parts of its high half or of twice that.
static Number logOfPair(Pair x, Parts parts) {
  Pair result = accurateLog(parts);
  return withSpecialCases(x.high, result.high + (result.low + x.low / x.high));
}

static Number logOfPair(Pair x) { return logOfPair(x, splitNormal(x.high)); }

Number expansion::log1p(Number x) {
  return copySign(logOfPair(exactSum(x.like(1), x)), x);
}

/// log(x + sqrt(x^2 + addend)), for a positive x and an addend of 1 or -1.
static Number logOfSumWithRoot(Number x, int addend) {
  Pair sum = sqrt((exactProduct(x, x) + x.like(addend)).normalized()) + x;
  // Long before the square overflows, the sum is 2 x, which may overflow too.
  Number isLarge = x > 0x1p30;
  sum = select(isLarge, asPair(x), sum);
  auto [mantissa, exponent] = splitNormal(sum.high);
  return logOfPair(sum, {mantissa, select(isLarge, exponent + 1, exponent)});
}

Number expansion::asinh(Number x) {
  return keepIfTiny(x, copySign(logOfSumWithRoot(abs(x), 1), x));
}

Number expansion::acosh(Number x) {
  Number result = logOfSumWithRoot(x, -1);
  return select(x < 1, NAN, result);
}

Number expansion::atanh(Number x) {
  Number size = abs(x), one = x.like(1);
  Pair above = orderedSum(one, size), below = orderedSum(one, -size);
  return keepIfTiny(x, copySign(logOfPair(above / below) * 0.5, x));
}
