// RVV instructions for one strip of lanes.

#ifndef TILE_LIB_CONVERSION_LINALGTORVV_STRIP_H
#define TILE_LIB_CONVERSION_LINALGTORVV_STRIP_H

#include "../Vectorize/Strip.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace tile::rvv {

using cpu::isVector;
using cpu::Vectors;

/// Narrow floats are held as i16, and indices as i64.
VectorType typeOf(const Vectors &vectors, Type element);

class Strip final : public cpu::Strip {
public:
  using cpu::Strip::Strip;

  Value load(const Stream &stream, Value address) override {
    return reload(stream, address, nullptr);
  }
  /// A vector takes the register and the tail of `replaced`, if that is given.
  Value reload(const Stream &stream, Value address, Value replaced);
  Values loadSegments(const Stream &stream, Value address,
                      unsigned count) override;
  void store(const Stream &stream, Value address, Value value) override;
  Value broadcast(Value value) override;
  Value add(Value lhs, Value rhs) override;
  /// `value` in the first `vl` lanes and `rest` in the others.
  Value withTail(Value value, Value rest);

private:
  bool isAbsorbed(Operation *op) const override;
  Values inputsOf(Operation *op) const override;
  Values lower(Operation *op, ValueRange inputs) override;
  Value createRamp(Type integer, Value first, Value step) override;
  Value scale(Value indices, Value factor) override;
  Value gather(Type element, Value address, Value offsets) override;
  Value lowerSingle(Operation *op, ValueRange operands);
  /// Empty if `op` is none of the ops that give a sum or product in two halves.
  Values lowerExtended(Operation *op, ValueRange operands);
  Value emit(StringRef instruction, Type element, ValueRange inputs);
  Value operand(Value value);
  Value reinterpret(Value vector, Type element);
  Value binary(StringRef instruction, StringRef reversed, Value lhs, Value rhs);
  Value divideByScalar(Value dividend, Value divisor);
  Value raiseTo(Value limit, Value x);
  Value shift(StringRef instruction, Value lhs, Value rhs);
  Value multiplyAdd(StringRef instruction, Value lhs, Value rhs, Value acc);
  Value select(Value condition, Value lhs, Value rhs);
  Value compare(arith::CmpIPredicate predicate, Value lhs, Value rhs);
  Value compare(arith::CmpFPredicate predicate, Value lhs, Value rhs);
  Value invert(Value mask);

  Value convert(Operation *op, Value input);
  Value resize(Value input, unsigned bits, bool isSigned);
  Value integerToFloat(Value input, Type to, bool isSigned);
  Value floatToInteger(Value input, unsigned bits, bool isSigned);
  Value widenFloat(Value input, Type from, Type to);
  Value narrowFloat(arith::TruncFOp op, Value input);
};

/// Whether a NaN in `value`, once vectorized, is the canonical one.
bool hasCanonicalNaN(Value value);
/// Splits sign extensions, so that integer products can use widening
/// multiplies.
void exposeWideningProducts(Operation *nest);
/// Whether `op` extends a factor that its multiply takes at half the width.
bool isPartOfWideningProduct(Operation *op);

} // namespace tile::rvv

#endif // TILE_LIB_CONVERSION_LINALGTORVV_STRIP_H
