// Arithmetic with about twice a float's precision, on the sum of two floats.

#ifndef TILE_LIB_TRANSFORMS_NUMERICS_MATH_PAIR_H
#define TILE_LIB_TRANSFORMS_NUMERICS_MATH_PAIR_H

#include "Number.h"

#include <array>

namespace tile::expansion {

/// In a result, `high` is what plain arithmetic on the high parts gives, even
/// if that is an infinity. `low` is the correction, and is then meaningless.
struct Pair {
  Number high, low;

  Number rounded() const { return high + low; }
  /// The same sum, with its rounded value as the high part.
  Pair normalized() const;
  /// Exact for a factor that is a power of two, or minus one.
  Pair scaled(Operand factor) const { return {high * factor, low * factor}; }
};

Pair asPair(Number x);
/// A constant of Coefficients.h, in the type of `like`.
Pair constant(Number like, std::array<double, 2> parts);
Pair select(Number condition, Pair a, Pair b);

Pair exactSum(Number a, Number b);
/// Cheaper, and exact if `a` is a multiple of the last place of `b`, as it is
/// if it is the larger.
Pair orderedSum(Number a, Number b);
Pair exactProduct(Number a, Number b);

Pair operator+(Pair a, Number b);
Pair operator+(Pair a, Pair b);
Pair operator*(Pair a, Number b);
Pair operator*(Pair a, Pair b);
Pair operator/(Pair a, Pair b);
Pair sqrt(Pair x);

} // namespace tile::expansion

#endif // TILE_LIB_TRANSFORMS_NUMERICS_MATH_PAIR_H
