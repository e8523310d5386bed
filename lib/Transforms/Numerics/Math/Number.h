// Formulas that build IR: each operator and function on a Number appends the
// scalar op that it stands for. There are no branches, tables in memory or
// float-to-integer conversions, so every op is a vector instruction or two, and
// IEEE 754 fixes its result.

#ifndef TILE_LIB_TRANSFORMS_NUMERICS_MATH_NUMBER_H
#define TILE_LIB_TRANSFORMS_NUMERICS_MATH_NUMBER_H

#include "tile/Transforms/Scalars.h"

#include <variant>

namespace tile::expansion {

class Operand;

/// An f32, an f64, a signed integer or a condition.
class Number {
public:
  Number(ScalarBuilder &builder, Value value)
      : builder(&builder), value(value) {}

  Type type() const { return value.getType(); }
  int width() const { return type().getIntOrFloatBitWidth(); }
  bool isF64() const { return type().isF64(); }
  int fractionBits() const { return isF64() ? 52 : 23; }
  int exponentBias() const { return isF64() ? 1023 : 127; }
  /// The one of two tables that is for this float's format.
  ArrayRef<double> pick(ArrayRef<double> f32, ArrayRef<double> f64) const {
    return isF64() ? f64 : f32;
  }

  /// A literal becomes a constant of this number's type.
  Number like(const Operand &operand) const;
  Number with(Value other) const { return {*builder, other}; }
  /// The same value in a float type, rounded if need be.
  Number toFloat(Type to) const;
  Number toF64() const { return toFloat(builder->getF64Type()); }
  /// This integer, extended by its sign or truncated.
  Number toInteger(Type to) const;
  Number bits() const;
  /// The float whose bits this i32 or i64 holds.
  Number asFloat() const;

  ScalarBuilder *builder;
  Value value;
};

/// A Number, or a literal that takes the type of the Number beside it.
class Operand : public std::variant<Number, double, int64_t> {
public:
  using variant::variant;
};

Number operator+(Operand a, Operand b);
Number operator-(Operand a, Operand b);
Number operator*(Operand a, Operand b);
/// For floats only.
Number operator/(Operand a, Operand b);
Number operator-(Number x);

Number operator&(Operand a, Operand b);
Number operator|(Operand a, Operand b);
Number operator^(Operand a, Operand b);
Number operator<<(Number x, int count);
/// Shifts in copies of the sign.
Number operator>>(Number x, int count);
Number shiftInZeros(Number x, int count);

// A NaN makes each of these false, but for `!=`.
Number operator<(Operand a, Operand b);
Number operator>(Operand a, Operand b);
Number operator>=(Operand a, Operand b);
Number operator==(Operand a, Operand b);
Number operator!=(Operand a, Operand b);
Number operator!(Number condition);

Number select(Number condition, Operand a, Operand b);
Number fma(Number a, Operand b, Operand c);
Number abs(Number x);
Number sqrt(Number x);
Number copySign(Number size, Number sign);

// A NaN passes through these.
Number atMost(Number x, double limit);
Number atLeast(Number x, double limit);

Number polynomial(Number x, ArrayRef<double> coefficients);

/// The result of an odd function with slope 1: `x` itself where the cubic term
/// is lost in rounding, which keeps subnormals and the sign of zero.
Number keepIfTiny(Number x, Number result);

/// An integer, as a float and as an integer of that width.
struct Whole {
  Number real, integer;
};

/// The integer nearest to `x`, or to `x * factor`, which must be under
/// 2^(fractionBits - 1) in size.
Whole nearestWhole(Number x);
Whole nearestWhole(Number x, Operand factor);

/// The float as wide as the integer `k`, which is a normal number's exponent.
Number powerOfTwo(Number k);
/// x * 2^k for an x near 1. `k` may be nearly twice a normal number's exponent.
Number scale(Number x, Number k);

/// mantissa * 2^exponent, with a mantissa between sqrt(1/2) and sqrt(2).
struct Parts {
  Number mantissa, exponent;
};

/// For a positive normal number.
Parts splitNormal(Number x);
/// For a positive finite number.
Parts split(Number x);

} // namespace tile::expansion

#endif // TILE_LIB_TRANSFORMS_NUMERICS_MATH_NUMBER_H
