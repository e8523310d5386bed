// An elementwise op's Jacobian is diagonal, so one formula serves both modes.

#include "Rules.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;

namespace {

/// A request for `seed` times the slope of the result in operand `position`.
struct Partial {
  TileBuilder &b;
  Operation *op;
  unsigned position;
  Value seed;

  Value operand(unsigned i = 0) const { return op->getOperand(i); }
  Value result() const { return op->getResult(0); }
  Value constant(double value) const { return b.constant(result(), value); }
  Value times(Value slope) const { return b.times(seed, slope); }
};

using Formula = Value (*)(const Partial &);

} // namespace

static Value ofIdentity(const Partial &d) { return d.seed; }

static Value ofNegation(const Partial &d) { return d.b.negated(d.seed); }

static Value ofDifference(const Partial &d) {
  return d.position == 0 ? d.seed : ofNegation(d);
}

/// Serves an FMA too, whose third operand is only added.
static Value ofProduct(const Partial &d) {
  return d.position == 2 ? d.seed : d.times(d.operand(1 - d.position));
}

static Value ofQuotient(const Partial &d) {
  Value scaled = d.b.over(d.seed, d.operand(1));
  return d.position == 0 ? scaled : d.b.negated(d.b.times(scaled, d.result()));
}

static Value ofRemainder(const Partial &d) {
  if (d.position == 0)
    return d.seed;
  return d.times(d.b.over(d.b.minus(d.result(), d.operand(0)), d.operand(1)));
}

/// A tie goes to the second operand, so that max(x, 0) agrees with relu.
static Value ofExtremum(const Partial &d) {
  return d.b.where(d.b.make<CompareOp>(d.position == 0 ? "ne" : "eq",
                                       d.result(), d.operand(1)),
                   d.seed);
}

static Value ofRelu(const Partial &d) {
  return d.b.where(d.b.make<CompareOp>("gt", d.result(), d.constant(0)),
                   d.seed);
}

static Value ofSelection(const Partial &d) {
  if (d.position == 1)
    return d.b.where(d.operand(), d.seed);
  return d.b.make<SelectOp>(d.operand(), d.constant(0), d.seed);
}

/// For abs and copysign, which keep or flip the sign of their first operand.
static Value ofSignChange(const Partial &d) {
  if (d.position != 0)
    return nullptr;
  Value kept = d.b.make<CompareOp>("eq", d.result(), d.operand());
  return d.b.where(d.b.make<CompareOp>("ne", d.operand(), d.constant(0)),
                   d.b.make<SelectOp>(kept, d.seed, ofNegation(d)));
}

static Value ofSqrt(const Partial &d) {
  return d.b.over(d.seed, d.b.plus(d.result(), d.result()));
}

static Value ofRsqrt(const Partial &d) {
  return d.times(
      d.b.over(d.b.times(d.result(), d.constant(-0.5)), d.operand()));
}

static Value ofExp(const Partial &d) { return d.times(d.result()); }

static Value ofLog(const Partial &d) { return d.b.over(d.seed, d.operand()); }

static Value ofTanh(const Partial &d) {
  return d.times(d.b.times(d.b.minus(d.constant(1), d.result()),
                           d.b.plus(d.constant(1), d.result())));
}

static Value ofErf(const Partial &d) {
  Value bell =
      d.b.make<math::ExpOp>(d.b.negated(d.b.times(d.operand(), d.operand())));
  return d.times(d.b.times(bell, d.constant(2 * llvm::numbers::inv_sqrtpi)));
}

template <Formula Scale>
static void tangent(Operation *op, Sweep &sweep) {
  for (auto [position, operand] : llvm::enumerate(op->getOperands()))
    if (Value seed = sweep.get(operand))
      sweep.add(
          op->getResult(0),
          Scale({sweep.builder(), op, static_cast<unsigned>(position), seed}));
}

template <Formula Scale>
static void adjoints(Operation *op, Sweep &sweep) {
  Value seed = sweep.get(op->getResult(0));
  for (OpOperand &operand : op->getOpOperands())
    if (sweep.isActive(operand.get()))
      sweep.add(operand.get(),
                Scale({sweep.builder(), op, operand.getOperandNumber(), seed}));
}

template <Formula Scale, typename... Ops>
static void attach(MLIRContext &context) {
  attachRules<tangent<Scale>, adjoints<Scale>, Ops...>(context);
}

void tile::attachElementwiseRules(MLIRContext &context) {
  // Sweep::add does the casting and the broadcasting, and undoes them.
  attach<ofIdentity, AddOp, BroadcastOp, CastOp, SharedOp, arith::AddFOp,
         arith::ExtFOp, arith::TruncFOp, tensor::CastOp, tensor::SplatOp>(
      context);
  attach<ofNegation, arith::NegFOp>(context);
  attach<ofDifference, SubOp, arith::SubFOp>(context);
  attach<ofProduct, MulOp, arith::MulFOp, math::FmaOp>(context);
  attach<ofQuotient, DivOp, arith::DivFOp>(context);
  attach<ofRemainder, arith::RemFOp>(context);
  attach<ofExtremum, MaxOp, MinOp, arith::MaxNumFOp, arith::MinNumFOp,
         arith::MaximumFOp, arith::MinimumFOp>(context);
  attach<ofRelu, ReluOp>(context);
  attach<ofSelection, SelectOp, arith::SelectOp>(context);
  attach<ofSignChange, math::AbsFOp, math::CopySignOp>(context);
  attach<ofSqrt, math::SqrtOp>(context);
  attach<ofRsqrt, math::RsqrtOp>(context);
  attach<ofExp, math::ExpOp>(context);
  attach<ofLog, math::LogOp>(context);
  attach<ofTanh, math::TanhOp>(context);
  attach<ofErf, math::ErfOp>(context);
}
