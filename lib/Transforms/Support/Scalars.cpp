#include "tile/Transforms/Scalars.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <cmath>

using namespace tile;

static bool isFloat(Value value) { return isa<FloatType>(value.getType()); }

Value ScalarBuilder::integer(Type type, int64_t value) {
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  return make<arith::ConstantOp>(getIntegerAttr(
      type, APInt(bits, value, /*isSigned=*/true, /*implicitTrunc=*/true)));
}

Value ScalarBuilder::real(Type type, double value) {
  return make<arith::ConstantOp>(getFloatAttr(type, value));
}

Value ScalarBuilder::add(Value a, Value b) {
  return isFloat(a) ? make<arith::AddFOp>(a, b) : fold<arith::AddIOp>(a, b);
}

Value ScalarBuilder::sub(Value a, Value b) {
  return isFloat(a) ? make<arith::SubFOp>(a, b) : fold<arith::SubIOp>(a, b);
}

Value ScalarBuilder::mul(Value a, Value b) {
  return isFloat(a) ? make<arith::MulFOp>(a, b) : fold<arith::MulIOp>(a, b);
}

Value ScalarBuilder::negate(Value condition) {
  return fold<arith::XOrIOp>(condition, integer(getI1Type(), 1));
}

Value ScalarBuilder::equal(Value a, Value b) {
  return isFloat(a) ? fold<arith::CmpFOp>(arith::CmpFPredicate::OEQ, a, b)
                    : fold<arith::CmpIOp>(arith::CmpIPredicate::eq, a, b);
}

Value ScalarBuilder::less(Value a, Value b) {
  return isFloat(a) ? fold<arith::CmpFOp>(arith::CmpFPredicate::OLT, a, b)
                    : fold<arith::CmpIOp>(arith::CmpIPredicate::slt, a, b);
}

Value ScalarBuilder::lessEqual(Value a, Value b) {
  return isFloat(a) ? fold<arith::CmpFOp>(arith::CmpFPredicate::OLE, a, b)
                    : fold<arith::CmpIOp>(arith::CmpIPredicate::sle, a, b);
}

Value ScalarBuilder::isNaN(Value a) {
  return fold<arith::CmpFOp>(arith::CmpFPredicate::UNE, a, a);
}

Values ScalarBuilder::forLoop(Value from, Value to, Value step,
                              ValueRange inits,
                              function_ref<Values(Value, ValueRange)> body) {
  return make<scf::ForOp>(
             from, to, step, inits,
             [&](OpBuilder &, Location, Value i, ValueRange carried) {
               make<scf::YieldOp>(body(i, carried));
             })
      .getResults();
}

void ScalarBuilder::forLoop(Value from, Value to, Value step,
                            function_ref<void(Value)> body) {
  forLoop(from, to, step, {}, [&](Value i, ValueRange) {
    body(i);
    return Values();
  });
}

void ScalarBuilder::forEach(ValueRange extents,
                            function_ref<void(ValueRange)> body) {
  scf::buildLoopNest(
      *this, getLoc(), Values(extents.size(), index(0)), extents,
      Values(extents.size(), index(1)),
      [&](OpBuilder &, Location, ValueRange indices) { body(indices); });
}

Values ScalarBuilder::whileLoop(ValueRange inits,
                                function_ref<Value(ValueRange)> condition,
                                function_ref<Values(ValueRange)> body) {
  return make<scf::WhileOp>(
             inits.getTypes(), inits,
             [&](OpBuilder &, Location, ValueRange carried) {
               make<scf::ConditionOp>(condition(carried), carried);
             },
             [&](OpBuilder &, Location, ValueRange carried) {
               make<scf::YieldOp>(body(carried));
             })
      .getResults();
}

Values ScalarBuilder::ifElse(Value condition, function_ref<Values()> then,
                             function_ref<Values()> otherwise) {
  if (std::optional<int64_t> known = getConstantIntValue(condition))
    return *known ? then() : otherwise();
  return make<scf::IfOp>(
             condition,
             [&](OpBuilder &, Location) { make<scf::YieldOp>(then()); },
             [&](OpBuilder &, Location) { make<scf::YieldOp>(otherwise()); })
      .getResults();
}

void ScalarBuilder::ifThen(Value condition, function_ref<void()> then) {
  if (std::optional<int64_t> known = getConstantIntValue(condition)) {
    if (*known)
      then();
    return;
  }
  auto branch = make<scf::IfOp>(condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  then();
}

Value tile::divideUp(ScalarBuilder &b, Value count, int64_t size) {
  return b.div(b.add(count, b.index(size - 1)), b.index(size));
}

Value tile::productOf(ScalarBuilder &b, ValueRange extents) {
  Value product = b.index(1);
  for (Value extent : extents)
    product = b.mul(extent, product);
  return product;
}

Value tile::spareDivisor(ScalarBuilder &b, Value divisor, int64_t unwanted) {
  Type type = divisor.getType();
  return b.select(b.equal(divisor, b.integer(type, unwanted)),
                  b.integer(type, 1), divisor);
}

Value tile::countTrips(ScalarBuilder &b, Value from, Value to, Value step,
                       bool isUnsigned) {
  Value runs = b.fold<arith::CmpIOp>(isUnsigned ? arith::CmpIPredicate::ult
                                                : arith::CmpIPredicate::slt,
                                     from, to);
  Value last =
      b.div(b.sub(b.sub(to, from), b.index(1)), spareDivisor(b, step, 0));
  last = b.fold<arith::MinUIOp>(last, b.index(INT64_MAX - 1));
  return b.select(runs, b.add(last, b.index(1)), b.index(0));
}

Value tile::multiplyUpTo(ScalarBuilder &b, Value x, Value y, int64_t most) {
  Values wide;
  b.createOrFold<arith::MulUIExtendedOp>(wide, x, y);
  return b.select(b.equal(wide[1], b.index(0)),
                  b.fold<arith::MinUIOp>(wide[0], b.index(most)),
                  b.index(most));
}

Value tile::saturateToInteger(ScalarBuilder &b, Value x, Type to,
                              bool isSigned) {
  unsigned bits = to.getIntOrFloatBitWidth();
  double limit = std::ldexp(1.0, static_cast<int>(bits - isSigned));
  Value result = b.zero(to);
  // One bit has no value between its limits.
  if (bits > 1 && isSigned)
    result = b.select(b.isNaN(x), result, b.make<arith::FPToSIOp>(to, x));
  else if (bits > 1)
    result = b.select(b.less(b.zero(x.getType()), x),
                      b.make<arith::FPToUIOp>(to, x), result);
  if (isSigned)
    result = b.select(b.lessEqual(x, b.real(x.getType(), -limit)),
                      b.integer(to, llvm::minIntN(bits)), result);
  return b.select(b.lessEqual(b.real(x.getType(), limit), x),
                  b.integer(to, isSigned ? llvm::maxIntN(bits) : -1), result);
}

Values tile::delinearize(ScalarBuilder &b, Value position, ValueRange extents) {
  Values indices(extents.size());
  for (size_t dim = extents.size(); dim-- > 0;) {
    indices[dim] = dim == 0 ? position : b.rem(position, extents[dim]);
    if (dim != 0)
      position = b.div(position, extents[dim]);
  }
  return indices;
}

Value tile::createStackBuffer(Operation *user, ArrayRef<int64_t> shape,
                              Type element) {
  auto builder =
      OpBuilder::atBlockBegin(&user->getParentOfType<func::FuncOp>().front());
  return memref::AllocaOp::create(builder, user->getLoc(),
                                  MemRefType::get(shape, element));
}
