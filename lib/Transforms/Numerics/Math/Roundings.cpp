// Rounding a float to an integer, exactly.

#include "Families.h"

#include <cmath>

using namespace tile;
using namespace tile::expansion;

Number expansion::roundEven(Number x) {
  // From this size on, every number is an integer.
  Number anchor = x.like(std::ldexp(1, x.fractionBits()));
  Number size = abs(x), rounded = size + anchor - anchor;
  return copySign(select(size < anchor, rounded, size), x);
}

Number expansion::floor(Number x) {
  Number nearest = roundEven(x), below = nearest - 1;
  return select(x < nearest, below, nearest);
}

Number expansion::ceil(Number x) { return -floor(-x); }

Number expansion::trunc(Number x) { return copySign(floor(abs(x)), x); }

Number expansion::round(Number x) {
  Number size = abs(x), below = floor(size), above = below + 1;
  return copySign(select(size - below < 0.5, below, above), x);
}
