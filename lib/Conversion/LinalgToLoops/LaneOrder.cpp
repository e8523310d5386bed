#include "tile/Conversion/LaneOrder.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/Dialect/Tile/Nest.h"

using namespace tile;

/// With these and the terms' own level, the count could be 4096^6 > 2^63.
static constexpr int64_t kLevels = 5;

/// Adds `sum`, number `position` of `count`, to the lanes of the first level,
/// and passes each block that it completes one level up.
static Value climb(ScalarBuilder &b, Value levels, Value sum, Value position,
                   Value count, const LaneOps &ops) {
  auto step = [&](Value sum, Value position, Value count, Value offset) {
    Value lanes = b.make<memref::SubViewOp>(
        levels, OpFoldResult(offset), OpFoldResult(b.getIndexAttr(kLanes)),
        OpFoldResult(b.getIndexAttr(1)));
    Value inBlock = b.rem(position, b.index(kLaneBlock));
    b.ifThen(b.equal(inBlock, b.index(0)), [&] { ops.clear(lanes); });
    Value lane = b.rem(position, b.index(kLanes));
    b.make<memref::StoreOp>(b.add(b.make<memref::LoadOp>(lanes, lane), sum),
                            lanes, lane);
    return b.ifElse(
        b.either(b.equal(inBlock, b.index(kLaneBlock - 1)),
                 b.equal(b.add(position, b.index(1)), count)),
        [&] {
          return Values{ops.fold(lanes), b.div(position, b.index(kLaneBlock)),
                        divideUp(b, count, kLaneBlock),
                        b.add(offset, b.index(kLanes))};
        },
        [&] { return Values{sum, position, b.index(0), offset}; });
  };
  return b.whileLoop(
      {sum, position, count, b.index(0)},
      [&](ValueRange at) { return b.less(b.index(1), at[2]); },
      [&](ValueRange at) { return step(at[0], at[1], at[2], at[3]); })[0];
}

static constexpr llvm::StringLiteral kLanesAttr = "tile.lanes";

bool tile::isLaneBuffer(Operation *op) {
  return isa<memref::AllocaOp>(op) && op->hasAttr(kLanesAttr);
}

Value tile::createLaneBuffer(Operation *op, int64_t size, Type element) {
  auto type = MemRefType::get(size, element);
  Block &entry = op->getParentOfType<FunctionOpInterface>().front();
  for (Operation &frame : entry) {
    if (!isa<memref::AllocaOp>(frame))
      break;
    if (isLaneBuffer(&frame) && frame.getResult(0).getType() == type)
      return frame.getResult(0);
  }
  Value buffer = createStackBuffer(op, size, element);
  buffer.getDefiningOp()->setAttr(kLanesAttr, UnitAttr::get(op->getContext()));
  return buffer;
}

Value tile::emitLaneOrder(ScalarBuilder &b, Operation *op, Type element,
                          Value count, const LaneOps &ops) {
  Value lanes = createLaneBuffer(op, kLanes, element);
  auto sumBlock = [&](Value first, Value length) {
    ops.accumulate(lanes, first, length);
    return ops.fold(lanes);
  };
  // One block is the usual case, and is worth a path without the bookkeeping.
  auto oneBlock = [&] { return Values{sumBlock(b.index(0), count)}; };
  auto manyBlocks = [&] {
    Value levels = createLaneBuffer(op, kLevels * kLanes, element);
    Value blocks = divideUp(b, count, kLaneBlock);
    return b.forLoop(b.index(0), blocks, b.index(1), b.zero(element),
                     [&](Value block, ValueRange) {
                       Value first = b.mul(block, b.index(kLaneBlock));
                       Value length =
                           b.min(b.sub(count, first), b.index(kLaneBlock));
                       Value sum = ops.sumBlock
                                       ? ops.sumBlock(lanes, first, length)
                                       : sumBlock(first, length);
                       return Values{climb(b, levels, sum, block, blocks, ops)};
                     });
  };
  return b.ifElse(b.lessEqual(count, b.index(kLaneBlock)), oneBlock,
                  manyBlocks)[0];
}
