// Keeps one value from each iteration of a loop.

#ifndef TILE_LIB_TRANSFORMS_AUTODIFF_TAPE_H
#define TILE_LIB_TRANSFORMS_AUTODIFF_TAPE_H

#include "tile/Transforms/AutoDiff/TileBuilder.h"

namespace tile {

class Tape {
public:
  /// Allocates `length` slots for values with `like`'s type and extents.
  Tape(TileBuilder &b, Value like, Value length);

  static bool canHold(Type type);

  void store(TileBuilder &b, Value slot, Value value) const;
  Value load(TileBuilder &b, Value slot) const;
  /// All the slots, along a new first dimension.
  Value loadAll(TileBuilder &b) const { return b.make<LoadOp>(buffer); }

private:
  Value view(TileBuilder &b, Value slot) const;

  Value like, buffer;
};

/// How many iterations a loop runs, as an index.
Value tripCount(TileBuilder &b, Value from, Value to, Value step,
                bool isUnsigned = false);

/// How many iterations came before the one whose counter is `counter`.
Value tripNumber(TileBuilder &b, Value from, Value counter, Value step);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_AUTODIFF_TAPE_H
