// The parts of a nest's arrays that some of its iterations touch.

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_SLICES_H
#define TILE_LIB_TRANSFORMS_SUPPORT_SLICES_H

#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// `length` iterations of a loop, from `begin`.
struct LoopRange {
  unsigned loop;
  Value begin, length;
};

/// Null if `loop` has none.
const LoopRange *findRange(ArrayRef<LoopRange> ranges, unsigned loop);

/// The iterations of `loop`, in its range if it has one. May be dynamic.
int64_t lengthOf(const Nest &nest, unsigned loop, ArrayRef<LoopRange> ranges);

/// Whether a nest has only strided buffers and scalars for operands, touches
/// memory only through them, and cannot fail.
bool canRunInSlices(Operation *op);

/// The array of `access` as those iterations see it, counting from zero.
Value sliceOf(ScalarBuilder &b, const Access &access,
              ArrayRef<LoopRange> ranges);

/// Builds `nest` for those iterations. An array that is a key of `own` is
/// replaced by its value, which holds just their part.
Operation *
createSlice(ScalarBuilder &b, Nest nest, ArrayRef<LoopRange> ranges,
            const DenseMap<Value, Value> &own = DenseMap<Value, Value>());

/// Runs `body` on each block of `sizes` iterations of the loops, in a grid if
/// `isGrid`. Static extents give static lengths, so a short block has its own
/// code.
void forEachBlock(
    ScalarBuilder &b, ValueRange extents, ValueRange sizes, bool isGrid,
    function_ref<void(ValueRange begins, ValueRange lengths)> body);

/// A size of block near `wanted` for a static `extent`: one that divides it, if
/// one up to `slack` away does.
int64_t evenBlockSize(int64_t extent, int64_t wanted, int64_t slack);

/// The greatest that is at most `most`, or else one. `number` is positive.
int64_t greatestDivisor(int64_t number, int64_t most);

/// A vector of the elements of `access` in `length` iterations of its last
/// loop, from the iteration `indices`.
Value createRun(ScalarBuilder &b, const Access &access, ValueRange indices,
                Value length);

/// Adds `begin` to each index of `loop` that the nest `op` reads.
void shiftIndices(Operation *op, unsigned loop, Value begin);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_SLICES_H
