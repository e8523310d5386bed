#include "Number.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace tile;
using namespace tile::expansion;

Number Number::like(const Operand &operand) const {
  if (const auto *number = std::get_if<Number>(&operand))
    return *number;
  const auto *whole = std::get_if<int64_t>(&operand);
  if (isa<FloatType>(type()))
    return with(builder->real(type(), whole ? static_cast<double>(*whole)
                                            : std::get<double>(operand)));
  return with(builder->integer(type(), std::get<int64_t>(operand)));
}

Number Number::toFloat(Type to) const {
  if (type() == to)
    return *this;
  if (!isa<FloatType>(type()))
    return with(builder->make<arith::SIToFPOp>(to, value));
  if (type().getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth())
    return with(builder->make<arith::ExtFOp>(to, value));
  return with(builder->make<arith::TruncFOp>(to, value));
}

Number Number::toInteger(Type to) const {
  if (type() == to)
    return *this;
  if (type().isIndex() || to.isIndex())
    return with(builder->make<arith::IndexCastOp>(to, value));
  if (type().getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth())
    return with(builder->make<arith::ExtSIOp>(to, value));
  return with(builder->make<arith::TruncIOp>(to, value));
}

Number Number::bits() const {
  return with(
      builder->fold<arith::BitcastOp>(builder->getIntegerType(width()), value));
}

Number Number::asFloat() const {
  return with(builder->make<arith::BitcastOp>(
      width() == 64 ? builder->getF64Type() : builder->getF32Type(), value));
}

/// Calls `build` on the builder and two operands, of which one may be a
/// literal.
template <typename Build>
static Number apply(const Operand &a, const Operand &b, Build build) {
  auto typed = std::get<Number>(std::holds_alternative<Number>(a) ? a : b);
  return typed.with(std::invoke(build, *typed.builder, typed.like(a).value,
                                typed.like(b).value));
}

template <typename Op>
static Value binary(ScalarBuilder &builder, Value a, Value b) {
  return builder.make<Op>(a, b);
}

Number expansion::operator+(Operand a, Operand b) {
  return apply(a, b, &ScalarBuilder::add);
}

Number expansion::operator-(Operand a, Operand b) {
  return apply(a, b, &ScalarBuilder::sub);
}

Number expansion::operator*(Operand a, Operand b) {
  return apply(a, b, &ScalarBuilder::mul);
}

Number expansion::operator/(Operand a, Operand b) {
  return apply(a, b, binary<arith::DivFOp>);
}

Number expansion::operator-(Number x) {
  return x.with(x.builder->make<arith::NegFOp>(x.value));
}

Number expansion::operator&(Operand a, Operand b) {
  return apply(a, b, &ScalarBuilder::both);
}

Number expansion::operator|(Operand a, Operand b) {
  return apply(a, b, &ScalarBuilder::either);
}

Number expansion::operator^(Operand a, Operand b) {
  return apply(a, b, binary<arith::XOrIOp>);
}

Number expansion::operator<<(Number x, int count) {
  return apply(x, count, binary<arith::ShLIOp>);
}

Number expansion::operator>>(Number x, int count) {
  return apply(x, count, binary<arith::ShRSIOp>);
}

Number expansion::shiftInZeros(Number x, int count) {
  return apply(x, count, binary<arith::ShRUIOp>);
}

Number expansion::operator<(Operand a, Operand b) {
  return apply(a, b, &ScalarBuilder::less);
}

Number expansion::operator>(Operand a, Operand b) { return b < a; }

Number expansion::operator>=(Operand a, Operand b) {
  return apply(b, a, &ScalarBuilder::lessEqual);
}

Number expansion::operator==(Operand a, Operand b) {
  return apply(a, b, &ScalarBuilder::equal);
}

Number expansion::operator!=(Operand a, Operand b) { return !(a == b); }

Number expansion::operator!(Number condition) {
  return condition.with(condition.builder->negate(condition.value));
}

Number expansion::select(Number condition, Operand a, Operand b) {
  return apply(a, b, [&](ScalarBuilder &builder, Value chosen, Value other) {
    return builder.select(condition.value, chosen, other);
  });
}

Number expansion::fma(Number a, Operand b, Operand c) {
  return a.with(
      a.builder->make<math::FmaOp>(a.value, a.like(b).value, a.like(c).value));
}

Number expansion::abs(Number x) {
  return x.with(x.builder->make<math::AbsFOp>(x.value));
}

Number expansion::sqrt(Number x) {
  return x.with(x.builder->make<math::SqrtOp>(x.value));
}

Number expansion::copySign(Number size, Number sign) {
  return apply(size, sign, binary<math::CopySignOp>);
}

Number expansion::atMost(Number x, double limit) {
  return select(x > limit, limit, x);
}

Number expansion::atLeast(Number x, double limit) {
  return select(x < limit, limit, x);
}

Number expansion::polynomial(Number x, ArrayRef<double> coefficients) {
  Number sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = fma(sum, x, coefficient);
  return sum;
}

Number expansion::keepIfTiny(Number x, Number result) {
  return select(abs(x) < (x.isF64() ? 0x1p-27 : 0x1p-12), x, result);
}

/// Adding a number whose last place is 1 rounds to an integer, and leaves that
/// in the low bits.
static Number anchorFor(Number x) {
  return x.like(std::ldexp(1.5, x.fractionBits()));
}

static Whole removeAnchor(Number sum, Number anchor) {
  return {sum - anchor, sum.bits() - anchor.bits()};
}

Whole expansion::nearestWhole(Number x) {
  Number anchor = anchorFor(x);
  return removeAnchor(x + anchor, anchor);
}

Whole expansion::nearestWhole(Number x, Operand factor) {
  Number anchor = anchorFor(x);
  return removeAnchor(fma(x, factor, anchor), anchor);
}

Number expansion::powerOfTwo(Number k) {
  return (k.width() == 64 ? (k + 1023) << 52 : (k + 127) << 23).asFloat();
}

Number expansion::scale(Number x, Number k) {
  Number half = k >> 1;
  Number partial = x * powerOfTwo(half);
  return partial * powerOfTwo(k - half);
}

Parts expansion::splitNormal(Number x) {
  Number bits = x.bits();
  Number exponent =
      (bits - x.like(llvm::numbers::inv_sqrt2).bits()) >> x.fractionBits();
  return {(bits - (exponent << x.fractionBits())).asFloat(), exponent};
}

Parts expansion::split(Number x) {
  Number isSubnormal = x < std::ldexp(1, 1 - x.exponentBias());
  auto [mantissa, exponent] =
      splitNormal(select(isSubnormal, x * std::ldexp(1, x.fractionBits()), x));
  return {mantissa, select(isSubnormal, exponent - x.fractionBits(), exponent)};
}
