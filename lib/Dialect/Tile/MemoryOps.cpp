// Builders and verifiers of the ops that move tiles to and from memory.

#include "tile/Dialect/Tile/TileOps.h"

#include "mlir/IR/OpImplementation.h"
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

ParseResult LoadOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand buffer, padding;
  SmallVector<OpAsmParser::UnresolvedOperand> offsets;
  if (parser.parseOperand(buffer) ||
      parser.parseOperandList(offsets, OpAsmParser::Delimiter::OptionalSquare))
    return failure();
  bool isPadded = succeeded(parser.parseOptionalKeyword("pad"));
  Type source, tile;
  if ((isPadded && parser.parseOperand(padding)) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(source) || parser.parseArrow() ||
      parser.parseType(tile))
    return failure();
  state.addTypes(tile);
  Type element = getElementTypeOrSelf(tile);
  if (isPadded && element.isIndex())
    return parser.emitError(padding.location,
                            "a tile of indices takes no 'pad'");
  return failure(
      parser.resolveOperand(buffer, source, state.operands) ||
      parser.resolveOperands(offsets, parser.getBuilder().getIndexType(),
                             state.operands) ||
      (isPadded && parser.resolveOperand(padding, element, state.operands)));
}

void LoadOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getBuffer();
  if (ValueRange offsets = getOffsets().drop_back(getPadding() ? 1 : 0);
      !offsets.empty())
    printer << '[' << offsets << ']';
  if (getPadding())
    printer << " pad " << getPadding();
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << getBuffer().getType() << " -> " << getType();
}

LogicalResult LoadOp::verify() {
  ValueRange offsets = getOffsets().drop_back(getPadding() ? 1 : 0);
  if (!llvm::all_of(offsets.getTypes(), llvm::IsaPred<IndexType>))
    return emitOpError("needs offsets of type index");
  if (getPadding() && offsets.empty())
    return emitOpError("has nothing to pad without offsets");
  if (getPadding() && getPadding().getType() != getType().getElementType())
    return emitOpError("cannot pad ")
           << getType() << " with " << getPadding().getType();
  return verifyWindow(*this, getType(), getBuffer().getType(), offsets.size());
}

LogicalResult StoreOp::verify() { return verifyTransfer(*this); }
LogicalResult AtomicAddOp::verify() { return verifyTransfer(*this); }

LogicalResult WindowOp::verify() {
  if (getOffsets().empty())
    return emitOpError("needs one offset a dimension");
  return verifyWindow(*this, getType(), getBuffer().getType(),
                      getOffsets().size());
}
