// Inverse trigonometric functions. Symmetry turns each into a multiple of
// pi / 2, plus or minus a small angle that an odd polynomial gives.

#include "Coefficients.h"
#include "Families.h"

using namespace tile;
using namespace tile::expansion;

/// quarters * pi / 2 + factor * (t + t^3 P(t^2)), where `square` is t^2 and the
/// factor is a signed power of two.
static Number angle(Number quarters, Number factor, Number t, Number square,
                    ArrayRef<double> coefficients) {
  Pair halfPi = constant(t, kHalfPi);
  Number linear = factor * t, series = polynomial(square, coefficients);
  Number cube = linear * square;
  Number small = fma(cube, series, quarters * halfPi.low);
  return fma(quarters, halfPi.high, linear) + small;
}

/// From 1/2 on, asin(size) = pi / 2 - 2 asin(sqrt((1 - size) / 2)).
static Number arcsineAngle(Number quarters, Number factor, Number size,
                           Number isOuter) {
  Number outer = fma(size, -0.5, 0.5);
  Number square = select(isOuter, outer, size * size);
  return angle(quarters, factor, select(isOuter, sqrt(outer), size), square,
               size.pick(kAsinF32, kAsinF64));
}

Number expansion::asin(Number x) {
  Number size = abs(x), isOuter = size > 0.5;
  Number quarters = select(isOuter, 1, x.like(0));
  Number factor = select(isOuter, -2, x.like(1));
  return copySign(arcsineAngle(quarters, factor, size, isOuter), x);
}

Number expansion::acos(Number x) {
  Number size = abs(x), isOuter = size > 0.5, sign = copySign(x.like(1), x);
  Number quarters = select(isOuter, 1 - sign, 1);
  Number factor = sign * select(isOuter, 2, x.like(-1));
  return arcsineAngle(quarters, factor, size, isOuter);
}

Number expansion::atan2(Number y, Number x) {
  Number rise = abs(y), run = abs(x), isSteep = rise > run;
  Number shorter = select(isSteep, run, rise);
  Number t = shorter / select(isSteep, rise, run);
  Number quarters = select(isSteep, 1, x.like(0));
  // Two zeros or two infinities have no quotient, and a diagonal needs none.
  Number isTie = rise == run;
  t = select(isTie, 0, t);
  quarters = select(isTie & (rise > 0), 0.5, quarters);
  // On the left, the angle is pi less that on the right.
  Number side = copySign(x.like(1), x);
  quarters = fma(quarters, side, 1 - side);
  Number factor = select(isSteep, -side, side);
  return copySign(angle(quarters, factor, t, t * t, x.pick(kAtanF32, kAtanF64)),
                  y);
}

Number expansion::atan(Number x) { return atan2(x, x.like(1)); }
