// Each function's formula, by the file that has it. Floats are f32 or f64.

#ifndef TILE_LIB_TRANSFORMS_NUMERICS_MATH_FAMILIES_H
#define TILE_LIB_TRANSFORMS_NUMERICS_MATH_FAMILIES_H

#include "Pair.h"

namespace tile::expansion {

// Exponentials.cpp

Number exp(Number x);
Number exp2(Number x);
Number expm1(Number x);
Number sinh(Number x);
Number cosh(Number x);
Number tanh(Number x);

/// exp(x) to the precision of `type`, where that is a normal number of x's
/// type.
Number expInRange(Number x, Type type);

/// mantissa * 2^exponent, which may be outside the format's range.
struct ScaledPair {
  Pair mantissa;
  Number exponent;
};

/// exp(x) within an eighth of a last place, for an exponent that `scale` takes.
ScaledPair accurateExp(Pair x);

// Logarithms.cpp

Number log(Number x);
Number log2(Number x);
Number log10(Number x);
Number log1p(Number x);
Number asinh(Number x);
Number acosh(Number x);
Number atanh(Number x);

/// log(x) with a dozen more bits than x has, which a power's exponent uses up.
/// An f32 gives one f64, and an f64 a pair.
Number extendedLogOfF32(Number x);
Pair extendedLogOfF64(Number x);

// Trigonometry.cpp

struct SinCos {
  Number sin, cos;
};

SinCos sincos(Number x);
Number sin(Number x);
Number cos(Number x);
Number tan(Number x);

// InverseTrigonometry.cpp

Number asin(Number x);
Number acos(Number x);
Number atan(Number x);
Number atan2(Number y, Number x);

// Powers.cpp

Number powf(Number x, Number y);
Number fpowi(Number x, Number n);
Number ipowi(Number x, Number n);
Number rsqrt(Number x);
Number cbrt(Number x);

// ErrorFunctions.cpp

Number erf(Number x);
Number erfc(Number x);

// QuickFormulas.cpp

Number quickExp(Number x);
Number quickErf(Number x);
Number quickTanh(Number x);

// Roundings.cpp

Number roundEven(Number x);
Number floor(Number x);
Number ceil(Number x);
Number trunc(Number x);
Number round(Number x);

// BitCounts.cpp

Number ctpop(Number x);
Number ctlz(Number x);
Number cttz(Number x);

} // namespace tile::expansion

#endif // TILE_LIB_TRANSFORMS_NUMERICS_MATH_FAMILIES_H
