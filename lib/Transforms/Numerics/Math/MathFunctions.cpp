// Finds each math op's formula, and converts the types that formulas lack.

#include "MathFunctions.h"

#include "Families.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace tile;
using namespace tile::expansion;

using Unary = Number (*)(Number);
using Binary = Number (*)(Number, Number);

static Unary unaryFormula(StringRef name) {
  return llvm::StringSwitch<Unary>(name)
      .Case("acos", expansion::acos)
      .Case("acosh", expansion::acosh)
      .Case("asin", expansion::asin)
      .Case("asinh", expansion::asinh)
      .Case("atan", expansion::atan)
      .Case("atanh", expansion::atanh)
      .Case("cbrt", expansion::cbrt)
      .Case("ceil", expansion::ceil)
      .Case("cos", expansion::cos)
      .Case("cosh", expansion::cosh)
      .Case("ctlz", expansion::ctlz)
      .Case("ctpop", expansion::ctpop)
      .Case("cttz", expansion::cttz)
      .Case("erf", expansion::erf)
      .Case("erfc", expansion::erfc)
      .Case("exp", expansion::exp)
      .Case("exp2", expansion::exp2)
      .Case("expm1", expansion::expm1)
      .Case("floor", expansion::floor)
      .Case("log", expansion::log)
      .Case("log10", expansion::log10)
      .Case("log1p", expansion::log1p)
      .Case("log2", expansion::log2)
      .Case("round", expansion::round)
      .Case("roundeven", expansion::roundEven)
      .Case("rsqrt", expansion::rsqrt)
      .Case("sin", expansion::sin)
      .Case("sinh", expansion::sinh)
      .Case("tan", expansion::tan)
      .Case("tanh", expansion::tanh)
      .Case("trunc", expansion::trunc)
      .Default(nullptr);
}

static Unary quickFormula(StringRef name) {
  return llvm::StringSwitch<Unary>(name)
      .Case("erf", quickErf)
      .Case("exp", quickExp)
      .Case("tanh", quickTanh)
      .Default(nullptr);
}

static Binary binaryFormula(StringRef name) {
  return llvm::StringSwitch<Binary>(name)
      .Case("atan2", expansion::atan2)
      .Case("fpowi", expansion::fpowi)
      .Case("ipowi", expansion::ipowi)
      .Case("powf", expansion::powf)
      .Default(nullptr);
}

/// Whether `x` was a normal number in the type that it was widened from.
static Number isNormalIn(FloatType type, Number x) {
  APFloat least = APFloat::getSmallestNormalized(type.getFloatSemantics());
  Number size = abs(x), isFinite = size < INFINITY;
  return isFinite & (size >= least.convertToDouble());
}

static Number clamp(Number x, Number least, Number most) {
  ScalarBuilder &b = *x.builder;
  return x.with(b.make<arith::MinimumFOp>(
      b.make<arith::MaximumFOp>(x.value, least.value), most.value));
}

/// The results of `op` on `x`, or none if every target has the op itself.
static SmallVector<Number, 2> evaluate(Operation *op, ArrayRef<Number> x,
                                       bool isQuick) {
  StringRef name = op->getName().stripDialect();
  if (Unary formula = quickFormula(name); formula && isQuick && !x[0].isF64())
    return {formula(x[0])};
  if (Unary formula = unaryFormula(name))
    return {formula(x[0])};
  if (Binary formula = binaryFormula(name))
    return {formula(x[0], x[1])};
  if (isa<math::SincosOp>(op)) {
    auto [sine, cosine] = sincos(x[0]);
    return {sine, cosine};
  }
  if (isa<math::ClampFOp>(op))
    return {clamp(x[0], x[1], x[2])};
  if (isa<math::IsNaNOp>(op))
    return {x[0].with(x[0].builder->isNaN(x[0].value))};
  if (isa<math::IsInfOp>(op))
    return {abs(x[0]) == INFINITY};
  if (isa<math::IsFiniteOp>(op))
    return {abs(x[0]) < INFINITY};
  if (isa<math::IsNormalOp>(op))
    return {isNormalIn(cast<FloatType>(op->getOperand(0).getType()), x[0])};
  if (isa<math::AbsIOp>(op) && x[0].width() == 1)
    return {x[0]};
  return {};
}

static Number convert(Number x, Type to) {
  return isa<FloatType>(to) ? x.toFloat(to) : x.toInteger(to);
}

/// The type that formulas compute in for `type`, if they can.
static Type computedType(Type type) {
  if (isNarrowFloat(type))
    return accumulatorType(type);
  if (type.isIndex())
    return IntegerType::get(type.getContext(), 64);
  return isa<Float32Type, Float64Type, IntegerType>(type) ? type : Type();
}

void tile::expandMathFunction(Operation *op, bool isQuick) {
  if (!isa_and_present<math::MathDialect>(op->getDialect()) ||
      !llvm::all_of(op->getOperandTypes(), computedType))
    return;
  Operation *previous = op->getPrevNode();
  ScalarBuilder b(op);
  SmallVector<Number> operands;
  for (Value operand : op->getOperands())
    operands.push_back(convert({b, operand}, computedType(operand.getType())));
  SmallVector<Number, 2> results = evaluate(op, operands, isQuick);
  for (auto [old, result] : llvm::zip(op->getResults(), results))
    old.replaceAllUsesWith(convert(result, old.getType()).value);

  // A formula may use only part of what a helper builds. The rest would count
  // against the registers when a schedule is chosen.
  for (Operation *built = op->getPrevNode(); built != previous;) {
    Operation *last = std::exchange(built, built->getPrevNode());
    if (last->use_empty())
      last->erase();
  }
  if (!results.empty())
    op->erase();
}
