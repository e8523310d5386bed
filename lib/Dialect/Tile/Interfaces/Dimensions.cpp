#include "Models.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace tile;

static int64_t rankOf(Value value) {
  return static_cast<int64_t>(shapeOf(value.getType()).size());
}

static std::optional<int64_t> inReduction(Operation *op, int64_t fromEnd) {
  auto axis = op->getAttrOfType<IntegerAttr>("axis");
  int64_t rank = 0;
  for (Value operand : op->getOperands())
    rank = std::max(rank, rankOf(operand));
  int64_t dim = rank - fromEnd;
  if (!axis || dim == axis.getInt())
    return std::nullopt;
  return dim > axis.getInt() && !keepsAxis(op) ? dim - 1 : dim;
}

static std::optional<int64_t> inGather(GatherOp op, OpOperand &operand,
                                       int64_t dim) {
  int64_t axis = op.getAxisAttr().getInt();
  if (&operand == &op.getIndicesMutable())
    return axis + dim;
  if (dim == axis)
    return std::nullopt;
  return dim < axis ? dim : dim + rankOf(op.getIndices()) - 1;
}

/// As `resultDimOf`, as if nothing stretched.
static std::optional<int64_t> align(OpOperand &operand, int64_t dim) {
  Operation *op = operand.getOwner();
  int64_t fromEnd = rankOf(operand.get()) - dim,
          rank = rankOf(op->getResult(0));
  if (isa<DotOp, SumOp, AmaxOp, AminOp, ArgmaxOp, ArgminOp>(op))
    return inReduction(op, fromEnd);
  if (auto gather = dyn_cast<GatherOp>(op))
    return inGather(gather, operand, dim);
  if (isa<TransposeOp>(op) && fromEnd <= 2)
    return rank - (3 - fromEnd);
  bool isDepth = isa<MatmulOp>(op) && operand.getOperandNumber() < 2 &&
                 fromEnd == operand.getOperandNumber() + 1;
  if (isDepth || fromEnd > rank)
    return std::nullopt;
  return rank - fromEnd;
}

std::optional<int64_t> tile::resultDimOf(OpOperand &operand, int64_t dim) {
  std::optional<int64_t> aligned = align(operand, dim);
  if (!aligned || shapeOf(operand.get().getType())[dim] == 1)
    return std::nullopt;
  // An axpy sums along the dimensions that its dest stretches.
  if (auto axpy = dyn_cast<AxpyOp>(operand.getOwner());
      axpy && axpy.getDest().getType().getDimSize(*aligned) == 1)
    return std::nullopt;
  return aligned;
}

std::pair<Value, int64_t> tile::sourceOfResultDim(Operation *op, int64_t dim) {
  for (OpOperand &operand : op->getOpOperands())
    for (int64_t own : llvm::seq(rankOf(operand.get())))
      if (resultDimOf(operand, own) == dim)
        return {operand.get(), own};
  return {};
}

OpFoldResult tile::reifyExtent(OpBuilder &builder, Location loc, Value array,
                               int64_t dim) {
  while (cast<ShapedType>(array.getType()).isDynamicDim(dim)) {
    Operation *op = array.getDefiningOp();
    if (auto broadcast = dyn_cast_if_present<BroadcastOp>(op))
      return broadcast
          .getExtents()[broadcast.getType().getDynamicDimIndex(dim)];
    if (!isa_and_present<ReifyRankedShapedTypeOpInterface>(op) ||
        !isa_and_present<TileDialect>(op->getDialect()))
      break;
    std::tie(array, dim) = sourceOfResultDim(op, dim);
    if (!array)
      return builder.getIndexAttr(1);
  }
  return linalg::createFoldedDimOp(builder, loc, array, dim);
}

SmallVector<OpFoldResult> tile::reifyExtents(OpBuilder &builder,
                                             Operation *op) {
  ArrayRef<int64_t> shape = shapeOf(op->getResultTypes()[0]);
  SmallVector<Value> dynamic;
  for (int64_t dim : llvm::seq<int64_t>(shape.size()))
    if (ShapedType::isDynamic(shape[dim]))
      dynamic.push_back(getValueOrCreateConstantIndexOp(
          builder, op->getLoc(),
          reifyExtent(builder, op->getLoc(), op->getResult(0), dim)));
  return getMixedValues(shape, dynamic, builder);
}
