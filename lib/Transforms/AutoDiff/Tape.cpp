#include "Tape.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

Tape::Tape(TileBuilder &b, Value like, Value length) : like(like) {
  Shape shape{ShapedType::kDynamic};
  llvm::append_range(shape, shapeOf(like.getType()));
  Values sizes{length};
  sizes.append(createDynamicExtents(b, b.getLoc(), like));
  buffer = b.make<memref::AllocOp>(
      MemRefType::get(shape, getElementTypeOrSelf(like)), sizes);
}

bool Tape::canHold(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  if (!tile)
    return type.isIntOrIndexOrFloat();
  return tile.getElementType().isIntOrFloat() &&
         tile.getElementTypeBitWidth() >= 8;
}

Value Tape::view(TileBuilder &b, Value slot) const {
  auto type = cast<MemRefType>(buffer.getType());
  SmallVector<OpFoldResult> offsets(type.getRank(), b.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(type.getRank(), b.getIndexAttr(1));
  SmallVector<OpFoldResult> sizes = b.extentsOf(buffer);
  offsets.front() = slot;
  sizes.front() = b.getIndexAttr(1);
  MemRefType viewType = memref::SubViewOp::inferRankReducedResultType(
      shapeOf(like.getType()), type, offsets, sizes, strides);
  return b.make<memref::SubViewOp>(viewType, buffer, offsets, sizes, strides);
}

void Tape::store(TileBuilder &b, Value slot, Value value) const {
  if (!isa<TensorType>(like.getType())) {
    b.make<memref::StoreOp>(value, buffer, slot);
    return;
  }
  b.requireSameShape(value, like,
                     "cannot reverse a loop whose tile changes its extents");
  b.make<StoreOp>(value, view(b, slot), ValueRange());
}

Value Tape::load(TileBuilder &b, Value slot) const {
  if (!isa<TensorType>(like.getType()))
    return b.make<memref::LoadOp>(buffer, slot);
  return b.make<LoadOp>(view(b, slot));
}

static Value toIndex(TileBuilder &b, Value count) {
  if (count.getType().isIndex())
    return count;
  return b.fold<arith::IndexCastUIOp>(b.getIndexType(), count);
}

Value tile::tripCount(TileBuilder &b, Value from, Value to, Value step,
                      bool isUnsigned) {
  Value runs = b.fold<arith::CmpIOp>(isUnsigned ? arith::CmpIPredicate::ult
                                                : arith::CmpIPredicate::slt,
                                     from, to);
  Value last = b.sub(to, b.integer(to.getType(), 1));
  return b.select(runs, b.add(tripNumber(b, from, last, step), b.index(1)),
                  b.index(0));
}

Value tile::tripNumber(TileBuilder &b, Value from, Value counter, Value step) {
  return toIndex(b, b.div(b.sub(counter, from), step));
}
