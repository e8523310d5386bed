// Counting an integer's bits, with shifts and masks: the base vector extension
// has no instruction for it.

#include "Families.h"

using namespace tile;
using namespace tile::expansion;

Number expansion::ctpop(Number x) {
  if (x.width() == 1)
    return x;
  // Each field holds its own count: fields of two bits, then four, then eight.
  x = x - (shiftInZeros(x, 1) & 0x5555555555555555);
  Number upper = shiftInZeros(x, 2) & 0x3333333333333333;
  x = upper + (x & 0x3333333333333333);
  x = (x + shiftInZeros(x, 4)) & 0x0F0F0F0F0F0F0F0F;
  // The product's top byte is the sum of all the bytes.
  return shiftInZeros(x * 0x0101010101010101, x.width() - 8);
}

Number expansion::ctlz(Number x) {
  // Sets every bit below the highest that is set.
  for (int count = 1; count < x.width(); count *= 2)
    x = x | shiftInZeros(x, count);
  return ctpop(x ^ -1);
}

Number expansion::cttz(Number x) {
  Number zeros = x ^ -1;
  return x.width() == 1 ? zeros : ctpop(zeros & (x - 1));
}
