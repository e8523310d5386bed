// A strip's loads, stores and walk over a stage.

#include "Strip.h"

#include "mlir/IR/IRMapping.h"
#include "tile/Dialect/RVV/RVVOps.h"

using namespace tile;
using namespace tile::rvv;

VectorType Vectors::typeOf(Type element) const {
  return VectorType::get(
      lanes, element.isInteger(1) ? element : memoryType(element), true);
}

Value rvv::loadScalar(ScalarBuilder &b, const Stream &stream, Value address) {
  return stream.access->isArray()
             ? loadElement(b, stream.elementType(), address)
             : address;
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
  return b.make<ComputeOp>(rest.getType(), "vmv.v.v", broadcast(value), vl,
                           rest);
}

Value Strip::load(const Stream &stream, Value address, Value replaced) {
  Spacing spacing = stream.spacing(vectors.loop);
  if (spacing == Spacing::Invariant)
    return loadScalar(b, stream, address);
  Value stride = stream.strides[vectors.loop];
  if (stream.access->isIndex()) {
    Value lanes = emit("vid", b.getI64Type(), {});
    if (!isConstantIntValue(stride, 1))
      lanes = binary("vmul", "vmul", lanes, stride);
    return add(lanes, address);
  }
  Type element = stream.elementType();
  Value loaded =
      b.make<rvv::LoadOp>(vectors.typeOf(memoryType(element)), address,
                          spacing == Spacing::Unit ? Value() : stride, vl,
                          element.isInteger(1) ? Value() : replaced);
  return element.isInteger(1) ? resize(loaded, 1, false) : loaded;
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

Values Strip::runOp(Operation *op, Operation *product, ValueRange operands,
                    IRMapping &known) {
  if (op->getNumRegions() == 0 && isMemoryEffectFree(op)) {
    if (llvm::none_of(operands, isVector)) {
      if (product && isWidening(product))
        for (Value factor : product->getOperands())
          b.clone(*factor.getDefiningOp(), known);
      if (product)
        b.clone(*product, known);
      return b.clone(*op, known)->getResults();
    }
    if (product)
      return {multiplyAdd(isWidening(product) ? "vwmacc" : "vmacc", operands[0],
                          operands[1], operands[2])};
    if (Values halves = lowerExtended(op, operands); !halves.empty())
      return halves;
    if (Value result = lower(op, operands))
      return {result};
  }
  unsupported = unsupported ? unsupported : op;
  return llvm::map_to_vector(op->getResultTypes(), [&](Type type) -> Value {
    return b.make<UnrealizedConversionCastOp>(type, ValueRange()).getResult(0);
  });
}

Values Strip::run(const Stage &stage, function_ref<Value(size_t)> element,
                  Value accumulator) {
  IRMapping known;
  running = stage.accumulatorOut ? accumulator : Value();
  if (stage.accumulatorIn)
    known.map(stage.accumulatorIn, accumulator);
  DenseMap<Value, size_t> readOf;
  for (auto [i, read] : llvm::enumerate(stage.reads))
    readOf[read.element] = i;
  auto get = [&](Value value) {
    if (auto read = readOf.find(value);
        read != readOf.end() && !known.contains(value))
      known.map(value, element(read->second));
    return known.lookupOrDefault(value);
  };

  for (Operation *op : stage.computation()) {
    if ((op->hasOneUse() && absorbedProduct(*op->user_begin()) == op) ||
        isPartOfWideningProduct(op))
      continue;
    // An add that absorbs a product has its two factors as first operands.
    Operation *product = absorbedProduct(op);
    Values operands;
    if (product)
      for (Value factor : product->getOperands())
        operands.push_back(get(isWidening(product)
                                   ? factor.getDefiningOp()->getOperand(0)
                                   : factor));
    for (Value value : op->getOperands())
      if (!product || value != product->getResult(0))
        operands.push_back(get(value));

    SmallVector<const void *, 4> key{op};
    for (Value value : operands)
      key.push_back(value.getAsOpaquePointer());
    auto [entry, isNew] = done.try_emplace(key);
    if (isNew)
      entry->second = runOp(op, product, operands, known);
    known.map(op->getResults(), entry->second);
  }
  if (stage.accumulatorOut)
    return {get(stage.accumulatorOut)};
  return llvm::map_to_vector(
      stage.writes, [&](const Access &write) { return get(write.element); });
}
