// A strip's loads and stores. A short strip uses a mask where there is an
// instruction for that. Otherwise it moves one piece for each bit of its
// length, so that 11 of 16 lanes are three accesses:
//
//   lanes 0 to 7, then 8 and 9, then 10

#include "Strip.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace tile;
using namespace tile::simd;

static unsigned alignmentOf(Type vector) {
  return bytesOf(getElementTypeOrSelf(vector));
}

static Value loadWhole(ScalarBuilder &b, VectorType type, Value address) {
  return b.make<LLVM::LoadOp>(type, address, alignmentOf(type));
}

static Values storeWhole(ScalarBuilder &b, Value vector, Value address) {
  b.make<LLVM::StoreOp>(vector, address, alignmentOf(vector.getType()));
  return {};
}

static Value hasBit(ScalarBuilder &b, Value vl, int64_t bit) {
  return b.less(b.index(0), b.both(vl, b.index(bit)));
}

/// The piece for one bit of `vl` follows those for the higher bits.
static Value pieceAddress(ScalarBuilder &b, Type vector, Value address,
                          Value vl, int64_t bit) {
  return offsetBy(
      b, address,
      b.mul(b.both(vl, b.index(-2 * bit)), b.index(alignmentOf(vector))));
}

static Value loadPieces(ScalarBuilder &b, VectorType type, Value address,
                        Value vl) {
  Value later = b.zero(VectorType::get(1, type.getElementType()));
  for (int64_t bit = 1; bit < type.getNumElements(); bit *= 2) {
    auto piece = VectorType::get(bit, type.getElementType());
    auto join = [&](Value low, Value high) {
      return Values{b.make<vector::ShuffleOp>(
          low, high, llvm::to_vector(llvm::seq(2 * bit)))};
    };
    later = b.ifElse(
        hasBit(b, vl, bit),
        [&] {
          Value at = pieceAddress(b, type, address, vl, bit);
          return join(loadWhole(b, piece, at), later);
        },
        [&] { return join(later, b.zero(piece)); })[0];
  }
  return later;
}

static Values storePieces(ScalarBuilder &b, Value vector, Value address,
                          Value vl) {
  auto type = cast<VectorType>(vector.getType());
  for (int64_t bit = type.getNumElements() / 2; bit >= 1; bit /= 2) {
    Value low = extractLanes(b, vector, 0, bit);
    vector = b.ifElse(
        hasBit(b, vl, bit),
        [&] {
          storeWhole(b, low, pieceAddress(b, type, address, vl, bit));
          return Values{extractLanes(b, vector, bit, bit)};
        },
        [&] { return Values{low}; })[0];
  }
  return {};
}

/// LLVM 22's x86 back end folds an integer truncation into a masked store. If
/// it then finds that the mask has one lane, it stores the whole wide element.
static void storeMasked(ScalarBuilder &b, Value vector, Value address,
                        Value mask, Value vl) {
  auto store = [&] {
    b.make<LLVM::MaskedStoreOp>(vector, address, mask,
                                alignmentOf(vector.getType()));
    return Values{};
  };
  Type element = getElementTypeOrSelf(vector);
  if (element.isF32() || bytesOf(element) == sizeof(int64_t))
    store();
  else
    b.ifElse(
        b.equal(vl, b.index(1)),
        [&] { return storeWhole(b, extractLanes(b, vector, 0, 1), address); },
        store);
}

bool Strip::hasMasksFor(Type element) const {
  int64_t least =
      static_cast<const BackEnd *>(vectors.backEnd)->isa.maskedBytes;
  return least != 0 && bytesOf(element) >= least;
}

/// As convertElement, in each lane.
Value Strip::convert(Value vector, Type element) {
  Type from = getElementTypeOrSelf(vector);
  VectorType to = typeOf(element);
  if (from == element)
    return vector;
  if (from.isIndex() || element.isIndex())
    return b.make<arith::IndexCastOp>(to, vector);
  if (from.isInteger(1))
    return b.make<arith::ExtUIOp>(to, vector);
  if (element.isInteger(1))
    return b.make<arith::TruncIOp>(to, vector);
  return b.make<arith::BitcastOp>(to, vector);
}

