#include "Bodies.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tile;

Type tile::computeType(Type element) {
  return isNarrowFloat(element) ? Float32Type::get(element.getContext())
                                : element;
}

/// One conversion, with neither side skipping over f32.
static Value emitConversion(ScalarBuilder &b, Value x, Type to) {
  Type from = x.getType();
  if (from == to)
    return x;
  bool widens = from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth();
  if (isa<IntegerType>(from)) {
    if (isa<FloatType>(to))
      return b.make<arith::SIToFPOp>(to, x);
    return widens ? b.make<arith::ExtSIOp>(to, x).getResult()
                  : b.make<arith::TruncIOp>(to, x).getResult();
  }
  if (isa<IntegerType>(to))
    return saturateToInteger(b, x, to, /*isSigned=*/true);
  if (widens)
    return b.make<arith::ExtFOp>(to, x);
  // The explicit mode keeps canonicalization from merging two roundings.
  auto narrowed = b.make<arith::TruncFOp>(to, x);
  narrowed.setRoundingmode(arith::RoundingMode::to_nearest_even);
  return narrowed;
}

Value tile::emitCast(ScalarBuilder &b, Value x, Type to) {
  if (x.getType() == to)
    return x;
  for (Type next : {computeType(x.getType()), computeType(to), to})
    x = emitConversion(b, x, next);
  return x;
}

Value tile::emitMultiplyAdd(ScalarBuilder &b, Value lhs, Value rhs, Value acc) {
  lhs = emitCast(b, lhs, acc.getType());
  rhs = emitCast(b, rhs, acc.getType());
  if (isa<FloatType>(acc.getType()))
    return b.make<math::FmaOp>(lhs, rhs, acc);
  return b.add(acc, b.mul(lhs, rhs));
}

template <typename FloatOp, typename IntegerOp>
static Value emitEither(ScalarBuilder &b, Value lhs, Value rhs) {
  if (isa<FloatType>(lhs.getType()))
    return b.make<FloatOp>(lhs, rhs);
  return b.make<IntegerOp>(lhs, rhs);
}

static Value emitComparison(ScalarBuilder &b, StringRef relation, Value lhs,
                            Value rhs) {
  using Real = arith::CmpFPredicate;
  using Integer = arith::CmpIPredicate;
  auto [real, integer] = llvm::StringSwitch<std::pair<Real, Integer>>(relation)
                             .Case("eq", {Real::OEQ, Integer::eq})
                             .Case("ne", {Real::UNE, Integer::ne})
                             .Case("lt", {Real::OLT, Integer::slt})
                             .Case("le", {Real::OLE, Integer::sle})
                             .Case("gt", {Real::OGT, Integer::sgt})
                             .Default({Real::OGE, Integer::sge});
  Type type = computeType(lhs.getType());
  lhs = emitCast(b, lhs, type);
  rhs = emitCast(b, rhs, type);
  if (isa<FloatType>(type))
    return b.make<arith::CmpFOp>(real, lhs, rhs);
  return b.make<arith::CmpIOp>(integer, lhs, rhs);
}

Value tile::emitElementwise(ScalarBuilder &b, Operation *op,
                            ValueRange operands) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (isa<CastOp, TransposeOp>(op))
    return emitCast(b, operands.front(), element);
  if (auto compare = dyn_cast<CompareOp>(op))
    return emitComparison(b, compare.getRelation(), operands[0], operands[1]);
  if (isa<SelectOp>(op))
    return b.make<arith::SelectOp>(operands[0], operands[1], operands[2]);

  Values x;
  for (Value operand : operands)
    x.push_back(emitCast(b, operand, computeType(element)));
  auto max = emitEither<arith::MaxNumFOp, arith::MaxSIOp>;
  auto min = emitEither<arith::MinNumFOp, arith::MinSIOp>;
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](AddOp) { return b.add(x[0], x[1]); })
          .Case([&](SubOp) { return b.sub(x[0], x[1]); })
          .Case([&](MulOp) { return b.mul(x[0], x[1]); })
          .Case([&](DivOp) { return b.make<arith::DivFOp>(x[0], x[1]); })
          .Case([&](MaxOp) { return max(b, x[0], x[1]); })
          .Case([&](MinOp) { return min(b, x[0], x[1]); })
          .Case([&](ReluOp) { return max(b, x[0], b.zero(x[0].getType())); })
          .Case([&](AxpyOp) { return emitMultiplyAdd(b, x[0], x[1], x[2]); });
  return emitCast(b, result, element);
}
