// A terse builder for scalar arithmetic and loops.

#ifndef TILE_TRANSFORMS_SCALARS_H
#define TILE_TRANSFORMS_SCALARS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"
#include "tile/Namespace.h"

namespace tile {

using Values = SmallVector<Value>;

/// Integer operands are signed. Nested regions are built with the same builder,
/// so a callback keeps using it.
class ScalarBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  explicit ScalarBuilder(Operation *before)
      : ImplicitLocOpBuilder(before->getLoc(), before) {}

  template <typename Op, typename... Args>
  Op make(Args &&...args) {
    return Op::create(*this, getLoc(), std::forward<Args>(args)...);
  }
  template <typename Op, typename... Args>
  Value fold(Args &&...args) {
    return createOrFold<Op>(std::forward<Args>(args)...);
  }

  Value index(int64_t value) { return make<arith::ConstantIndexOp>(value); }
  Value integer(Type type, int64_t value);
  Value real(Type type, double value);
  Value zero(Type type) { return make<arith::ConstantOp>(getZeroAttr(type)); }

  Value add(Value a, Value b);
  Value sub(Value a, Value b);
  Value mul(Value a, Value b);
  Value min(Value a, Value b) { return fold<arith::MinSIOp>(a, b); }
  Value max(Value a, Value b) { return fold<arith::MaxSIOp>(a, b); }
  Value both(Value a, Value b) { return fold<arith::AndIOp>(a, b); }
  Value either(Value a, Value b) { return fold<arith::OrIOp>(a, b); }
  Value negate(Value condition);
  Value equal(Value a, Value b);
  Value less(Value a, Value b);
  Value lessEqual(Value a, Value b);
  Value isNaN(Value a);
  Value select(Value condition, Value a, Value b) {
    return fold<arith::SelectOp>(condition, a, b);
  }
  /// Quotient and remainder of numbers that are not negative.
  Value div(Value a, Value b) { return fold<arith::DivUIOp>(a, b); }
  Value rem(Value a, Value b) { return fold<arith::RemUIOp>(a, b); }

  Values forLoop(Value from, Value to, Value step, ValueRange inits,
                 function_ref<Values(Value, ValueRange)> body);
  void forLoop(Value from, Value to, Value step,
               function_ref<void(Value)> body);
  /// One loop from zero for each extent, outermost first.
  void forEach(ValueRange extents, function_ref<void(ValueRange)> body);
  Values whileLoop(ValueRange inits, function_ref<Value(ValueRange)> condition,
                   function_ref<Values(ValueRange)> body);
  Values ifElse(Value condition, function_ref<Values()> then,
                function_ref<Values()> otherwise);
  void ifThen(Value condition, function_ref<void()> then);
};

Value divideUp(ScalarBuilder &b, Value count, int64_t size);
Value productOf(ScalarBuilder &b, ValueRange extents);

/// `divisor`, or 1 where it is `unwanted`. A division that has been spared 0,
/// and before that -1 if it is signed, may move ahead of its checks.
Value spareDivisor(ScalarBuilder &b, Value divisor, int64_t unwanted);

/// How often a loop runs, whatever its bounds; at most the highest index. The
/// step is read as unsigned.
Value countTrips(ScalarBuilder &b, Value from, Value to, Value step,
                 bool isUnsigned = false);

/// The product of two unsigned indices, or `most` if that is less.
Value multiplyUpTo(ScalarBuilder &b, Value x, Value y, int64_t most);

/// Truncates an f32 or f64 to the nearest integer that `to` holds. A NaN gives
/// zero.
Value saturateToInteger(ScalarBuilder &b, Value x, Type to, bool isSigned);

/// The indices of element `position` of a row-major array.
Values delinearize(ScalarBuilder &b, Value position, ValueRange extents);

/// A buffer at the top of the frame of the function that holds `user`.
Value createStackBuffer(Operation *user, ArrayRef<int64_t> shape, Type element);

} // namespace tile

#endif // TILE_TRANSFORMS_SCALARS_H
