#include "tile/Transforms/Views.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace tile;

AffineMap tile::writerLoops(AffineMap write, AffineMap read) {
  SmallVector<AffineExpr> loops(write.getNumDims());
  for (auto [written, taken] : llvm::zip(write.getResults(), read.getResults()))
    if (auto loop = dyn_cast<AffineDimExpr>(written))
      loops[loop.getPosition()] = taken;
  return AffineMap::get(read.getNumDims(), 0, loops, read.getContext());
}

/// The same read, one view closer to the data.
static std::optional<Access> lookThrough(OpBuilder &builder,
                                         const Access &read) {
  Operation *producer = read.isArray() ? read.array.getDefiningOp() : nullptr;
  if (!producer || !isa<TensorType>(read.array.getType()))
    return std::nullopt;
  auto scalar = [&](Value value) {
    return Access{value, read.map.getSubMap({}), read.element};
  };
  if (auto splat = dyn_cast<tensor::SplatOp>(producer))
    return scalar(splat.getInput());
  if (SplatElementsAttr splat; matchPattern(read.array, m_Constant(&splat)))
    return scalar(arith::ConstantOp::create(builder, producer->getLoc(),
                                            splat.getSplatValue<TypedAttr>()));

  std::optional<Nest> view = Nest::read(producer);
  if (!view || view->reduces() || !view->finish.computation().empty())
    return std::nullopt;
  const Access &write =
      view->finish.writes[cast<OpResult>(read.array).getResultNumber()];
  for (const Access &source : view->finish.reads)
    if (source.element == write.element) {
      if (source.array && isa<MemRefType>(source.array.getType()))
        return std::nullopt;
      return Access{source.array,
                    source.map.compose(writerLoops(write.map, read.map)),
                    read.element};
    }
  return scalar(write.element);
}

bool tile::readThroughViews(OpBuilder &builder, Nest &nest) {
  bool changed = false;
  for (Stage *stage : {&nest.start, &nest.step, &nest.finish}) {
    for (Access &read : stage->reads) {
      while (std::optional<Access> closer = lookThrough(builder, read)) {
        Access before = std::exchange(read, *closer);
        // The sum of a splat needs the splat for its extents.
        if (llvm::any_of(llvm::seq(nest.numLoops()), [&](unsigned loop) {
              return !nest.extentSource(loop).first;
            })) {
          read = before;
          break;
        }
        changed = true;
      }
    }
  }
  return changed;
}

Value tile::createSliceView(OpBuilder &builder,
                            OffsetSizeAndStrideOpInterface slice, Value buffer,
                            ArrayRef<int64_t> shape) {
  auto offsets = slice.getMixedOffsets(), sizes = slice.getMixedSizes(),
       strides = slice.getMixedStrides();
  return memref::SubViewOp::create(
      builder, slice.getLoc(),
      memref::SubViewOp::inferRankReducedResultType(
          shape, cast<MemRefType>(buffer.getType()), offsets, sizes, strides),
      buffer, offsets, sizes, strides);
}

void tile::eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}
