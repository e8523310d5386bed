// A strip's loads and stores, and the products that an add takes in.

#include "Strip.h"

#include "tile/Dialect/RVV/RVVOps.h"

using namespace tile;
using namespace tile::rvv;

VectorType rvv::typeOf(const Vectors &vectors, Type element) {
  return VectorType::get(vectors.lanes,
                         element.isInteger(1) ? element : memoryType(element),
                         true);
}

Value Strip::emit(StringRef instruction, Type element, ValueRange inputs) {
  return b.make<ComputeOp>(VectorType::get(vectors.lanes, element, true),
                           instruction, inputs, vl, Value());
}

/// A vector, or a scalar in the type that instructions take.
Value Strip::operand(Value value) {
  return isVector(value)
             ? value
             : convertElement(b, value, memoryType(value.getType()));
}

Value Strip::broadcast(Value value) {
  if (isVector(value))
    return value;
  Value scalar = operand(value);
  Value vector = emit(isa<FloatType>(scalar.getType()) ? "vfmv.v.f" : "vmv.v.x",
                      scalar.getType(), scalar);
  return value.getType().isInteger(1) ? resize(vector, 1, false) : vector;
}

Value Strip::withTail(Value value, Value rest) {
  if (cast<VectorType>(rest.getType()).getElementType().isInteger(1)) {
    // An instruction that writes a mask never keeps its tail.
    Strip whole(b, vectors, vectors.capacity(b));
    Value bytes = resize(broadcast(value), 8, false);
    return whole.resize(withTail(bytes, whole.resize(rest, 8, false)), 1,
                        false);
  }
  return b.make<ComputeOp>(rest.getType(), "vmv.v.v", broadcast(value), vl,
                           rest);
}

Value Strip::reload(const Stream &stream, Value address, Value replaced) {
  Spacing spacing = stream.spacing(vectors.loop);
  if (spacing == Spacing::Invariant)
    return cpu::loadScalar(b, stream, address);
  Value stride = stream.strides[vectors.loop];
  if (stream.access->isIndex())
    return noteRamp(
        add(scale(emit("vid", b.getI64Type(), {}), stride), address), address,
        stride);
  Type element = stream.elementType();
  Value loaded =
      b.make<rvv::LoadOp>(typeOf(vectors, memoryType(element)), address,
                          spacing == Spacing::Unit ? Value() : stride, vl,
                          element.isInteger(1) ? Value() : replaced);
  return element.isInteger(1) ? resize(loaded, 1, false) : loaded;
}

Value Strip::scale(Value indices, Value factor) {
  int64_t known = getConstantIntValue(factor).value_or(0);
  if (known == 1)
    return indices;
  if (llvm::isPowerOf2_64(known))
    return shift("vsll", indices, b.index(llvm::Log2_64(known)));
  return binary("vmul", "vmul", indices, factor);
}

Value Strip::gather(Type element, Value address, Value offsets) {
  Value loaded = b.make<rvv::GatherOp>(typeOf(vectors, memoryType(element)),
                                       address, offsets, vl);
  return element.isInteger(1) ? resize(loaded, 1, false) : loaded;
}

Values Strip::loadSegments(const Stream &stream, Value address,
                           unsigned count) {
  return b
      .make<LoadSegmentsOp>(
          SmallVector<Type>(count, typeOf(vectors, stream.elementType())),
          address, stream.strides[vectors.loop], vl)
      .getResults();
}

void Strip::store(const Stream &stream, Value address, Value value) {
  value = broadcast(value);
  if (stream.elementType().isInteger(1))
    value = resize(value, 8, false);
  b.make<rvv::StoreOp>(value, address,
                       stream.spacing(vectors.loop) == Spacing::Strided
                           ? stream.strides[vectors.loop]
                           : Value(),
                       vl);
}

/// The multiplication that `op`, an integer add, can take in as one vmacc.
static Operation *absorbedProduct(Operation *op) {
  if (isa<arith::AddIOp>(op) && !op->getResult(0).getType().isInteger(1))
    for (Value term : op->getOperands())
      if (auto product = term.getDefiningOp<arith::MulIOp>();
          product && product->hasOneUse() &&
          product->getBlock() == op->getBlock())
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
           auto extension = factor.getDefiningOp<arith::ExtSIOp>();
           if (!extension || !factor.hasOneUse() ||
               extension->getBlock() != op->getBlock())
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

bool Strip::isAbsorbed(Operation *op) const {
  return (op->hasOneUse() && absorbedProduct(*op->user_begin()) == op) ||
         isPartOfWideningProduct(op);
}

/// An add that absorbs a product has its two factors as first inputs.
Values Strip::inputsOf(Operation *op) const {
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
  if (Operation *product = absorbedProduct(op))
    return {multiplyAdd(isWidening(product) ? "vwmacc" : "vmacc", inputs[0],
                        inputs[1], inputs[2])};
  if (Values halves = lowerExtended(op, inputs); !halves.empty())
    return halves;
  Value result = lowerSingle(op, inputs);
  return result ? Values{result} : Values();
}
