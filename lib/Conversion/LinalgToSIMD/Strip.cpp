// A strip's arithmetic: each scalar op, on vectors.

#include "Strip.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace tile;
using namespace tile::simd;

Value simd::extractLanes(ScalarBuilder &b, Value vector, int64_t first,
                         int64_t count) {
  return b.make<vector::ShuffleOp>(
      vector, vector, llvm::to_vector(llvm::seq(first, first + count)));
}

Value Strip::broadcast(Value value) {
  if (cpu::isVector(value))
    return value;
  return b.make<vector::BroadcastOp>(typeOf(value.getType()), value);
}

Value Strip::add(Value lhs, Value rhs) {
  lhs = broadcast(lhs);
  rhs = broadcast(rhs);
  if (isa<FloatType>(getElementTypeOrSelf(lhs)))
    return b.make<arith::AddFOp>(lhs, rhs);
  return b.make<arith::AddIOp>(lhs, rhs);
}

Value Strip::laneNumbers(Type integer) {
  SmallVector<APInt> numbers;
  for (int64_t lane : llvm::seq(vectors.lanes))
    numbers.emplace_back(integer.getIntOrFloatBitWidth(), lane);
  return b.make<arith::ConstantOp>(
      DenseElementsAttr::get(typeOf(integer), numbers));
}

Value Strip::mask() {
  // Narrower numbers would take fewer registers, but AVX2's masks are this
  // wide.
  Type type = b.getI32Type();
  return b.make<arith::CmpIOp>(arith::CmpIPredicate::slt, laneNumbers(type),
                               broadcast(convertElement(b, vl, type)));
}

Value Strip::withTail(Value value, Value rest) {
  value = broadcast(value);
  return isWhole() ? value
                   : b.make<arith::SelectOp>(mask(), value, broadcast(rest));
}

static bool dividesIntegers(Operation *op) {
  return isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(
      op);
}

Values Strip::lower(Operation *op, ValueRange inputs) {
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return {};
  Values operands = broadcastAll(inputs);
  // The lanes that are not in use hold zeros, and a division by one traps.
  if (dividesIntegers(op) && cpu::isVector(inputs[1]))
    operands[1] =
        withTail(operands[1], b.integer(op->getOperand(1).getType(), 1));

  // Lowering turns f16 into i16 everywhere but in LLVM's own ops.
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  VectorType bits = typeOf(b.getI16Type());
  if (isa<arith::ExtFOp>(op) && from.isF16())
    return {b.make<LLVM::FPExtOp>(
        typeOf(to), b.make<LLVM::BitcastOp>(
                        typeOf(from), convert(operands[0], b.getI16Type())))};
  if (isa<arith::TruncFOp>(op) && to.isF16())
    return {convert(b.make<LLVM::BitcastOp>(
                        bits, b.make<LLVM::FPTruncOp>(typeOf(to), operands[0])),
                    to)};

  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  for (Value result : copy->getResults())
    result.setType(typeOf(result.getType()));
  return copy->getResults();
}