Value Strip::offsets(const Stream &stream) {
  Type word = b.getI64Type();
  return b.make<arith::MulIOp>(
      laneNumbers(word),
      broadcast(convertElement(b, stream.strides[vectors.loop], word)));
}

Value Strip::pointers(Value address, Value offsets) {
  return b.make<LLVM::GEPOp>(typeOf(address.getType()), b.getI8Type(), address,
                             ValueRange(offsets));
}

Value Strip::loadLanes(VectorType type, Value pointers) {
  return b.make<LLVM::masked_gather>(
      type, pointers, mask(), ValueRange(b.zero(type)), alignmentOf(type));
}

Value Strip::createRamp(Type integer, Value first, Value step) {
  return add(scale(convert(laneNumbers(memoryType(integer)), integer), step),
             first);
}

Value Strip::scale(Value indices, Value factor) {
  return b.fold<arith::MulIOp>(indices, broadcast(factor));
}

Value Strip::gather(Type element, Value address, Value offsets) {
  return convert(loadLanes(typeOf(memoryType(element)),
                           pointers(address, convert(offsets, b.getI64Type()))),
                 element);
}

Value Strip::loadContiguous(VectorType type, Value address) {
  if (!isWhole() && hasMasksFor(type.getElementType()))
    return b.make<LLVM::MaskedLoadOp>(type, address, mask(), b.zero(type),
                                      alignmentOf(type));
  return b.ifElse(
      b.equal(vl, b.index(vectors.lanes)),
      [&] { return Values{loadWhole(b, type, address)}; },
      [&] { return Values{loadPieces(b, type, address, vl)}; })[0];
}

Value Strip::loadStrided(VectorType type, const Stream &stream, Value address) {
  int64_t bytes = alignmentOf(type), lanes = vectors.lanes;
  if (!isConstantIntValue(stream.strides[vectors.loop], 2 * bytes) ||
      !(isWhole() || hasMasksFor(type.getElementType())))
    return loadLanes(type, pointers(address, offsets(stream)));
  // The second vector starts one element early, so that it ends with the last.
  SmallVector<int64_t> picks;
  for (int64_t lane : llvm::seq(lanes))
    picks.push_back(2 * lane + (2 * lane >= lanes));
  auto loadFrom = [&](int64_t first) {
    Value left = b.sub(b.add(vl, vl), b.index(first + 1));
    return Strip(b, vectors, b.min(left, b.index(lanes)))
        .loadContiguous(type, offsetBy(b, address, b.index(first * bytes)));
  };
  Value low = loadFrom(0), high = loadFrom(lanes - 1);
  return b.make<vector::ShuffleOp>(low, high, picks);
}

Value Strip::load(const Stream &stream, Value address) {
  Spacing spacing = stream.spacing(vectors.loop);
  if (spacing == Spacing::Invariant)
    return cpu::loadScalar(b, stream, address);
  if (stream.access->isIndex())
    return loadIndex(stream, address);
  VectorType type = typeOf(memoryType(stream.elementType()));
  return convert(spacing == Spacing::Unit ? loadContiguous(type, address)
                                          : loadStrided(type, stream, address),
                 stream.elementType());
}

void Strip::store(const Stream &stream, Value address, Value value) {
  Type element = memoryType(stream.elementType());
  value = convert(broadcast(value), element);
  if (stream.spacing(vectors.loop) == Spacing::Strided)
    b.make<LLVM::masked_scatter>(value, pointers(address, offsets(stream)),
                                 mask(), bytesOf(element));
  else if (!isWhole() && hasMasksFor(element))
    storeMasked(b, value, address, mask(), vl);
  else
    b.ifElse(
        b.equal(vl, b.index(vectors.lanes)),
        [&] { return storeWhole(b, value, address); },
        [&] { return storePieces(b, value, address, vl); });
}
