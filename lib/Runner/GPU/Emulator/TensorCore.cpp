// ldmatrix and mma, by the PTX manual's layouts. Lane 4g + t holds four bytes
// of line g in each 8 by 16-byte matrix, and the sums of rows g and g + 8 with
// columns 2t and 2t + 1.

#include "Block.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace tile::emulator;

namespace {

/// `significand` times 2 to the `exponent` - `places`.
struct Term {
  int64_t significand;
  int exponent, places;
};

struct Arithmetic {
  size_t group;
  int fractionBits, floor;
};

} // namespace

static constexpr Arithmetic kAmpere{8, 24, -132}, kHopper{16, 25, -133};
static constexpr uint32_t kMostSteps = 32;

template <typename To, typename From>
static To reinterpret(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

void tileEmulatorLoadMatrices(const char *address, uint32_t transposes,
                              uint32_t *matrices, uint32_t site) {
  tileEmulatorAccess(address, 16, 16, TileLoad, site);
  Offer line{};
  std::memcpy(line.data(), address, 16);
  const Offers &lines = shareWithWarp(line, site);
  uint32_t g = currentLane() / 4, t = currentLane() % 4;
  for (size_t i = 0; i < 4; ++i) {
    auto half = [&](uint32_t row) {
      return lines[8 * i + row][g / 2] >> 16 * (g % 2) & 0xFFFF;
    };
    matrices[i] =
        transposes ? half(2 * t) | half(2 * t + 1) << 16 : lines[8 * i + g][t];
  }
}

static Term decode(uint32_t bits, int exponentBits, int places) {
  int field = static_cast<int>(bits >> places & ((1U << exponentBits) - 1));
  int64_t magnitude = (bits & ((1U << places) - 1)) | (field != 0) << places;
  bool isNegative = bits >> (exponentBits + places) & 1;
  return {isNegative ? -magnitude : magnitude,
          std::max(field, 1) + 1 - (1 << (exponentBits - 1)), places};
}

/// The value, which may be an infinity or a NaN.
static double valueOf(const Term &term, int exponentBits) {
  auto value = static_cast<double>(term.significand);
  if (term.exponent != 1 << (exponentBits - 1))
    return std::ldexp(value, term.exponent - term.places);
  return std::abs(term.significand) == int64_t{1} << term.places
             ? value * INFINITY
             : NAN;
}

/// Shifts towards zero.
static int64_t shifted(int64_t number, int left) {
  return left >= 0 ? number * (int64_t{1} << left)
                   : number / (int64_t{1} << std::min(-left, 62));
}

static float addGroup(const Arithmetic &how, bool isF16, const uint32_t *lhs,
                      const uint32_t *rhs, float sum) {
  int exponentBits = isF16 ? 5 : 8, places = 15 - exponentBits;
  std::array<Term, kHopper.group + 1> terms{};
  terms.back() = decode(reinterpret<uint32_t>(sum), 8, 23);
  double plain = sum;
  for (size_t k = 0; k < how.group; ++k) {
    Term x = decode(lhs[k], exponentBits, places),
         y = decode(rhs[k], exponentBits, places);
    plain += valueOf(x, exponentBits) * valueOf(y, exponentBits);
    terms[k] = {x.significand * y.significand, x.exponent + y.exponent,
                2 * places};
  }
  if (!std::isfinite(plain))
    return static_cast<float>(plain);
  int top = how.floor;
  for (const Term &term : terms)
    if (term.significand != 0)
      top = std::max(top, term.exponent);
  int unit = top - how.fractionBits;
  int64_t total = 0;
  for (const Term &term : terms)
    if (term.significand != 0)
      total += shifted(term.significand, term.exponent - term.places - unit);
  if (total == 0)
    return 0;
  int lost = std::max({0, std::ilogb(total) - 23, -149 - unit});
  return std::copysign(
      std::ldexp(static_cast<float>(shifted(total, -lost)), unit + lost),
      static_cast<float>(total));
}

/// `first` and `stride` say which of a lane's registers hold the line's chunks.
static std::array<uint32_t, kMostSteps>
stepsOf(const Offers &offers, uint32_t line, uint32_t first, uint32_t stride,
        uint32_t chunks, uint32_t type) {
  uint32_t bits = type == TileF16 || type == TileBF16 ? 16 : 8, count = 0;
  std::array<uint32_t, kMostSteps> steps{};
  for (uint32_t chunk = 0; chunk < chunks; ++chunk)
    for (uint32_t t = 0; t < 4; ++t)
      for (uint32_t shift = 0; shift < 32; shift += bits) {
        uint32_t element =
            offers[4 * line + t][first + chunk * stride] >> shift &
            ((1U << bits) - 1);
        steps[count++] = type == TileS8 ? (element ^ 0x80) - 0x80 : element;
      }
  return steps;
}

void tileEmulatorMultiply(uint32_t lhsType, uint32_t rhsType, uint32_t chunks,
                          uint32_t *registers, uint32_t site) {
  Offer factors{};
  std::copy_n(registers + 4, 3 * chunks, factors.begin());
  const Offers &offers = shareWithWarp(factors, site);
  const Arithmetic &how = currentCapability() < 90 ? kAmpere : kHopper;
  uint32_t g = currentLane() / 4, t = currentLane() % 4;
  for (uint32_t i = 0; i < 4; ++i) {
    auto lhs = stepsOf(offers, g, i / 2, 2, chunks, lhsType),
         rhs = stepsOf(offers, 2 * t + i % 2, 2 * chunks, 1, chunks, rhsType);
    uint32_t &sum = registers[i];
    if (lhsType == TileS8 || lhsType == TileU8) {
      for (uint32_t k = 0; k < kMostSteps; ++k)
        sum += lhs[k] * rhs[k];
      continue;
    }
    for (size_t k = 0; k < size_t{8} * chunks; k += how.group)
      sum = reinterpret<uint32_t>(addGroup(how, lhsType == TileF16, &lhs[k],
                                           &rhs[k], reinterpret<float>(sum)));
  }
}
