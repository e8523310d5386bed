// A strip's loads and stores.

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
  if (stream.access->isIndex())
    return loadIndex(stream, address);
  Value stride = stream.strides[vectors.loop];
  Type element = stream.elementType();
  Value loaded =
      b.make<rvv::LoadOp>(typeOf(vectors, memoryType(element)), address,
                          spacing == Spacing::Unit ? Value() : stride, vl,
                          element.isInteger(1) ? Value() : replaced);
  return element.isInteger(1) ? resize(loaded, 1, false) : loaded;
}

Value Strip::createRamp(Type integer, Value first, Value step) {
  return add(scale(emit("vid", memoryType(integer), {}), step), first);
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
