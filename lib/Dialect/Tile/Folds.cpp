// Only folds that keep every bit, and every run-time check of extents.

#include "tile/Dialect/Tile/TileOps.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace tile;

static OpFoldResult ifSameType(Operation *op, Value value) {
  return value.getType() == op->getResult(0).getType() ? value : Value();
}

/// Folds `kept op constant` to `kept` if the constant is `neutral`, whose sign
/// counts for floats: x + -0 is x, but -0 + +0 is +0.
static OpFoldResult foldNeutral(Operation *op, Value kept, Value other,
                                Attribute constant, double neutral) {
  if (!constant)
    return {};
  APFloat real(0.0);
  APInt integer;
  bool isNeutral = matchPattern(constant, m_ConstantFloat(&real))
                       ? real.isExactlyValue(neutral)
                       : matchPattern(constant, m_ConstantInt(&integer)) &&
                             integer == static_cast<uint64_t>(neutral);
  bool checksExtents =
      ShapedType::isDynamicShape(shapeOf(kept.getType())) &&
      llvm::any_of(shapeOf(other.getType()), [](int64_t n) { return n != 1; });
  return isNeutral && !checksExtents ? ifSameType(op, kept) : OpFoldResult();
}

template <typename Op>
static OpFoldResult foldEitherNeutral(Op op, typename Op::FoldAdaptor adaptor,
                                      double neutral) {
  if (OpFoldResult folded =
          foldNeutral(op, op.getLhs(), op.getRhs(), adaptor.getRhs(), neutral))
    return folded;
  return foldNeutral(op, op.getRhs(), op.getLhs(), adaptor.getLhs(), neutral);
}

OpFoldResult AddOp::fold(FoldAdaptor adaptor) {
  return foldEitherNeutral(*this, adaptor, -0.0);
}

OpFoldResult SubOp::fold(FoldAdaptor adaptor) {
  return foldNeutral(*this, getLhs(), getRhs(), adaptor.getRhs(), 0.0);
}

OpFoldResult MulOp::fold(FoldAdaptor adaptor) {
  return foldEitherNeutral(*this, adaptor, 1.0);
}

OpFoldResult DivOp::fold(FoldAdaptor adaptor) {
  return foldNeutral(*this, getLhs(), getRhs(), adaptor.getRhs(), 1.0);
}

OpFoldResult MaxOp::fold(FoldAdaptor) {
  return getLhs() == getRhs() ? ifSameType(*this, getLhs()) : OpFoldResult();
}

OpFoldResult MinOp::fold(FoldAdaptor) {
  return getLhs() == getRhs() ? ifSameType(*this, getLhs()) : OpFoldResult();
}

OpFoldResult ReluOp::fold(FoldAdaptor) {
  return getInput().getDefiningOp<ReluOp>() ? ifSameType(*this, getInput())
                                            : OpFoldResult();
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<TransposeOp>();
  if (!inner || llvm::count(inner.getType().getShape(), ShapedType::kDynamic) <
                    llvm::count(getType().getShape(), ShapedType::kDynamic))
    return {};
  return ifSameType(*this, inner.getInput());
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  if (OpFoldResult same = ifSameType(*this, getInput()))
    return same;
  // Widening and narrowing back again loses nothing.
  auto inner = getInput().getDefiningOp<CastOp>();
  if (!inner || shapeOf(inner.getType()) != shapeOf(getType()))
    return {};
  Type narrow = getElementTypeOrSelf(getType());
  Type wide = getElementTypeOrSelf(inner.getType());
  if (isa<FloatType>(narrow) != isa<FloatType>(wide) ||
      wide.getIntOrFloatBitWidth() <= narrow.getIntOrFloatBitWidth())
    return {};
  return ifSameType(*this, inner.getInput());
}
