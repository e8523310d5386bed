// An elementwise op's Jacobian is diagonal, so one formula serves both modes.

#include "Rules.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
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

static Value square(const Partial &d, Value x) { return d.b.times(x, x); }

/// 1 + sign * x * x, for the op's operand.
static Value oneAndSquare(const Partial &d, double sign) {
  return d.b.plus(d.constant(1),
                  d.b.times(d.constant(sign), square(d, d.operand())));
}

static Value overRoot(const Partial &d, Value x) {
  return d.times(d.b.make<math::RsqrtOp>(x));
}

static Value ofErfc(const Partial &d) { return d.b.negated(ofErf(d)); }

static Value ofExp2(const Partial &d) {
  return d.times(d.b.times(d.result(), d.constant(llvm::numbers::ln2)));
}

static Value ofExpm1(const Partial &d) {
  return d.times(d.b.make<math::ExpOp>(d.operand()));
}

static Value ofLog2(const Partial &d) {
  return d.b.times(ofLog(d), d.constant(llvm::numbers::log2e));
}

static Value ofLog10(const Partial &d) {
  return d.b.times(ofLog(d), d.constant(llvm::numbers::log10e));
}

static Value ofLog1p(const Partial &d) {
  return d.b.over(d.seed, d.b.plus(d.operand(), d.constant(1)));
}

static Value ofCbrt(const Partial &d) {
  return d.b.over(d.seed, d.b.times(d.constant(3), square(d, d.result())));
}

static Value ofSin(const Partial &d) {
  return d.times(d.b.make<math::CosOp>(d.operand()));
}

static Value ofCos(const Partial &d) {
  return d.b.negated(d.times(d.b.make<math::SinOp>(d.operand())));
}

static Value ofTan(const Partial &d) {
  return d.times(d.b.plus(d.constant(1), square(d, d.result())));
}

static Value ofSinh(const Partial &d) {
  return d.times(d.b.make<math::CoshOp>(d.operand()));
}

static Value ofCosh(const Partial &d) {
  return d.times(d.b.make<math::SinhOp>(d.operand()));
}

static Value ofAsin(const Partial &d) {
  return overRoot(d, oneAndSquare(d, -1));
}

static Value ofAcos(const Partial &d) { return d.b.negated(ofAsin(d)); }

static Value ofAtan(const Partial &d) {
  return d.b.over(d.seed, oneAndSquare(d, 1));
}

static Value ofAsinh(const Partial &d) {
  return overRoot(d, oneAndSquare(d, 1));
}

static Value ofAcosh(const Partial &d) {
  return overRoot(d, d.b.negated(oneAndSquare(d, -1)));
}

static Value ofAtanh(const Partial &d) {
  return d.b.over(d.seed, oneAndSquare(d, -1));
}

static Value ofAtan2(const Partial &d) {
  Value term =
      d.b.over(d.times(d.operand(1 - d.position)),
               d.b.plus(square(d, d.operand(0)), square(d, d.operand(1))));
  return d.position == 0 ? term : d.b.negated(term);
}

/// x^0 is flat in x, and 0^y in y, though the formulas give NaN there.
static Value ofPower(const Partial &d) {
  Value base = d.operand(0), exponent = d.operand(1), zero = d.constant(0);
  if (d.position == 1)
    return holdsFloats(exponent)
               ? d.b.where(d.b.make<CompareOp>("ne", d.result(), zero),
                           d.times(d.b.times(d.result(),
                                             d.b.make<math::LogOp>(base))))
               : nullptr;
  Value lower =
      holdsFloats(exponent)
          ? Value(d.b.make<math::PowFOp>(base,
                                         d.b.minus(exponent, d.constant(1))))
          : d.b.make<math::FPowIOp>(
                base,
                d.b.minus(exponent,
                          d.b.integer(getElementTypeOrSelf(exponent), 1)));
  Value factor = d.b.castLike(exponent, base);
  return d.b.where(d.b.make<CompareOp>("ne", factor, zero),
                   d.times(d.b.times(factor, lower)));
}

/// The operands are the value, its least and its greatest.
static Value ofClamp(const Partial &d) {
  Value atLeast = d.b.make<CompareOp>("eq", d.result(), d.operand(1)),
        atMost = d.b.make<CompareOp>("eq", d.result(), d.operand(2));
  if (d.position == 2)
    return d.b.where(atMost, d.seed);
  Value zero = d.constant(0), inside = d.b.make<SelectOp>(atMost, zero, d.seed);
  return d.position == 1 ? d.b.where(atLeast, inside)
                         : d.b.make<SelectOp>(atLeast, zero, inside);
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
  attach<ofErfc, math::ErfcOp>(context);
  attach<ofExp2, math::Exp2Op>(context);
  attach<ofExpm1, math::ExpM1Op>(context);
  attach<ofLog2, math::Log2Op>(context);
  attach<ofLog10, math::Log10Op>(context);
  attach<ofLog1p, math::Log1pOp>(context);
  attach<ofCbrt, math::CbrtOp>(context);
  attach<ofSin, math::SinOp>(context);
  attach<ofCos, math::CosOp>(context);
  attach<ofTan, math::TanOp>(context);
  attach<ofSinh, math::SinhOp>(context);
  attach<ofCosh, math::CoshOp>(context);
  attach<ofAsin, math::AsinOp>(context);
  attach<ofAcos, math::AcosOp>(context);
  attach<ofAtan, math::AtanOp>(context);
  attach<ofAsinh, math::AsinhOp>(context);
  attach<ofAcosh, math::AcoshOp>(context);
  attach<ofAtanh, math::AtanhOp>(context);
  attach<ofAtan2, math::Atan2Op>(context);
  attach<ofClamp, math::ClampFOp>(context);
  attach<ofPower, math::PowFOp, math::FPowIOp>(context);
}
