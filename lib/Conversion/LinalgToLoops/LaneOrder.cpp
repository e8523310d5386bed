// The lane order reduces blocks of 4096 terms, then blocks of 4096 of their
// results, and so on. No list of results is kept. Like the digits of a counter,
// each level has 64 lanes, and passes its result up when its block is complete:
//
//   for each block of terms:
//     result = reduce the block
//     for each level, while there is more than one result on it:
//       combine result into lane (position mod 64) of the level
//       unless that completes the level's block, stop
//       result = fold the level's lanes

#include "tile/Conversion/LaneOrder.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/Dialect/Tile/Marks.h"

using namespace tile;

/// With these and the terms' own level, the count could be 4096^6 > 2^63.
static constexpr int64_t kLevels = 5;

/// Takes `result`, number `position` of `count`, into the lanes of the first
/// level, and passes each block that it completes one level up.
static Values climb(ScalarBuilder &b, ValueRange levels, ValueRange result,
                    Value position, Value count, const Combiner &combiner,
                    const LaneSteps &steps) {
  auto pack = [](Values values, Value position, Value count, Value offset) {
    values.append({position, count, offset});
    return values;
  };
  auto step = [&](ValueRange result, Value position, Value count,
                  Value offset) {
    Values lanes, held;
    for (Value all : levels)
      lanes.push_back(b.make<memref::SubViewOp>(
          all, OpFoldResult(offset), OpFoldResult(b.getIndexAttr(kLanes)),
          OpFoldResult(b.getIndexAttr(1))));
    Value inBlock = b.rem(position, b.index(kLaneBlock));
    b.ifThen(b.equal(inBlock, b.index(0)), [&] {
      steps.fill(lanes, combiner.createIdentity(b, result.getTypes()));
    });
    Value lane = b.rem(position, b.index(kLanes));
    for (Value buffer : lanes)
      held.push_back(b.make<memref::LoadOp>(buffer, lane));
    for (auto [value, buffer] :
         llvm::zip(combiner.combine(b, held, result), lanes))
      b.make<memref::StoreOp>(value, buffer, lane);
    return b.ifElse(
        b.either(b.equal(inBlock, b.index(kLaneBlock - 1)),
                 b.equal(b.add(position, b.index(1)), count)),
        [&] {
          Values folded = steps.fold(lanes);
          Value above = b.div(position, b.index(kLaneBlock));
          Value blocks = divideUp(b, count, kLaneBlock);
          return pack(folded, above, blocks, b.add(offset, b.index(kLanes)));
        },
        [&] { return pack(result, position, b.index(0), offset); });
  };
  size_t size = result.size();
  Values last = b.whileLoop(
      pack(result, position, count, b.index(0)),
      [&](ValueRange at) { return b.less(b.index(1), at[size + 1]); },
      [&](ValueRange at) {
        return step(at.take_front(size), at[size], at[size + 1], at[size + 2]);
      });
  last.truncate(size);
  return last;
}

bool tile::isLaneBuffer(Operation *op) {
  return isa<memref::AllocaOp>(op) && op->hasAttr(kLanesAttr);
}

Values tile::createLaneBuffers(Operation *op, int64_t size,
                               TypeRange elements) {
  Block &entry = op->getParentOfType<FunctionOpInterface>().front();
  Values buffers;
  auto findUnused = [&](Type type) -> Value {
    for (Operation &frame : entry) {
      if (!isa<memref::AllocaOp>(frame))
        break;
      if (Value buffer = frame.getResult(0);
          isLaneBuffer(&frame) && buffer.getType() == type &&
          !llvm::is_contained(buffers, buffer))
        return buffer;
    }
    return nullptr;
  };
  for (Type element : elements) {
    Value buffer = findUnused(MemRefType::get(size, element));
    if (!buffer) {
      buffer = createStackBuffer(op, size, element);
      buffer.getDefiningOp()->setAttr(kLanesAttr,
                                      UnitAttr::get(op->getContext()));
    }
    buffers.push_back(buffer);
  }
  return buffers;
}

Values tile::emitLaneOrder(ScalarBuilder &b, Operation *op,
                           TypeRange accumulators, const Combiner &combiner,
                           Value count, const LaneSteps &steps) {
  Values lanes = createLaneBuffers(op, kLanes, accumulators);
  // One block is the usual case, and is worth a path without the bookkeeping.
  auto oneBlock = [&] { return steps.reduceBlock(lanes, b.index(0), count); };
  auto manyBlocks = [&] {
    Values levels = createLaneBuffers(op, kLevels * kLanes, accumulators);
    Value blocks = divideUp(b, count, kLaneBlock);
    auto reduce =
        steps.reduceOneOfMany ? steps.reduceOneOfMany : steps.reduceBlock;
    return b.forLoop(
        b.index(0), blocks, b.index(1),
        combiner.createIdentity(b, accumulators), [&](Value block, ValueRange) {
          Value first = b.mul(block, b.index(kLaneBlock));
          Value length = b.min(b.sub(count, first), b.index(kLaneBlock));
          return climb(b, levels, reduce(lanes, first, length), block, blocks,
                       combiner, steps);
        });
  };
  return b.ifElse(b.lessEqual(count, b.index(kLaneBlock)), oneBlock,
                  manyBlocks);
}

Value tile::emitLaneOrder(ScalarBuilder &b, Operation *op, Type element,
                          Value count, const LaneOps &ops) {
  auto fold = [&](ValueRange lanes) { return Values{ops.fold(lanes[0])}; };
  auto clear = [&](ValueRange lanes, ValueRange) { ops.clear(lanes[0]); };
  auto sumBlock = [&](ValueRange lanes, Value first, Value length) {
    ops.accumulate(lanes[0], first, length);
    return fold(lanes);
  };
  return emitLaneOrder(b, op, element, Combiner(), count,
                       {sumBlock, clear, fold})[0];
}
