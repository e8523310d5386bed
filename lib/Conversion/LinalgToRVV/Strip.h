// Vector code for one strip of lanes.

#ifndef TILE_LIB_CONVERSION_LINALGTORVV_STRIP_H
#define TILE_LIB_CONVERSION_LINALGTORVV_STRIP_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "tile/Conversion/Layout.h"

#include <map>

namespace tile::rvv {

struct Extensions {
  bool zvfh = false;
  bool zvfbfmin = false;
};

/// The loop that runs along the lanes, and `n` in every `vector<[n]xT>`.
struct Vectors {
  unsigned loop = 0;
  int64_t lanes = 1;
  Extensions extensions;

  /// Narrow floats are held as i16, and indices as i64.
  VectorType typeOf(Type element) const;
};

/// Each value is either a vector of `vl` lanes or, if it is the same in all of
/// them, a scalar of its original type. A strip emits into one block.
class Strip {
public:
  Strip(ScalarBuilder &b, const Vectors &vectors, Value vl)
      : b(b), vectors(vectors), vl(vl) {}

  /// A vector takes the register and the tail of `replaced`, if that is given.
  Value load(const Stream &stream, Value address, Value replaced = {});
  void store(const Stream &stream, Value address, Value value);

  /// As Stage::instantiate, but asking for each element when it is first used.
  /// Work that an earlier call did on the same values is not repeated.
  Values run(const Stage &stage, function_ref<Value(size_t)> element,
             Value accumulator = {});

  Value broadcast(Value value);
  Value add(Value lhs, Value rhs);
  /// `value` in the first `vl` lanes and `rest` in the others.
  Value withTail(Value value, Value rest);

  /// The first op met that has no vector form. It leaves the code unusable.
  Operation *obstacle() const { return unsupported; }

private:
  Values runOp(Operation *op, Operation *product, ValueRange operands,
               IRMapping &known);
  Value lower(Operation *op, ValueRange operands);
  /// Empty if `op` is none of the ops that give a sum or product in two halves.
  Values lowerExtended(Operation *op, ValueRange operands);
  Value emit(StringRef instruction, Type element, ValueRange inputs);
  Value operand(Value value);
  Value reinterpret(Value vector, Type element);
  Value binary(StringRef instruction, StringRef reversed, Value lhs, Value rhs);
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

  ScalarBuilder &b;
  Vectors vectors;
  Value vl;
  /// The accumulator of the stage being run, if it is a step.
  Value running;
  Operation *unsupported = nullptr;
  std::map<SmallVector<const void *, 4>, Values> done;
};

/// Splits sign extensions, so that integer products can use widening
/// multiplies.
void exposeWideningProducts(Operation *nest);
/// Whether `op` extends a factor that its multiply takes at half the width.
bool isPartOfWideningProduct(Operation *op);

Value loadScalar(ScalarBuilder &b, const Stream &stream, Value address);

inline bool isVector(Value value) { return isa<VectorType>(value.getType()); }

} // namespace tile::rvv

#endif // TILE_LIB_CONVERSION_LINALGTORVV_STRIP_H
