// Powers and roots. A float's power is exp(y log |x|), with a logarithm precise
// enough for the largest product that matters; the sign and C's special cases
// come afterwards. A small constant integer exponent is multiplied out instead.

#include "Coefficients.h"
#include "Families.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace tile;
using namespace tile::expansion;

/// Every type but i1 holds the integers up to this size.
static constexpr int kMaxSmallExponent = 64;

/// The value of a constant that is a small integer, through any casts.
static std::optional<int> smallConstant(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::SIToFPOp, arith::ExtFOp, arith::TruncFOp,
                      arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(
          op) &&
      !value.getType().isInteger(1))
    return smallConstant(op->getOperand(0));
  double number = NAN;
  if (APInt whole; matchPattern(value, m_ConstantInt(&whole)))
    number = whole.signedRoundToDouble();
  else if (APFloat real(0.0); matchPattern(value, m_ConstantFloat(&real)))
    number = real.convertToDouble();
  if (std::abs(number) <= kMaxSmallExponent && number == std::trunc(number))
    return static_cast<int>(number);
  return std::nullopt;
}

/// x^n for an n that is not negative.
static Number multiplyOut(Number x, int n) {
  if (n <= 1)
    return n == 0 ? x.like(1) : x;
  Number root = multiplyOut(x, n / 2), square = root * root;
  return n % 2 == 0 ? square : square * x;
}

/// x^y as products, if `y` is a constant for which they stay within 3 ulp.
static std::optional<Number> asProducts(Number x, Number y) {
  std::optional<int> n = smallConstant(y.value);
  if (!n)
    return std::nullopt;
  // Dividing first keeps a product from overflowing on the way to a subnormal.
  auto power = [&](Number base) {
    return multiplyOut(*n < 0 ? 1 / base : base, std::abs(*n));
  };
  if (-2 <= *n && *n <= 4)
    return power(x);
  if (x.isF64())
    return std::nullopt;
  return power(x.toF64()).toFloat(x.type());
}

/// size^y for an f32 size that is not negative, and an f64 y.
static Number powerOfF32(Number size, Number y) {
  Number product = y * extendedLogOfF32(size);
  return expInRange(atMost(atLeast(product, -110), 110), size.type())
      .toFloat(size.type());
}

/// exp(x) for an f64 pair of any size.
static Number expOfProduct(Pair x) {
  constexpr double limit = 750;
  auto [mantissa, k] = accurateExp({atMost(atLeast(x.high, -limit), limit),
                                    select(abs(x.high) < limit, x.low, 0)});
  return scale(mantissa.high, k);
}

/// Where the logarithm or the exponent is zero, the other does not matter.
static Number withSign(Number power, Number x, Number isZeroth, Number isOdd) {
  power = select(isZeroth | (abs(x) == 1), 1, power);
  return select(isOdd, copySign(power, x), power);
}

Number expansion::powf(Number x, Number y) {
  if (std::optional<Number> products = asProducts(x, y))
    return *products;
  Number size = abs(x);
  Number power = x.isF64() ? expOfProduct(extendedLogOfF64(size) * y)
                           : powerOfF32(size, y.toF64());
  Number isWhole = roundEven(y) == y, half = y * 0.5;
  Number isOdd = isWhole & (roundEven(half) != half);
  power = withSign(power, x, y == 0, isOdd);
  Number isNegative = x < 0, isFinite = size < INFINITY;
  return select(isNegative & isFinite & !isWhole, NAN, power);
}

/// An integer, which may have more bits than one f64 does.
static Pair toF64Pair(Number n) {
  if (n.width() < 64)
    return asPair(n.toF64());
  Number low = n & 0x7FF, high = (n - low).toF64();
  return orderedSum(high, low.toF64());
}

Number expansion::fpowi(Number x, Number n) {
  if (std::optional<Number> products = asProducts(x, n))
    return *products;
  if (n.width() < 32)
    n = n.toInteger(n.builder->getI32Type());
  Number size = abs(x);
  Pair y = toF64Pair(n);
  Number power = x.isF64() ? expOfProduct(extendedLogOfF64(size) * y)
                           : powerOfF32(size, y.high);
  Number isOdd = (n & 1) == 1;
  return withSign(power, x, n == 0, isOdd);
}

Number expansion::ipowi(Number x, Number n) {
  // One bit holds 0 and -1, and only 0^-1 is even.
  if (x.width() == 1)
    return x | !n;
  Number power = x.like(1);
  if (std::optional<int> known = smallConstant(n.value)) {
    power = multiplyOut(x, std::abs(*known));
  } else {
    Number square = x;
    for (int bit : llvm::seq(x.width() - 1)) {
      Number isClear = (n & (int64_t{1} << bit)) == 0;
      power = select(isClear, power, power * square);
      square = square * square;
    }
  }
  // Of 1 and -1, any power with the same parity is right. The other negative
  // powers are fractions, or have no value.
  Number isOne = x == 1, isUnit = isOne | (x == -1);
  Number isKept = isUnit | (n >= 0);
  return select(isKept, power, 0);
}

Number expansion::rsqrt(Number x) { return 1 / sqrt(x); }

Number expansion::cbrt(Number x) {
  // size = 8^k * cube, with a cube between 0.35 and 2.83.
  Number size = abs(x);
  auto [mantissa, exponent] = split(size);
  Number k = nearestWhole(exponent.toFloat(x.type()), 1.0 / 3).integer;
  Number cube = mantissa * powerOfTwo(exponent - k * 3);
  // Each of Newton's steps doubles the correct bits, from 9.
  Number root = polynomial(cube, kCbrtGuess);
  for (int steps = x.isF64() ? 3 : 2; steps != 0; --steps) {
    Pair square = exactProduct(root, root);
    Number excess = fma(square.high, root, -cube);
    // In the last, what the square lost decides the rounding.
    if (steps == 1)
      excess = fma(square.low, root, excess);
    root = root - excess / (square.high * 3);
  }
  root = copySign(root * powerOfTwo(k), x);
  Number isFinite = size < INFINITY;
  return select(isFinite & (size > 0), root, x);
}
