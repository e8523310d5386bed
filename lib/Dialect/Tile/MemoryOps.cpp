// Builders and verifiers of the ops that move tiles to and from memory.

#include "tile/Dialect/Tile/TileOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace tile;

static LogicalResult verifyWindow(Operation *op, ShapedType tile,
                                  MemRefType buffer, size_t numOffsets) {
  auto mismatch = [&] {
    return op->emitOpError("cannot pair ")
           << tile << " with " << buffer << ": ";
  };
  if (tile.getElementType() != buffer.getElementType())
    return mismatch() << "the element types differ";
  if (tile.getRank() != buffer.getRank())
    return mismatch() << "the ranks differ";
  if (!buffer.isStrided())
    return mismatch() << "the buffer's layout is not strided";
  if (numOffsets == 0) {
    if (failed(verifyCompatibleShape(tile.getShape(), buffer.getShape())))
      return mismatch() << "without offsets, the shapes must agree";
    return success();
  }
  if (numOffsets != buffer.getShape().size())
    return op->emitOpError("has ") << numOffsets << " offsets, but " << buffer
                                   << " has rank " << buffer.getRank();
  if (!tile.hasStaticShape())
    return mismatch() << "a window's shape must be static";
  return success();
}

template <typename Op>
static LogicalResult verifyTransfer(Op op) {
  return verifyWindow(op, op.getTile().getType(), op.getBuffer().getType(),
                      op.getOffsets().size());
}

void LoadOp::build(OpBuilder &builder, OperationState &state, Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  build(builder, state,
        RankedTensorType::get(type.getShape(), type.getElementType()), buffer,
        ValueRange());
}

LogicalResult LoadOp::verify() { return verifyTransfer(*this); }
LogicalResult StoreOp::verify() { return verifyTransfer(*this); }
LogicalResult AtomicAddOp::verify() { return verifyTransfer(*this); }

LogicalResult WindowOp::verify() {
  if (getOffsets().empty())
    return emitOpError("needs one offset a dimension");
  return verifyWindow(*this, getType(), getBuffer().getType(),
                      getOffsets().size());
}
