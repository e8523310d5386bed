// The part of the lane order that is the same on every CPU.

#ifndef TILE_CONVERSION_LANEORDER_H
#define TILE_CONVERSION_LANEORDER_H

#include "tile/Transforms/Scalars.h"

namespace tile {

/// How a target works on a buffer of 64 lanes.
struct LaneOps {
  /// Sets the lanes from `length` terms, at most a block, starting at `first`.
  function_ref<void(Value lanes, Value first, Value length)> accumulate;
  function_ref<void(Value lanes)> clear;
  /// Adds the lanes by halving, and returns the sum.
  function_ref<Value(Value lanes)> fold;
  /// If given, takes the place of `accumulate` and `fold` for one of many
  /// blocks.
  function_ref<Value(Value lanes, Value first, Value length)> sumBlock =
      nullptr;
};

/// The sum of `count` terms of type `element`. Block sums stream through one
/// set of lanes a level, so it needs only a little of `op`'s function's stack.
Value emitLaneOrder(ScalarBuilder &b, Operation *op, Type element, Value count,
                    const LaneOps &ops);

/// A buffer on the stack. Lane-order sums never nest, so those of `op`'s
/// function share one of each type.
Value createLaneBuffer(Operation *op, int64_t size, Type element);
bool isLaneBuffer(Operation *op);

} // namespace tile

#endif // TILE_CONVERSION_LANEORDER_H
