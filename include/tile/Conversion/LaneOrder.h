// The part of the lane order that is the same on every CPU.

#ifndef TILE_CONVERSION_LANEORDER_H
#define TILE_CONVERSION_LANEORDER_H

#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// How a target works on 64 lanes, which are a buffer for each accumulator.
struct LaneSteps {
  /// The result of `length` terms, at most a block, starting at `first`. The
  /// lanes are free to use.
  function_ref<Values(ValueRange lanes, Value first, Value length)> reduceBlock;
  function_ref<void(ValueRange lanes, ValueRange values)> fill;
  /// Combines the lanes by halving.
  function_ref<Values(ValueRange lanes)> fold;
  /// If given, takes the place of `reduceBlock` for one of many blocks.
  decltype(reduceBlock) reduceOneOfMany = nullptr;
};

/// The result of `count` terms. The blocks' results stream through one set of
/// lanes a level, so it needs only a little of `op`'s function's stack.
Values emitLaneOrder(ScalarBuilder &b, Operation *op, TypeRange accumulators,
                     const Combiner &combiner, Value count,
                     const LaneSteps &steps);

/// `LaneSteps` for a sum with one accumulator.
struct LaneOps {
  function_ref<void(Value lanes, Value first, Value length)> accumulate;
  function_ref<void(Value lanes)> clear;
  function_ref<Value(Value lanes)> fold;
  function_ref<Value(Value lanes, Value first, Value length)> sumBlock =
      nullptr;
};

Value emitLaneOrder(ScalarBuilder &b, Operation *op, Type element, Value count,
                    const LaneOps &ops);

/// A buffer on the stack for each of `elements`. Nests never run inside each
/// other, so those of `op`'s function share the buffers.
Values createLaneBuffers(Operation *op, int64_t size, TypeRange elements);
inline Value createLaneBuffer(Operation *op, int64_t size, Type element) {
  return createLaneBuffers(op, size, element).front();
}
bool isLaneBuffer(Operation *op);

} // namespace tile

#endif // TILE_CONVERSION_LANEORDER_H
