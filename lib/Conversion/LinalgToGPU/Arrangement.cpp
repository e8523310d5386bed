#include "Arrangement.h"

#include "Kernel.h"

using namespace tile;
using namespace tile::nvvm;

Value nvvm::digitOf(ScalarBuilder &b, Value number, int64_t unit,
                    int64_t base) {
  return b.rem(b.div(number, b.index(unit)), b.index(base));
}

Both<Value> Arrangement::warpOf(ScalarBuilder &b, Value thread) const {
  return {b.div(thread, b.index(kWarpSize * warpsAlong(1))),
          digitOf(b, thread, kWarpSize, warpsAlong(1))};
}

Both<Value> Arrangement::placeOf(ScalarBuilder &b, Value thread) const {
  Both<Value> place;
  // Shared memory serves a wide load in half the cycles if lanes that are one
  // or two apart want the same, so these go in pairs of rows.
  if (lanes == kScalarLanes)
    place = {b.add(digitOf(b, thread, 1, 2),
                   b.mul(digitOf(b, thread, 16, 2), b.index(2))),
             digitOf(b, thread, 2, 8)};
  else
    place = {digitOf(b, thread, lanes[1], lanes[0]),
             digitOf(b, thread, 1, lanes[1])};
  Both<Value> warp = warpOf(b, thread);
  for (unsigned side : {0, 1})
    place[side] = b.add(b.mul(warp[side], b.index(lanes[side])), place[side]);
  return place;
}

Value Arrangement::positionOf(ScalarBuilder &b, Both<Value> place,
                              unsigned side, Value i) const {
  Value size = b.index(group[side]);
  return b.add(
      b.mul(place[side], size),
      b.add(b.mul(b.div(i, size), b.index(group[side] * threadsAlong(side))),
            b.rem(i, size)));
}
