// No branches, tables or float-to-integer conversions: every op here is one
// vector instruction, and IEEE 754 fixes its result.

#include "MathFunctions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Scalars.h"
#include "llvm/ADT/StringSwitch.h"

#include <array>
#include <cmath>

using namespace tile;

// Printed by tools/fit-erf.py, with the constant terms first.
static constexpr std::array kErfNearF32{
    0.12837916612625122,   -0.3761262893676758,  0.11283618211746216,
    -0.026855124160647392, 0.005190725903958082, -0.000803065428044647,
    7.919901690911502e-05};
static constexpr std::array kErfFarF32{
    -1.8496055603027344,   -2.638965368270874,   -0.843130350112915,
    -0.04146171733736992,  0.009833959862589836, -0.001788819208741188,
    0.00017669967201072723};
static constexpr std::array kErfNearF64{
    0.1283791670955126,      -0.37612638903183876,    0.11283791670958783,
    -0.026866170645631897,   0.00522397762924565,     -0.0008548327199358272,
    0.00012055338161400656,  -1.4925748180206354e-05, 1.6463247307130268e-06,
    -1.6372371891698225e-07, 1.4798357234369911e-08,  -1.1876555591839105e-09,
    6.762801638832501e-11};
static constexpr std::array kErfFarF64{
    -1.8496055099332482,     -2.638967514234781,      -0.8431072563592646,
    -0.04156109802694058,    0.010033825191798334,    -0.001977901267500007,
    0.00023731656731880178,  2.6296112038726018e-05,  -2.719876824820636e-05,
    9.671310795348565e-06,   -2.1320383690842724e-06, 2.0497697575646158e-07,
    5.788551050840831e-08,   -3.333190060018436e-08,  8.500724807930974e-09,
    -1.3156454027335417e-09, 1.1894621842058206e-10,  -4.84682515465115e-12};

namespace {

struct Format {
  int fractionBits, exponentBias;
  /// ln 2, rounded, and what the rounding lost.
  double ln2High, ln2Low;
  /// How many terms of each Taylor series reach the format's precision.
  int expTerms, logTerms;
  /// Past these arguments, the rounded result no longer changes.
  double expLeast, expMost, tanhMost, erfMost;
  ArrayRef<double> erfNear, erfFar;
};

constexpr Format kF32{23, 127, 0x1.62e43p-1, -0x1.05c61p-29, 6, 4, -104, 89,
                      10, 4,   kErfNearF32,  kErfFarF32};
constexpr Format kF64{52,
                      1023,
                      0x1.62e42fefa39efp-1,
                      0x1.abc9e3b39803fp-56,
                      12,
                      10,
                      -746,
                      710,
                      20,
                      6,
                      kErfNearF64,
                      kErfFarF64};

class MathBuilder : public ScalarBuilder {
public:
  MathBuilder(Operation *before, Type type)
      : ScalarBuilder(before), type(type), format(type.isF64() ? kF64 : kF32),
        word(getIntegerType(type.getIntOrFloatBitWidth())) {}

  Value exp(Value x);
  Value log(Value x);
  Value tanh(Value x);
  Value erf(Value x);
  Value rsqrt(Value x) { return divide(number(1), make<math::SqrtOp>(x)); }
  Value roundEven(Value x);
  Value floor(Value x);
  Value ceil(Value x);
  Value trunc(Value x);
  Value round(Value x);

private:
  Value number(double value) { return real(type, value); }
  Value whole(int64_t value) { return integer(word, value); }
  Value bitsOf(Value x) { return fold<arith::BitcastOp>(word, x); }
  Value fromBits(Value bits) { return make<arith::BitcastOp>(type, bits); }
  Value fma(Value a, Value b, Value c) { return make<math::FmaOp>(a, b, c); }
  Value divide(Value a, Value b) { return make<arith::DivFOp>(a, b); }
  /// A NaN passes through both of these.
  Value atMost(Value x, double limit) {
    return select(less(number(limit), x), number(limit), x);
  }
  Value atLeast(Value x, double limit) {
    return select(less(x, number(limit)), number(limit), x);
  }
  Value toExponent(Value k) {
    return make<arith::ShLIOp>(k, whole(format.fractionBits));
  }
  Value powerOfTwo(Value k) {
    return fromBits(toExponent(add(k, whole(format.exponentBias))));
  }
  Value polynomial(Value x, ArrayRef<double> coefficients);
  std::pair<Value, Value> splitExp(Value x);
  Value expMinusOne(Value x);

  Type type;
  const Format &format;
  Type word;
};

} // namespace

