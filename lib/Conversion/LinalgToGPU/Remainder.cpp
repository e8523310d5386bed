// arith.remf by long division, each step of which is exact. NVPTX's own form
// multiplies back a rounded quotient.

#include "Emitters.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "tile/Dialect/Tile/Shapes.h"

#include <limits>

using namespace tile;

void nvvm::expandRemainder(arith::RemFOp op) {
  ScalarBuilder b(op);
  Type type = accumulatorType(op.getType());
  auto widen = [&](Value x) {
    return x.getType() == type ? x : b.make<arith::ExtFOp>(type, x);
  };
  Value x = widen(op.getLhs());
  Value dividend = b.make<math::AbsFOp>(x),
        divisor = b.make<math::AbsFOp>(widen(op.getRhs()));
  auto divide = [&] {
    Value multiple = b.whileLoop(
        divisor,
        [&](ValueRange m) { return b.lessEqual(b.add(m[0], m[0]), dividend); },
        [&](ValueRange m) { return Values{b.add(m[0], m[0])}; })[0];
    Value rest = b.whileLoop(
        {dividend, multiple},
        [&](ValueRange state) { return b.lessEqual(divisor, state[0]); },
        [&](ValueRange state) {
          return Values{b.select(b.lessEqual(state[1], state[0]),
                                 b.sub(state[0], state[1]), state[0]),
                        b.mul(state[1], b.real(type, 0.5))};
        })[0];
    return Values{b.make<math::CopySignOp>(rest, x)};
  };
  using Limits = std::numeric_limits<double>;
  Value result = b.ifElse(
      b.both(b.less(dividend, b.real(type, Limits::infinity())),
             b.less(b.zero(type), divisor)),
      divide, [&] { return Values{b.real(type, Limits::quiet_NaN())}; })[0];
  op.replaceAllUsesWith(type == op.getType()
                            ? result
                            : b.make<arith::TruncFOp>(op.getType(), result));
  op.erase();
}
