// The scalar ops that one instruction takes together: a product and its add, an
// extension and its use, and a comparison and its select.

#include "Strip.h"

#include "mlir/IR/Matchers.h"

using namespace tile;
using namespace tile::rvv;

/// The op that computes `value` for `user` alone, if it is an `Op`.
template <typename Op>
static Op producedFor(Operation *user, Value value) {
  auto producer = value.getDefiningOp<Op>();
  return producer && value.hasOneUse() &&
                 producer->getBlock() == user->getBlock()
             ? producer
             : nullptr;
}

/// The multiplication that `op`, an integer add, can take in as one vmacc.
static Operation *absorbedProduct(Operation *op) {
  if (isa<arith::AddIOp>(op) && !op->getResult(0).getType().isInteger(1))
    for (Value term : op->getOperands())
      if (auto product = producedFor<arith::MulIOp>(op, term))
        return product;
  return nullptr;
}

/// Whether `op` is an absorbed product of two sign extensions, each from a type
/// that `fits` in half of its width.
static bool
multipliesExtensions(Operation *op,
                     function_ref<bool(unsigned from, unsigned half)> fits) {
  return op->hasOneUse() && absorbedProduct(*op->user_begin()) == op &&
         llvm::all_of(op->getOperands(), [&](Value factor) {
           auto extension = producedFor<arith::ExtSIOp>(op, factor);
           if (!extension)
             return false;
           Type from = extension.getIn().getType(), to = factor.getType();
           return from.isInteger() && to.isInteger() &&
                  from.getIntOrFloatBitWidth() >= 8 &&
                  fits(from.getIntOrFloatBitWidth(),
                       to.getIntOrFloatBitWidth() / 2);
         });
}

static bool isWidening(Operation *product) {
  return multipliesExtensions(product, std::equal_to<>());
}

bool rvv::isPartOfWideningProduct(Operation *op) {
  return isa<arith::ExtSIOp>(op) && op->hasOneUse() &&
         isWidening(*op->user_begin());
}

void rvv::exposeWideningProducts(Operation *nest) {
  nest->walk([](arith::MulIOp product) {
    if (!multipliesExtensions(product, std::less_equal<>()))
      return;
    for (Value factor : product->getOperands()) {
      auto extension = factor.getDefiningOp<arith::ExtSIOp>();
      ScalarBuilder b(extension);
      Type half =
          b.getIntegerType(factor.getType().getIntOrFloatBitWidth() / 2);
      if (extension.getIn().getType() != half)
        extension->setOperand(0,
                              b.make<arith::ExtSIOp>(half, extension.getIn()));
    }
  });
}

/// The extension from f32 that `op`, an add of f64, can take in as one vfwadd.
static Operation *absorbedExtension(Operation *op) {
  if (isa<arith::AddFOp>(op) && op->getResultTypes()[0].isF64())
    for (Value term : op->getOperands())
      if (auto extension = producedFor<arith::ExtFOp>(op, term);
          extension && extension.getIn().getType().isF32())
        return extension;
  return nullptr;
}

/// The test of `op` if that is `x < limit ? limit : x`, with a negative limit.
/// The canonical NaN is positive, so one vminu on the bits gives the same.
static Operation *absorbedBound(Operation *op) {
  auto choice = dyn_cast<arith::SelectOp>(op);
  auto test =
      choice ? producedFor<arith::CmpFOp>(op, choice.getCondition()) : nullptr;
  APFloat limit(0.0), chosen(0.0);
  return test && test.getPredicate() == arith::CmpFPredicate::OLT &&
                 test.getLhs() == choice.getFalseValue() &&
                 choice.getType().isF32() && hasCanonicalNaN(test.getLhs()) &&
                 matchPattern(test.getRhs(), m_ConstantFloat(&limit)) &&
                 matchPattern(choice.getTrueValue(),
                              m_ConstantFloat(&chosen)) &&
                 limit.isNegative() && limit.isNormal() && limit == chosen
             ? test
             : nullptr;
}

Value Strip::raiseTo(Value limit, Value x) {
  Type bits = b.getI32Type();
  return reinterpret(
      binary("vminu", "", reinterpret(x, bits), convertElement(b, limit, bits)),
      limit.getType());
}

bool Strip::isAbsorbed(Operation *op) const {
  if (!op->hasOneUse())
    return false;
  Operation *user = *op->user_begin();
  return absorbedProduct(user) == op || absorbedExtension(user) == op ||
         absorbedBound(user) == op || isPartOfWideningProduct(op);
}

/// An add has the inputs of the op that it absorbs first.
Values Strip::inputsOf(Operation *op) const {
  if (Operation *test = absorbedBound(op))
    return {test->getOperand(0), test->getOperand(1), op->getOperand(1)};
  if (Operation *extension = absorbedExtension(op))
    return {extension->getOperand(0),
            op->getOperand(op->getOperand(0) == extension->getResult(0))};
  Operation *product = absorbedProduct(op);
  Values inputs;
  if (product)
    for (Value factor : product->getOperands())
      inputs.push_back(
          isWidening(product) ? factor.getDefiningOp()->getOperand(0) : factor);
  for (Value value : op->getOperands())
    if (!product || value != product->getResult(0))
      inputs.push_back(value);
  return inputs;
}

Values Strip::lower(Operation *op, ValueRange inputs) {
  if (absorbedBound(op))
    return {raiseTo(inputs[1], inputs[0])};
  if (absorbedExtension(op))
    return {
        emit("vfwadd.w", b.getF64Type(), {broadcast(inputs[1]), inputs[0]})};
  if (Operation *product = absorbedProduct(op))
    return {multiplyAdd(isWidening(product) ? "vwmacc" : "vmacc", inputs[0],
                        inputs[1], inputs[2])};
  if (Values halves = lowerExtended(op, inputs); !halves.empty())
    return halves;
  Value result = lowerSingle(op, inputs);
  return result ? Values{result} : Values();
}
