// A load in a body, such as a gather's. An index is the same in all lanes, or
// is a ramp, which rises evenly, or is any vector. Only the last kind needs a
// gathering instruction, so a lookup of whole rows copies them:
//
//   table[ids[i], j]   along j, is a unit-stride load from table[ids[i], 0]

#include "Strip.h"

#include "BackEnd.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace tile;
using namespace tile::cpu;

Value Strip::loadIndex(const Stream &stream, Value first) {
  Value step = stream.strides[vectors.loop];
  Value lanes = createRamp(b.getIndexType(), first, step);
  ramps[lanes] = {first, step};
  return lanes;
}

/// A ramp that is cut to 32 bits needs no wide vector. Null for other ops.
Value Strip::narrowRamp(Operation *op, ValueRange inputs) {
  Type narrow = b.getI32Type();
  if (!isa<arith::TruncIOp, arith::IndexCastOp>(op) ||
      op->getResultTypes()[0] != narrow || !ramps.contains(inputs[0]))
    return nullptr;
  auto [first, step] = ramps.at(inputs[0]);
  return createRamp(narrow, convertElement(b, first, narrow),
                    convertElement(b, step, narrow));
}

/// Only 64-bit arithmetic wraps as an address does.
void Strip::followRamps(Operation *op, ValueRange inputs, Value result) {
  auto isWord = [](Type type) { return type.isIndex() || type.isInteger(64); };
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::IndexCastOp>(
          op) ||
      inputs.size() != op->getNumOperands() ||
      !isWord(op->getResultTypes()[0]) || !isWord(op->getOperandTypes()[0]) ||
      llvm::any_of(inputs,
                   [&](Value x) { return isVector(x) && !ramps.contains(x); }))
    return;
  auto rampOf = [&](Value x) {
    return isVector(x)
               ? ramps.at(x)
               : Ramp{convertElement(b, x, b.getIndexType()), b.index(0)};
  };
  Ramp x = rampOf(inputs.front()), y = rampOf(inputs.back());
  if (isa<arith::IndexCastOp>(op))
    ramps[result] = x;
  else if (isa<arith::AddIOp>(op))
    ramps[result] = {b.add(x.first, y.first), b.add(x.step, y.step)};
  else if (isa<arith::SubIOp>(op))
    ramps[result] = {b.sub(x.first, y.first), b.sub(x.step, y.step)};
  else if (!llvm::all_of(inputs, isVector))
    ramps[result] = {b.mul(x.first, y.first),
                     b.add(b.mul(x.first, y.step), b.mul(x.step, y.first))};
}

Value Strip::loadIndexed(Operation *op, ValueRange indices) {
  auto load = cast<memref::LoadOp>(op);
  Value buffer = load.getMemRef();
  if (llvm::none_of(indices, isVector))
    return b.make<memref::LoadOp>(buffer, indices);
  bool isEven = llvm::all_of(
      indices, [&](Value x) { return !isVector(x) || ramps.contains(x); });
  Value address = vectors.backEnd->addressOf(b, buffer), pitch = b.index(0),
        offsets;
  for (auto [index, elements] :
       llvm::zip(indices, b.make<memref::ExtractStridedMetadataOp>(buffer)
                              .getConstifiedMixedStrides())) {
    std::optional<int64_t> known = getConstantIntValue(elements);
    Value stride = b.mul(known ? b.index(*known) : cast<Value>(elements),
                         b.index(bytesOf(load.getType())));
    if (!isVector(index)) {
      address = offsetBy(b, address, b.mul(index, stride));
    } else if (isEven) {
      address = offsetBy(b, address, b.mul(ramps.at(index).first, stride));
      pitch = b.add(pitch, b.mul(ramps.at(index).step, stride));
    } else {
      Value own = scale(index, stride);
      offsets = offsets ? add(offsets, own) : own;
    }
  }
  if (offsets)
    return gather(load.getType(), address, offsets);
  Access access{buffer, AffineMap(), load.getResult()};
  return this->load({&access, address, Values(vectors.loop + 1, pitch), {}},
                    address);
}
