// The error function and its complement. Coefficients.h says what each
// polynomial stands for.

#include "Coefficients.h"
#include "Families.h"

using namespace tile;
using namespace tile::expansion;

Number expansion::erf(Number x) {
  // Past this size, the rounded result is 1.
  Number size = atMost(abs(x), x.isF64() ? 6 : 4);
  Number near = fma(polynomial(size * size, x.pick(kErfNearF32, kErfNearF64)),
                    size, size);
  Number far =
      1 - expInRange(polynomial(size - 1, x.pick(kErfFarF32, kErfFarF64)),
                     x.type());
  return copySign(select(size < 1, near, far), x);
}

Number expansion::erfc(Number x) {
  // Past this size, the rounded result is 0 or 2.
  Number size = atMost(abs(x), x.isF64() ? 27.5 : 10.125), one = x.like(1);
  // The polynomial stands for a function that stays between 1 and 1.3, so the
  // error of its argument hardly shows. The steep factors are pairs.
  Number v = size / (size + 4);
  Pair level =
      orderedSum(one, v * polynomial(v - 0.5, x.pick(kErfcF32, kErfcF64)));
  Pair ratio = level / exactSum(one, size + size);
  auto [gaussian, k] = accurateExp(exactProduct(-size, size));
  Number tail = scale((gaussian * ratio).rounded(), k);
  Number isNegative = x < 0;
  return select(isNegative, 2 - tail, tail);
}
