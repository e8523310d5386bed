// After bufferization, a tensor.pad is:
//
//   %buffer = memref.alloc
//   fill %buffer with the border
//   memref.copy %source, memref.subview %buffer[low...]

#include "Padding.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Aliases.h"

using namespace tile;

bool tile::mayBeOneArray(Value lhs, Value rhs) {
  return mayShareRoot(lhs, rhs) ||
         (isa<BlockArgument>(rootOf(lhs)) && isa<BlockArgument>(rootOf(rhs)));
}

/// The scalar that `op` writes to all of `buffer`, and to nothing else.
static Value filledWith(Operation *op, Value buffer) {
  std::optional<Nest> nest = Nest::read(op);
  if (!nest || nest->reduces() || !nest->finish.computation().empty() ||
      nest->finish.writes.size() != 1 ||
      nest->finish.writes.front().array != buffer)
    return nullptr;
  Value element = nest->finish.writes.front().element;
  for (const Access &read : nest->finish.reads)
    if (read.element == element)
      return read.isArray() ? Value() : read.array;
  return element;
}

static bool mayChange(Operation *op, Value array) {
  auto effects = getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [&](const auto &effect) {
    Value changed = effect.getValue();
    return isa<MemoryEffects::Write, MemoryEffects::Free>(effect.getEffect()) &&
           changed && mayBeOneArray(changed, array);
  });
}

std::optional<Padding> Padding::of(Value buffer, Operation *reader) {
  Operation *allocation = buffer.getDefiningOp<memref::AllocOp>();
  Operation *fill = nullptr;
  memref::SubViewOp inside;
  for (Operation *user : buffer.getUsers()) {
    if (user == reader)
      continue;
    if (!inside && isa<memref::SubViewOp>(user))
      inside = cast<memref::SubViewOp>(user);
    else if (!fill && filledWith(user, buffer))
      fill = user;
    else
      return std::nullopt;
  }
  if (!allocation || !fill || !inside || !inside->hasOneUse() ||
      !inside.hasUnitStride() || !inside.getOffsets().empty() ||
      inside.getDroppedDims().any())
    return std::nullopt;
  auto copy = dyn_cast<memref::CopyOp>(*inside->user_begin());
  Block *block = reader->getBlock();
  if (!copy || copy.getTarget() != inside || copy->getBlock() != block ||
      fill->getBlock() != block || !fill->isBeforeInBlock(copy) ||
      !copy->isBeforeInBlock(reader))
    return std::nullopt;
  Value source = copy.getSource();
  auto type = cast<MemRefType>(source.getType());
  if (!type.isStrided() || source.getDefiningOp<WindowOp>() ||
      type.getShape() != inside.getType().getShape())
    return std::nullopt;
  for (Operation *op = copy->getNextNode(); op != reader;
       op = op->getNextNode())
    if (mayChange(op, source))
      return std::nullopt;
  return Padding{source,
                 filledWith(fill, buffer),
                 llvm::to_vector(inside.getStaticOffsets()),
                 {copy, inside, fill, allocation}};
}

void Padding::erase() const {
  for (Operation *op : ops)
    op->erase();
}
