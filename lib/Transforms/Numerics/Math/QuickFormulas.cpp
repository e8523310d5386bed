// Shorter formulas for f32, within 3 ulp. Their constants are all factors or
// plain addends: on RVV, one that an FMA adds must first fill a whole vector.

#include "Coefficients.h"
#include "Families.h"

#include <cmath>

using namespace tile;
using namespace tile::expansion;

/// Horner's rule in `square`, two coefficients at a time.
static Number polynomialInPairs(Number x, Number square,
                                ArrayRef<double> coefficients) {
  double last = coefficients.consume_back();
  Number sum = (coefficients.size() % 2 == 0 ? square : x) * last;
  while (true) {
    if (coefficients.size() % 2 == 0)
      sum = fma(x, coefficients.consume_back(), sum);
    sum = sum + coefficients.consume_back();
    if (coefficients.empty())
      return sum;
    sum = sum * square;
  }
}

/// n (exp(r / n) - 1), for an r within n ln(2) / 2 of zero. `n` is a power of
/// two.
static Number excessOf(Number r, double n = 1) {
  std::array tail = kExpTailF32;
  for (auto [power, coefficient] : llvm::enumerate(tail))
    coefficient /= std::pow(n, power + 1);
  Number square = r * r;
  return fma(polynomialInPairs(r, square, tail), square, r);
}

/// Adding this rounds to an integer, and leaves that plus `bias` in the low
/// bits.
static double anchorWith(int bias) { return 0x1.8p23 + bias; }

/// exp(x) - 1, for an x from -20 to 0.
static Number expMinusOne(Number x) {
  double anchor = anchorWith(x.exponentBias());
  Number anchored = x * kLog2E[0] + anchor;
  Number power = (anchored.bits() << 23).asFloat();
  Number excess = excessOf(fma(anchored - anchor, -kLn2[0], x));
  return fma(excess, power, power - 1);
}

/// The square of exp(x / 2), whose power of two is never out of range.
Number expansion::quickExp(Number x) {
  // Here that power is a zero. An underflow takes x86 a hundred cycles, and a
  // masked softmax is full of them.
  x = atLeast(x, -174);
  // Past the highest k, r grows and the result overflows all the same.
  double anchor = anchorWith(x.exponentBias() - 1);
  Number anchored = x * (kLog2E[0] / 2) + anchor;
  anchored = x.with(x.builder->make<arith::MinNumFOp>(
      anchored.value, x.like(anchor + 65).value));
  Number k = anchored - anchor;
  Pair step = constant(x, {-2 * kLn2[0], -2 * kLn2[1]});
  Number root = (excessOf(fma(k, step.low, fma(k, step.high, x)), 2) + 2) *
                (anchored.bits() << 23).asFloat();
  return root * root;
}

// RVV bounds a negative result of arithmetic in one instruction, so these two
// work on minus the size.

Number expansion::quickErf(Number x) {
  Number negative = atLeast(0 - abs(x), -4);
  return copySign(
      expMinusOne(
          fma(polynomialInPairs(negative, negative * negative, kErfExponentF32),
              negative, negative)),
      x);
}

Number expansion::quickTanh(Number x) {
  Number lack = expMinusOne(atLeast(abs(x) * -2, -20));
  // A vector division takes as long as fifty FMAs. One correction squares the
  // rough reciprocal's error.
  Number reciprocal = polynomialInPairs(lack, lack * lack, kReciprocalF32);
  Number rough = lack * reciprocal;
  Number remainder = fma(rough, -2 - lack, lack);
  return copySign(fma(remainder, reciprocal, rough), x);
}
