#include "Rules.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Scalars.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tile;

void tile::dropLicences(Operation *op) {
  MLIRContext *context = op->getContext();
  if (auto fast = dyn_cast<arith::ArithFastMathInterface>(op);
      fast && fast.getFastMathFlagsAttr())
    op->setAttr(
        fast.getFastMathAttrName(),
        arith::FastMathFlagsAttr::get(context, arith::FastMathFlags::none));
  if (auto wrapping = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(wrapping.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    context, arith::IntegerOverflowFlags::none));
  TypeSwitch<Operation *>(op)
      .Case([](arith::TruncFOp narrowing) {
        narrowing.setRoundingmode(arith::RoundingMode::to_nearest_even);
      })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::ShRSIOp, arith::ShRUIOp>(
          [](auto inexact) { inexact.setIsExact(false); });
}

void tile::contract(Operation *op) {
  if (!isa<arith::AddFOp, arith::SubFOp>(op) || op->getParentOfType<FusedOp>())
    return;
  for (unsigned side : {0, 1}) {
    auto product = op->getOperand(side).getDefiningOp<arith::MulFOp>();
    if (!product || !product->hasOneUse() ||
        product->getBlock() != op->getBlock())
      continue;
    ScalarBuilder b(op);
    Value factor = product.getLhs(), addend = op->getOperand(1 - side);
    if (isa<arith::SubFOp>(op)) {
      Value &subtracted = side == 0 ? addend : factor;
      subtracted = b.make<arith::NegFOp>(subtracted);
    }
    op->replaceAllUsesWith(
        b.make<math::FmaOp>(factor, product.getRhs(), addend));
    op->erase();
    product.erase();
    return;
  }
}

static Value withOperands(ScalarBuilder &b, Operation *op, Value lhs,
                          Value rhs) {
  Operation *copy = b.clone(*op);
  copy->setOperands({lhs, rhs});
  copy->getResult(0).setType(lhs.getType());
  return copy->getResult(0);
}

static bool isShift(Operation *op) {
  return isa<arith::ShLIOp, arith::ShRUIOp, arith::ShRSIOp>(op);
}

static bool isSignedDivision(Operation *op) {
  return isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
             arith::FloorDivSIOp>(op);
}

/// In a byte nothing overflows, and vector units have instructions for it.
static Value throughByte(ScalarBuilder &b, Operation *op) {
  bool isSigned = isSignedDivision(op) ||
                  isa<arith::MaxSIOp, arith::MinSIOp, arith::ShRSIOp>(op);
  auto widen = [&](Value bit, bool keepsSign) {
    return keepsSign ? b.fold<arith::ExtSIOp>(b.getI8Type(), bit)
                     : b.fold<arith::ExtUIOp>(b.getI8Type(), bit);
  };
  Value lhs = widen(op->getOperand(0), isSigned);
  Value rhs = widen(op->getOperand(1), isSigned && !isShift(op));
  return b.make<arith::TruncIOp>(b.getI1Type(), withOperands(b, op, lhs, rhs));
}

static Value defineShift(ScalarBuilder &b, Operation *op) {
  Value x = op->getOperand(0), count = op->getOperand(1);
  Type type = x.getType();
  Value last =
      b.integer(type, type.isIndex() ? 63 : type.getIntOrFloatBitWidth() - 1);
  Value shifted = withOperands(b, op, x, b.fold<arith::MinUIOp>(count, last));
  if (isa<arith::ShRSIOp>(op))
    return shifted;
  return b.select(b.fold<arith::CmpIOp>(arith::CmpIPredicate::ule, count, last),
                  shifted, b.zero(type));
}

/// Only a division by -1 can overflow, and that is a negation.
static Value defineDivision(ScalarBuilder &b, Operation *op) {
  Value x = op->getOperand(0), divisor = op->getOperand(1);
  Type type = x.getType();
  if (getConstantIntValue(divisor).value_or(-1) != -1)
    return nullptr;
  Value negates = b.equal(divisor, b.integer(type, -1));
  Value result = withOperands(b, op, x, spareDivisor(b, divisor, -1));
  return isa<arith::RemSIOp>(op)
             ? result
             : b.select(negates, b.sub(b.zero(type), x), result);
}

/// Null if `op` is defined as it stands.
static Value definedForm(ScalarBuilder &b, Operation *op) {
  Type type = op->getResultTypes()[0];
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    Value x = op->getOperand(0);
    if (isNarrowFloat(x.getType()))
      x = b.make<arith::ExtFOp>(b.getF32Type(), x);
    return saturateToInteger(b, x, type, isa<arith::FPToSIOp>(op));
  }
  if (type.isInteger(1) && op->getNumOperands() == 2 &&
      !isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::CmpIOp,
           arith::CmpFOp>(op))
    return throughByte(b, op);
  if (isShift(op))
    return defineShift(b, op);
  return isSignedDivision(op) ? defineDivision(b, op) : nullptr;
}

void tile::definePoison(Operation *op) {
  if (!isa_and_present<arith::ArithDialect>(op->getDialect()) ||
      op->getNumResults() != 1 || isa<ShapedType>(op->getResultTypes()[0]))
    return;
  ScalarBuilder b(op);
  if (Value defined = definedForm(b, op)) {
    op->getResult(0).replaceAllUsesWith(defined);
    op->erase();
  }
}
