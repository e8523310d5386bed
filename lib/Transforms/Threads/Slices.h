// The parts of a nest's arrays that some of its iterations touch.

#ifndef TILE_LIB_TRANSFORMS_THREADS_SLICES_H
#define TILE_LIB_TRANSFORMS_THREADS_SLICES_H

#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// Builds `nest` for `length` iterations of `loop`, from `begin`.
void createSlice(ScalarBuilder &b, Nest nest, unsigned loop, Value begin,
                 Value length);

/// A vector of the elements of `access` in `length` iterations of its last
/// loop, from the iteration `indices`.
Value createRun(ScalarBuilder &b, const Access &access, ValueRange indices,
                Value length);

/// Adds `begin` to each index of `loop` that the nest `op` reads.
void shiftIndices(Operation *op, unsigned loop, Value begin);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_THREADS_SLICES_H
