#include "IndexOps.h"

#include "mlir/Dialect/Index/IR/IndexOps.h"

using namespace tile;

Value tile::emitIndexOp(ScalarBuilder &b, Operation *op) {
  if (isa<index::SizeOfOp>(op))
    return b.index(64);
  if (TypedAttr value; matchPattern(op, m_Constant(&value)))
    return b.make<arith::ConstantOp>(value);
  if (auto compare = dyn_cast<index::CmpOp>(op))
    return b.make<arith::CmpIOp>(
        *arith::symbolizeCmpIPredicate(stringifyEnum(compare.getPred())),
        compare.getLhs(), compare.getRhs());
  if (isa<index::CastSOp>(op))
    return b.make<arith::IndexCastOp>(op->getResultTypes(), op->getOperands());
  if (isa<index::CastUOp>(op))
    return b.make<arith::IndexCastUIOp>(op->getResultTypes(),
                                        op->getOperands());
  // Each other op has a twin whose name ends in an i.
  OpBuilder &builder = b;
  return builder
      .create(b.getLoc(),
              b.getStringAttr("arith." + op->getName().stripDialect() + "i"),
              op->getOperands(), op->getResultTypes())
      ->getResult(0);
}
