// After bufferization, a tensor.pad is:
//
//   %buffer = memref.alloc
//   fill %buffer with the border
//   memref.copy %source, memref.subview %buffer[low...]

#include "Padding.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Interface.h"

using namespace tile;

bool tile::mayBeOneArray(Value lhs, Value rhs) {
  if (mayShareRoot(lhs, rhs))
    return true;
  Value first = rootOf(lhs), second = rootOf(rhs);
  if (!isa<BlockArgument>(first) || !isa<BlockArgument>(second))
    return false;
  Twins twins =
      twinsOf(first.getParentRegion()->getParentOfType<func::FuncOp>());
  return twins.lookup_or(first, first) == twins.lookup_or(second, second);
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

std::optional<Padding> Padding::of(Operation *reader, const Nest &nest,
                                   const Access &read) {
  Value buffer = read.array;
  if (llvm::count_if(nest.accesses(), [&](const Access *access) {
        return access->array == buffer;
      }) != 1)
    return std::nullopt;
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
  for (int64_t dim : llvm::seq(type.getRank()))
    if ((type.isDynamicDim(dim) ||
         ShapedType::isDynamic(shapeOf(buffer.getType())[dim])) &&
        traceExtent(source, dim) != traceExtent(buffer, dim))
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

Value Padding::createPart(ScalarBuilder &b, const Nest &nest,
                          const Access &read,
                          ArrayRef<LoopRange> ranges) const {
  Shape shape;
  SmallVector<OpFoldResult> from, to, sizes;
  for (auto [dim, index] : llvm::enumerate(read.map.getResults())) {
    SmallVector<int64_t> factors = *linearCoefficients(index, nest.numLoops());
    Value first = b.index(0);
    int64_t length = factors.pop_back_val() + 1;
    for (auto [loop, factor] : llvm::enumerate(factors)) {
      const LoopRange *range = findRange(ranges, loop);
      if (range)
        first = b.add(first, b.mul(range->begin, b.index(factor)));
      if (factor != 0)
        length += factor * (lengthOf(nest, loop, ranges) - 1);
    }
    shape.push_back(length);
    Value begin = first, count = b.index(length), edge = b.index(low[dim]);
    if (int64_t size = shapeOf(source.getType())[dim];
        size != shapeOf(read.array.getType())[dim]) {
      Value end = b.min(b.add(first, count), b.index(low[dim] + size));
      begin = b.max(first, edge);
      count = b.max(b.sub(end, begin), b.index(0));
      // An empty part may lie anywhere.
      if (isConstantIntValue(count, 0))
        edge = begin = first = b.index(0);
    }
    from.push_back(getAsOpFoldResult(b.sub(begin, edge)));
    to.push_back(getAsOpFoldResult(b.sub(begin, first)));
    sizes.push_back(getAsOpFoldResult(count));
  }
  Value part =
      b.make<memref::AllocOp>(MemRefType::get(shape, read.element.getType()));
  SmallVector<OpFoldResult> strides(shape.size(), b.getIndexAttr(1));
  b.make<linalg::FillOp>(border, part);
  Value inside = b.make<memref::SubViewOp>(source, from, sizes, strides);
  b.make<memref::CopyOp>(inside,
                         b.make<memref::SubViewOp>(part, to, sizes, strides));
  return part;
}

void Padding::erase() const {
  for (Operation *op : ops)
    op->erase();
}
