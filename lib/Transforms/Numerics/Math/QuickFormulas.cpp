// Shorter formulas for f32, within 3 ulp. Their constants are all factors or
// plain addends: on RVV, one that an FMA adds must first fill a whole vector.

#include "Coefficients.h"
#include "Families.h"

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

/// exp(r) - 1, for an r within ln(2) / 2 of zero.
static Number excessOf(Number r) {
  Number square = r * r;
  return fma(polynomialInPairs(r, square, kExpTailF32), square, r);
}

/// Adding this rounds to an integer, and leaves that plus `bias` in the low
/// bits.
static double anchorWith(int bias) { return 0x1.8p23 + bias; }

Number expansion::quickExp(Number x) {
  // As in `exp`, both halves of 2^k are zeros here.
  x = select(x < -104, -176, x);
  // Past the highest k, r grows and the result overflows all the same.
  double anchor = anchorWith(2 * x.exponentBias());
  Number anchored = x * kLog2E[0] + anchor;
  anchored = x.with(x.builder->make<arith::MinNumFOp>(
      anchored.value, x.like(anchor + 129).value));
  Number k = anchored - anchor;
  Pair minusLn2 = constant(x, {-kLn2[0], -kLn2[1]});
  Number excess = excessOf(fma(k, minusLn2.low, fma(k, minusLn2.high, x)));
  Number half = (anchored.bits() << 22) & int64_t{0x7F800000};
  Number rest = (anchored.bits() << 23) - half;
  return fma(excess, half.asFloat(), half.asFloat()) * rest.asFloat();
}

Number expansion::quickErf(Number x) {
  Number negative = atLeast(copySign(x, x.like(-1)), -4);
  Number exponent =
      fma(polynomialInPairs(negative, negative * negative, kErfExponentF32),
          negative, negative);
  double anchor = anchorWith(x.exponentBias());
  Number anchored = exponent * kLog2E[0] + anchor;
  Number power = (anchored.bits() << 23).asFloat();
  Number excess = excessOf(fma(anchored - anchor, -kLn2[0], exponent));
  return copySign(fma(excess, power, power - 1), x);
}
