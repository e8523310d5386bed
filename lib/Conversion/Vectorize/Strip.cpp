#include "Strip.h"

#include "BackEnd.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace tile;
using namespace tile::cpu;

const VectorMachine &Vectors::machine() const { return backEnd->machine; }

Value Vectors::capacity(ScalarBuilder &b) const {
  return backEnd->stripLength(b, *this, nullptr);
}

Value Vectors::nextLength(ScalarBuilder &b, Value remaining) const {
  return backEnd->stripLength(b, *this, remaining);
}

std::unique_ptr<Strip> Vectors::strip(ScalarBuilder &b, Value vl) const {
  return backEnd->createStrip(b, *this, vl);
}

Value cpu::loadScalar(ScalarBuilder &b, const Stream &stream, Value address) {
  return stream.access->isArray()
             ? loadElement(b, stream.elementType(), address)
             : address;
}

Values Strip::loadSegments(const Stream &stream, Value address,
                           unsigned count) {
  return llvm::map_to_vector(llvm::seq<int64_t>(count), [&](int64_t i) {
    return load(stream, offsetBy(b, address,
                                 b.index(i * bytesOf(stream.elementType()))));
  });
}

Operation *Strip::cloneScalar(Operation *op, IRMapping &known) {
  for (Value operand : op->getOperands())
    if (Operation *source = operand.getDefiningOp();
        source && source->getBlock() == op->getBlock() && isAbsorbed(source))
      cloneScalar(source, known);
  return b.clone(*op, known);
}

Values Strip::runOp(Operation *op, ValueRange inputs, IRMapping &known) {
  if (auto load = dyn_cast<memref::LoadOp>(op);
      load && load.getMemRefType().isStrided())
    return {loadIndexed(op, inputs.drop_front())};
  if (op->getNumRegions() == 0 && isMemoryEffectFree(op)) {
    if (llvm::none_of(inputs, isVector))
      return cloneScalar(op, known)->getResults();
    if (Value ramp = narrowRamp(op, inputs))
      return {ramp};
    if (Values results = lower(op, inputs); !results.empty()) {
      followRamps(op, inputs, results.front());
      return results;
    }
  }
  unsupported = unsupported ? unsupported : op;
  return llvm::map_to_vector(op->getResultTypes(), [&](Type type) -> Value {
    return b.make<UnrealizedConversionCastOp>(type, ValueRange()).getResult(0);
  });
}

Values Strip::run(const Stage &stage, function_ref<Value(size_t)> element,
                  ValueRange accumulators) {
  IRMapping known;
  running = stage.accumulatorOut ? Values(accumulators) : Values();
  known.map(stage.accumulatorsIn(), accumulators);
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
    if (isAbsorbed(op))
      continue;
    Values inputs = llvm::map_to_vector(inputsOf(op), get);
    SmallVector<const void *, 4> key{op};
    for (Value value : inputs)
      key.push_back(value.getAsOpaquePointer());
    auto [entry, isNew] = done.try_emplace(key);
    if (isNew)
      entry->second = runOp(op, inputs, known);
    known.map(op->getResults(), entry->second);
  }
  if (stage.accumulatorOut)
    return llvm::map_to_vector(stage.accumulatorsOut(), get);
  return llvm::map_to_vector(
      stage.writes, [&](const Access &write) { return get(write.element); });
}

Values Strip::runAt(const Stage &stage, ArrayRef<Stream> reads,
                    ArrayRef<Value> indices, ValueRange accumulators) {
  return run(
      stage,
      [&](size_t i) { return load(reads[i], reads[i].addressAt(b, indices)); },
      accumulators);
}

SmallVector<Values> Strip::loadSteps(ArrayRef<Stream> reads,
                                     ValueRange addresses, unsigned loop,
                                     unsigned count) {
  SmallVector<Values> steps(count);
  for (auto [read, address] : llvm::zip(reads, addresses)) {
    Values fields;
    if (count > 1 && liesAcross(read, vectors.loop, loop))
      fields = loadSegments(read, address, count);
    for (auto i = static_cast<int64_t>(fields.size()); i < count; ++i)
      fields.push_back(load(read, read.advance(b, address, loop, b.index(i))));
    for (auto [elements, field] : llvm::zip(steps, fields))
      elements.push_back(field);
  }
  return steps;
}

Values Strip::combine(const Combiner &combiner, ValueRange low,
                      ValueRange high) {
  Values values;
  if (combiner.isSum()) {
    for (auto [x, y] : llvm::zip_equal(low, high))
      values.push_back(add(x, y));
    return values;
  }
  llvm::append_range(values, high);
  llvm::append_range(values, low);
  return broadcastAll(run(combiner.join, nullptr, values));
}

Values Strip::broadcastAll(ValueRange values) {
  return llvm::map_to_vector(values,
                             [&](Value value) { return broadcast(value); });
}
