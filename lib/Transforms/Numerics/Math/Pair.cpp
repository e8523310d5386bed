#include "Pair.h"

using namespace tile;
using namespace tile::expansion;

Pair Pair::normalized() const { return orderedSum(high, low); }

Pair expansion::asPair(Number x) { return {x, x.like(0)}; }

Pair expansion::constant(Number like, std::array<double, 2> parts) {
  auto [high, low] = parts;
  if (like.isF64())
    return {like.like(high), like.like(low)};
  return {like.like(high), like.like(high - static_cast<float>(high))};
}

Pair expansion::select(Number condition, Pair a, Pair b) {
  return {select(condition, a.high, b.high), select(condition, a.low, b.low)};
}

Pair expansion::exactSum(Number a, Number b) {
  Number sum = a + b, fromB = sum - a;
  Number lostOfA = a - (sum - fromB);
  return {sum, lostOfA + (b - fromB)};
}

Pair expansion::orderedSum(Number a, Number b) {
  Number sum = a + b;
  return {sum, b - (sum - a)};
}

Pair expansion::exactProduct(Number a, Number b) {
  Number product = a * b;
  return {product, fma(a, b, -product)};
}

Pair expansion::operator+(Pair a, Number b) {
  Pair sum = exactSum(a.high, b);
  return {sum.high, sum.low + a.low};
}

Pair expansion::operator+(Pair a, Pair b) {
  return Pair{a.high, a.low + b.low} + b.high;
}

Pair expansion::operator*(Pair a, Number b) {
  Pair product = exactProduct(a.high, b);
  return {product.high, fma(a.low, b, product.low)};
}

Pair expansion::operator*(Pair a, Pair b) {
  Pair product = a * b.high;
  return {product.high, fma(a.high, b.low, product.low)};
}

Pair expansion::operator/(Pair a, Pair b) {
  Number quotient = a.high / b.high, negated = -quotient;
  Number remainder = fma(negated, b.high, a.high) + a.low;
  return {quotient, fma(negated, b.low, remainder) / b.high};
}

Pair expansion::sqrt(Pair x) {
  Number root = sqrt(x.high);
  Number remainder = fma(-root, root, x.high) + x.low;
  Number correction = remainder / (root + root);
  return {root, select(root == 0, 0, correction)};
}
