// An op's loops are its result's dimensions. What it reduces is no loop, so no
// tiling can cut a sum in two and change its bits. A tile of the result is the
// same op on slices of the operands.

#include "Models.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace tile;

using Numbers = SmallVector<OpFoldResult>;

static tensor::ExtractSliceOp slice(OpBuilder &builder, Location loc,
                                    Value tile, ArrayRef<OpFoldResult> offsets,
                                    ArrayRef<OpFoldResult> sizes) {
  return tensor::ExtractSliceOp::create(
      builder, loc, tile, offsets, sizes,
      Numbers(sizes.size(), builder.getIndexAttr(1)));
}

/// Slices of extents that differ would fit each other, where the op fails.
static void requireEqual(OpBuilder &builder, Operation *op, OpFoldResult lhs,
                         OpFoldResult rhs) {
  if (isEqualConstantIntOrValue(lhs, rhs))
    return;
  Location loc = op->getLoc();
  SmallVector<Value> both =
      getValueOrCreateConstantIndexOp(builder, loc, {lhs, rhs});
  RequireOp::create(
      builder, loc,
      arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq, both[0],
                            both[1]),
      ("'" + op->getName().getStringRef() + "' op extents differ").str(), both);
}

static TilingResult createTile(OpBuilder &builder, Operation *op,
                               Numbers offsets, Numbers sizes) {
  Location loc = op->getLoc();
  Numbers extents = reifyExtents(builder, op), wantedSizes = sizes,
          within(sizes.size(), builder.getIndexAttr(0));
  // A scan's order depends on all of its axis, so a part is cut from the whole.
  auto scan = dyn_cast<CumsumOp>(op);
  if (scan) {
    std::swap(within[scan.getAxis()], offsets[scan.getAxis()]);
    sizes[scan.getAxis()] = extents[scan.getAxis()];
  }

  TilingResult tiled;
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    Value &part = operands.emplace_back(operand.get());
    if (shapeOf(part.getType()).empty())
      continue;
    Numbers ownSizes;
    for (int64_t own : llvm::seq<int64_t>(shapeOf(part.getType()).size()))
      ownSizes.push_back(reifyExtent(builder, loc, part, own));
    Numbers ownOffsets(ownSizes.size(), builder.getIndexAttr(0));
    for (int64_t own : llvm::seq<int64_t>(ownSizes.size()))
      if (std::optional<int64_t> dim = resultDimOf(operand, own)) {
        if (sourceOfResultDim(op, *dim) != std::pair(part, own) ||
            isa<Attribute>(extents[*dim]) || isa<BroadcastOp>(op))
          requireEqual(builder, op, ownSizes[own], extents[*dim]);
        ownOffsets[own] = offsets[*dim];
        ownSizes[own] = sizes[*dim];
      }
    part = slice(builder, loc, part, ownOffsets, ownSizes);
    tiled.generatedSlices.push_back(part.getDefiningOp());
  }
  auto [shape, dynamicSizes] = decomposeMixedValues(sizes);
  if (isa<BroadcastOp>(op)) {
    operands.truncate(1);
    operands.append(dynamicSizes);
  }
  Type type = op->getResultTypes()[0];
  if (auto whole = dyn_cast<ShapedType>(type))
    type = whole.clone(shape);
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  Value result = copy->getResult(0);
  result.setType(type);
  tiled.tiledOps.push_back(copy);
  tiled.tiledValues.push_back(
      scan ? slice(builder, loc, result, within, wantedSizes) : result);
  return tiled;
}

namespace {

template <typename Op>
struct Tiling : TilingInterface::ExternalModel<Tiling<Op>, Op> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    return SmallVector<utils::IteratorType>(
        shapeOf(op->getResultTypes()[0]).size(), utils::IteratorType::parallel);
  }

  SmallVector<Range> getIterationDomain(Operation *op,
                                        OpBuilder &builder) const {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(op);
    return llvm::map_to_vector(reifyExtents(builder, op),
                               [&](OpFoldResult extent) {
                                 return Range{builder.getIndexAttr(0), extent,
                                              builder.getIndexAttr(1)};
                               });
  }

  FailureOr<TilingResult>
  getTiledImplementation(Operation *op, OpBuilder &builder,
                         ArrayRef<OpFoldResult> offsets,
                         ArrayRef<OpFoldResult> sizes) const {
    return createTile(builder, op, Numbers(offsets), Numbers(sizes));
  }

  LogicalResult
  getResultTilePosition(Operation *, OpBuilder &, unsigned,
                        ArrayRef<OpFoldResult> offsets,
                        ArrayRef<OpFoldResult> sizes,
                        SmallVectorImpl<OpFoldResult> &resultOffsets,
                        SmallVectorImpl<OpFoldResult> &resultSizes) const {
    resultOffsets.assign(offsets.begin(), offsets.end());
    resultSizes.assign(sizes.begin(), sizes.end());
    return success();
  }

  FailureOr<TilingResult>
  generateResultTileValue(Operation *op, OpBuilder &builder, unsigned,
                          ArrayRef<OpFoldResult> offsets,
                          ArrayRef<OpFoldResult> sizes) const {
    return getTiledImplementation(op, builder, offsets, sizes);
  }

  LogicalResult getIterationDomainTileFromResultTile(
      Operation *op, OpBuilder &builder, unsigned result,
      ArrayRef<OpFoldResult> offsets, ArrayRef<OpFoldResult> sizes,
      SmallVectorImpl<OpFoldResult> &loopOffsets,
      SmallVectorImpl<OpFoldResult> &loopSizes) const {
    return getResultTilePosition(op, builder, result, offsets, sizes,
                                 loopOffsets, loopSizes);
  }
};

} // namespace

void tile::attachTilingModels(MLIRContext &context) {
  attachToValueOps<Tiling, CastOp, BroadcastOp>(context);
}
