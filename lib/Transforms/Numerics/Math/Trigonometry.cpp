// Sine, cosine and tangent, for arguments of any size.
//
// x is multiplied by 1 / pi, and only the product's fraction and its lowest
// whole bits matter. A large x is a multiple of a large power of two, so the
// leading bits of 1 / pi only add whole turns and can be left out. A chain of
// selects picks the bits that do matter, enough of them for the float that lies
// nearest to a multiple of pi / 2: about 2^-30 from it in f32, and 2^-61 in
// f64.

#include "Coefficients.h"
#include "Families.h"

#include <cmath>

using namespace tile;
using namespace tile::expansion;

/// For an f32, the two f64 parts of 1 / pi that matter. Their product with it
/// is under 2^49.
static Pair inversePiFor(Number x, Number wide) {
  Number size = abs(x);
  auto partsOf = [&](std::array<double, 3> row) {
    return constant(wide, {row[1], row[2]});
  };
  Pair parts = partsOf(kInversePiBySize.front());
  for (std::array<double, 3> row : llvm::drop_begin(kInversePiBySize))
    parts = select(size >= row[0], partsOf(row), parts);
  return parts;
}

/// The sine and cosine of an f32, as f64s that are a little more precise.
static SinCos wideSinCos(Number x) {
  Number wide = x.toF64();
  Pair inversePi = inversePiFor(x, wide);
  // (-1)^k sin(pi (x / pi + offset)), where the offset cancels the whole part.
  auto shiftedSine = [&](Number k, Number offset) {
    Number f = fma(wide, inversePi.low, fma(wide, inversePi.high, offset));
    Number bits = (f * polynomial(f * f, kSinOfHalfTurns)).bits();
    return (bits ^ (k << 63)).asFloat();
  };
  Whole k = nearestWhole(wide, inversePi.high);
  Number sine = shiftedSine(k.integer, -k.real);
  k = nearestWhole(fma(wide, inversePi.high, 0.5));
  return {sine, shiftedSine(k.integer, 0.5 - k.real)};
}

namespace {

/// quadrant * pi / 2 + rest, but for whole turns.
struct Angle {
  Number quadrant;
  Pair rest;
};

} // namespace

/// The five exact products whose sum is x * 2 / pi, but for a multiple of 4.
static SmallVector<Pair> multiplyByTwoOverPi(Number x) {
  constexpr int digitBits = 52;
  constexpr size_t kept = 5;
  SmallVector<Number> digits;
  for (double digit : kTwoOverPiDigits)
    digits.push_back(x.like(digit));
  // Skips 16, 8, 4, 2 and 1 digits, if x is still a multiple of 4 after the
  // division that makes up for them. That leaves x under 2^106.
  for (int skipped = 16; skipped != 0; skipped /= 2) {
    Number skips = abs(x) >= std::ldexp(1, 54 + digitBits * skipped);
    x = select(skips, x * std::ldexp(1, -digitBits * skipped), x);
    size_t needed = kept + skipped - 1;
    for (size_t i = 0; i < needed && i + skipped < digits.size(); ++i)
      digits[i] = select(skips, digits[i + skipped], digits[i]);
    digits.truncate(needed);
  }
  SmallVector<Pair> products;
  for (Number digit : digits) {
    x = x * std::ldexp(1, -digitBits);
    products.push_back(exactProduct(x, digit));
  }
  return products;
}

/// For an f64.
static Angle reduce(Number x) {
  SmallVector<Number> terms;
  for (Pair product : multiplyByTwoOverPi(x))
    terms.append({product.high, product.low});
  // Only three terms can exceed 4, and only five can affect the quadrant.
  for (Number &term : MutableArrayRef(terms).take_front(3))
    term = fma(roundEven(term * 0.25), -4, term);
  Whole quadrant =
      nearestWhole(terms[0] + terms[1] + terms[2] + terms[3] + terms[4]);

  // With the whole part taken off first, a partial sum is either exact or about
  // as large as the result, so no error is large beside a result that cancels.
  Pair fraction = orderedSum(terms[0] - quadrant.real, terms[1]);
  for (Number term : ArrayRef(terms).slice(2, 5)) {
    Pair sum = orderedSum(fraction.high, term);
    fraction = {sum.high, fraction.low + sum.low};
  }
  fraction.low = fraction.low + (terms[7] + terms[8]);
  return {quadrant.integer, (fraction * constant(x, kHalfPi)).normalized()};
}

static Pair sinOfReduced(Pair r) {
  Number square = r.high * r.high, series = polynomial(square, kSinF64);
  Number tail = fma(r.high, series, r.low * -0.5);
  return orderedSum(r.high, fma(square, tail, r.low));
}

static Pair cosOfReduced(Pair r) {
  Pair square = r * r;
  Pair leading = orderedSum(r.high.like(1), square.high * -0.5);
  Number lost = fma(square.low, -0.5, leading.low);
  Number series = polynomial(square.high, kCosF64);
  return orderedSum(leading.high, fma(square.high * square.high, series, lost));
}

SinCos expansion::sincos(Number x) {
  if (!x.isF64()) {
    SinCos wide = wideSinCos(x);
    return {keepIfTiny(x, wide.sin.toFloat(x.type())),
            wide.cos.toFloat(x.type())};
  }
  Angle angle = reduce(x);
  Number sine = sinOfReduced(angle.rest).high;
  Number cosine = cosOfReduced(angle.rest).high;
  auto sineIn = [&](Number quadrant) {
    Number bits = select((quadrant & 1) == 0, sine, cosine).bits();
    return (bits ^ ((quadrant & 2) << 62)).asFloat();
  };
  return {keepIfTiny(x, sineIn(angle.quadrant)), sineIn(angle.quadrant + 1)};
}

Number expansion::sin(Number x) { return sincos(x).sin; }

Number expansion::cos(Number x) { return sincos(x).cos; }

Number expansion::tan(Number x) {
  if (!x.isF64()) {
    SinCos wide = wideSinCos(x);
    return keepIfTiny(x, (wide.sin / wide.cos).toFloat(x.type()));
  }
  Angle angle = reduce(x);
  Pair sine = sinOfReduced(angle.rest), cosine = cosOfReduced(angle.rest);
  Number isEven = (angle.quadrant & 1) == 0;
  Pair above = select(isEven, sine, cosine.scaled(-1));
  return keepIfTiny(x, (above / select(isEven, cosine, sine)).rounded());
}