Value MathBuilder::polynomial(Value x, ArrayRef<double> coefficients) {
  Value sum = number(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = fma(sum, x, number(coefficient));
  return sum;
}

/// An integer k and a small p such that exp(x) = 2^k * (1 + p).
std::pair<Value, Value> MathBuilder::splitExp(Value x) {
  // Adding a number whose last place is 1 rounds to an integer, and leaves that
  // in the low bits.
  Value anchor = number(std::ldexp(1.5, format.fractionBits));
  Value anchored = fma(x, number(llvm::numbers::log2e), anchor);
  Value multiple = sub(anchored, anchor);
  Value r = fma(multiple, number(-format.ln2High), x);
  r = fma(multiple, number(-format.ln2Low), r);

  SmallVector<double> series;
  double factorial = 1;
  for (int n : llvm::seq(2, 2 + format.expTerms)) {
    factorial *= n;
    series.push_back(1 / factorial);
  }
  Value tail = polynomial(r, series);
  Value p = fma(mul(r, r), tail, r);
  Value bits = bitsOf(anchored);
  return {sub(bits, bitsOf(anchor)), p};
}

Value MathBuilder::exp(Value x) {
  auto [k, p] = splitExp(atMost(atLeast(x, format.expLeast), format.expMost));
  // 2^k itself may be out of range; its two halves never are.
  Value half = make<arith::ShRSIOp>(k, whole(1));
  Value scale = powerOfTwo(half);
  Value partial = fma(p, scale, scale);
  return mul(partial, powerOfTwo(sub(k, half)));
}

/// For an x whose exponential is a normal number.
Value MathBuilder::expMinusOne(Value x) {
  auto [k, p] = splitExp(x);
  Value scale = powerOfTwo(k);
  return fma(p, scale, sub(scale, number(1)));
}

Value MathBuilder::log(Value x) {
  // x = 2^k * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  Value isSubnormal = less(x, number(std::ldexp(1, 1 - format.exponentBias)));
  Value scaled = mul(x, number(std::ldexp(1, format.fractionBits)));
  Value bits = bitsOf(select(isSubnormal, scaled, x));
  Value excess = sub(bits, bitsOf(number(llvm::numbers::inv_sqrt2)));
  Value exponent = make<arith::ShRSIOp>(excess, whole(format.fractionBits));
  Value mantissa = fromBits(sub(bits, toExponent(exponent)));
  Value f = sub(mantissa, number(1));
  Value unscaled = sub(exponent, whole(format.fractionBits));
  Value k =
      make<arith::SIToFPOp>(type, select(isSubnormal, unscaled, exponent));

  // log(1 + f) = 2 atanh(s) = f - h + s * (h + 2/3 s^2 + 2/5 s^4 + ...), where
  // s = f / (2 + f) and h = f^2 / 2. The error of s reaches only a small term.
  Value s = divide(f, add(f, number(2)));
  Value square = mul(s, s);
  SmallVector<double> series;
  for (int n : llvm::seq(format.logTerms))
    series.push_back(2.0 / (2 * n + 3));
  Value h = mul(mul(f, number(0.5)), f);
  Value tail = fma(polynomial(square, series), square, h);
  tail = fma(s, tail, mul(k, number(format.ln2Low)));
  Value fraction = sub(f, sub(h, tail));
  Value result = fma(k, number(format.ln2High), fraction);

  Value zero = number(0);
  result = select(less(x, number(INFINITY)), result, x);
  Value invalid = number(NAN);
  result = select(less(x, zero), invalid, result);
  Value pole = number(-INFINITY);
  return select(equal(x, zero), pole, result);
}

Value MathBuilder::tanh(Value x) {
  Value size = atMost(make<math::AbsFOp>(x), format.tanhMost);
  Value t = expMinusOne(add(size, size));
  return make<math::CopySignOp>(divide(t, add(t, number(2))), x);
}

Value MathBuilder::erf(Value x) {
  Value size = atMost(make<math::AbsFOp>(x), format.erfMost);
  Value one = number(1);
  Value near = fma(polynomial(mul(size, size), format.erfNear), size, size);
  auto [k, p] = splitExp(polynomial(sub(size, one), format.erfFar));
  Value scale = powerOfTwo(k);
  Value far = sub(one, fma(p, scale, scale));
  return make<math::CopySignOp>(select(less(size, one), near, far), x);
}

Value MathBuilder::roundEven(Value x) {
  // From this size on, every number is an integer.
  Value anchor = number(std::ldexp(1, format.fractionBits));
  Value size = make<math::AbsFOp>(x);
  Value rounded = sub(add(size, anchor), anchor);
  return make<math::CopySignOp>(select(less(size, anchor), rounded, size), x);
}

Value MathBuilder::floor(Value x) {
  Value nearest = roundEven(x);
  Value below = sub(nearest, number(1));
  return select(less(x, nearest), below, nearest);
}

Value MathBuilder::ceil(Value x) {
  return make<arith::NegFOp>(floor(make<arith::NegFOp>(x)));
}

Value MathBuilder::trunc(Value x) {
  return make<math::CopySignOp>(floor(make<math::AbsFOp>(x)), x);
}

Value MathBuilder::round(Value x) {
  Value size = make<math::AbsFOp>(x);
  Value below = floor(size);
  Value above = add(below, number(1));
  Value fraction = sub(size, below);
  return make<math::CopySignOp>(
      select(less(fraction, number(0.5)), below, above), x);
}

void tile::expandMathFunction(Operation *op) {
  auto function = llvm::StringSwitch<Value (MathBuilder::*)(Value)>(
                      op->getName().getStringRef())
                      .Case("math.exp", &MathBuilder::exp)
                      .Case("math.log", &MathBuilder::log)
                      .Case("math.tanh", &MathBuilder::tanh)
                      .Case("math.erf", &MathBuilder::erf)
                      .Case("math.rsqrt", &MathBuilder::rsqrt)
                      .Case("math.roundeven", &MathBuilder::roundEven)
                      .Case("math.floor", &MathBuilder::floor)
                      .Case("math.ceil", &MathBuilder::ceil)
                      .Case("math.trunc", &MathBuilder::trunc)
                      .Case("math.round", &MathBuilder::round)
                      .Default(nullptr);
  if (!function)
    return;
  Value x = op->getOperand(0);
  Type type = x.getType();
  bool isNarrow = isNarrowFloat(type);
  if (!isNarrow && !type.isF32() && !type.isF64())
    return;
  Type wide = accumulatorType(type);
  MathBuilder b(op, wide);
  Value result = (b.*function)(isNarrow ? b.make<arith::ExtFOp>(wide, x) : x);
  if (isNarrow)
    result = b.make<arith::TruncFOp>(type, result);
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}
