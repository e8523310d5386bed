// Exponentials and hyperbolic functions. With k the integer nearest to
// x / ln 2, exp(x) = 2^k exp(r), where r = x - k ln 2 is small enough for a
// Taylor series. A function that subtracts from exp(r) holds it as a pair.

#include "Coefficients.h"
#include "Families.h"

using namespace tile;
using namespace tile::expansion;

namespace {

/// 2^exponent * (1 + excess).
struct SplitExp {
  Number excess, exponent;
};

} // namespace

/// (exp(r) - 1 - r) / r^2, to the precision of `type`.
static Number taylorTail(Number r, Type type) {
  SmallVector<double> series;
  double factorial = 1;
  for (int n : llvm::seq_inclusive(2, type.isF64() ? 13 : 7)) {
    factorial *= n;
    series.push_back(1 / factorial);
  }
  return polynomial(r, series);
}

static SplitExp splitExp(Number x, Type precision) {
  Whole k = nearestWhole(x, kLog2E[0]);
  Pair minusLn2 = constant(x, {-kLn2[0], -kLn2[1]});
  Number r = fma(k.real, minusLn2.low, fma(k.real, minusLn2.high, x));
  Number tail = taylorTail(r, precision);
  return {fma(r * r, tail, r), k.integer};
}

/// Past these arguments, the rounded exponential no longer changes.
static double leastArgument(Number x) { return x.isF64() ? -746 : -104; }
static double greatestArgument(Number x) { return x.isF64() ? 710 : 89; }

Number expansion::exp(Number x) {
  // Here both halves of 2^k are zeros. An underflow would be as right, but
  // takes x86 a hundred cycles, and a masked softmax is full of them.
  double vanishing = x.isF64() ? -1418 : -176;
  auto [excess, k] = splitExp(
      atMost(select(x < leastArgument(x), vanishing, x), greatestArgument(x)),
      x.type());
  // 2^k itself may be out of range; its two halves never are.
  Number half = k >> 1;
  Number power = powerOfTwo(half);
  Number partial = fma(excess, power, power);
  return partial * powerOfTwo(k - half);
}

Number expansion::expInRange(Number x, Type type) {
  auto [excess, k] = splitExp(x, type);
  Number power = powerOfTwo(k);
  return fma(excess, power, power);
}

Number expansion::tanh(Number x) {
  Number size = atMost(abs(x), x.isF64() ? 20 : 10);
  auto [excess, k] = splitExp(size + size, x.type());
  Number power = powerOfTwo(k);
  Number expMinusOne = fma(excess, power, power - 1);
  return copySign(expMinusOne / (expMinusOne + 2), x);
}

static Pair expOfReduced(Pair r) {
  Pair linear = orderedSum(r.high.like(1), r.high);
  Number lost = fma(r.low, linear.high, linear.low);
  Number tail = taylorTail(r.high, r.high.type());
  return orderedSum(linear.high, fma(r.high * r.high, tail, lost));
}

ScaledPair expansion::accurateExp(Pair x) {
  Whole k = nearestWhole(x.high, kLog2E[0]);
  Pair minusLn2 = constant(x.high, {-kLn2[0], -kLn2[1]});
  Number exact = fma(k.real, minusLn2.high, x.high);
  return {expOfReduced(exactSum(exact, fma(k.real, minusLn2.low, x.low))),
          k.integer};
}

Number expansion::exp2(Number x) {
  double limit = x.exponentBias() + x.fractionBits() + 1;
  x = atMost(atLeast(x, -limit), limit);
  Whole k = nearestWhole(x);
  return scale(expOfReduced(constant(x, kLn2) * (x - k.real)).high, k.integer);
}

/// 2^-k, or a normal number that is as negligible beside 1.
static Number inversePowerOfTwo(Number k) {
  return powerOfTwo(select(k > 100, -100, 0 - k));
}

Number expansion::expm1(Number x) {
  // Below -40, the result rounds to -1.
  auto [mantissa, k] =
      accurateExp(asPair(atMost(atLeast(x, -40), greatestArgument(x))));
  Number difference = (mantissa + -inversePowerOfTwo(k)).rounded();
  return copySign(scale(difference, k), x);
}

/// (exp(|x|) + sign * exp(-|x|)) / 2, which is finite for longer than exp is.
static Number halfSum(Number x, int sign) {
  auto [rising, k] =
      accurateExp(asPair(atMost(abs(x), greatestArgument(x) + 1)));
  Pair falling = asPair(inversePowerOfTwo(k + k) * sign) / rising;
  Number sum = (rising + falling).rounded();
  return scale(sum, k - 1);
}

Number expansion::sinh(Number x) {
  return keepIfTiny(x, copySign(halfSum(x, -1), x));
}

Number expansion::cosh(Number x) { return halfSum(x, 1); }
