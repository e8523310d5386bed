#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_ZEROUNDEFINEDPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Whether the op sets every element of this operand, and reads none through
/// it.
static bool overwrites(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto store = dyn_cast<StoreOp>(op))
    return &use == &store.getBufferMutable() && store.getOffsets().empty();
  if (auto copy = dyn_cast<memref::CopyOp>(op))
    return &use == &copy.getTargetMutable();
  if (auto fused = dyn_cast<FusedOp>(op))
    return fused.isDpsInit(&use);
  auto nest = dyn_cast<linalg::LinalgOp>(op);
  return nest && nest.isDpsInit(&use) && nest.getNumReductionLoops() == 0 &&
         !nest.payloadUsesValueFromOperand(&use) &&
         coversOnce(nest.getMatchingIndexingMap(&use),
                    shapeOf(use.get().getType()));
}

static bool mayRead(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
          tensor::ExtractSliceOp>(op))
    return llvm::any_of(op->getUses(), mayRead);
  // A pooling's window is an input that only gives its extents.
  if (auto nest = dyn_cast<linalg::LinalgOp>(op); nest && nest.isDpsInput(&use))
    return nest.payloadUsesValueFromOperand(&use);
  return !isa<ShapedDimOpInterface>(op) && !overwrites(use);
}

static bool isOverwrittenFirst(Value buffer) {
  BufferUses uses = BufferUses::of(buffer);
  Block *block = buffer.getParentBlock();
  return llvm::any_of(buffer.getUses(), [&](OpOperand &first) {
    return first.getOwner()->getBlock() == block && overwrites(first) &&
           llvm::all_of(uses.accesses, [&](BufferUse other) {
             Operation *position = block->findAncestorOpInBlock(*other.op());
             return other.operand == &first ||
                    (position && first.getOwner()->isBeforeInBlock(position));
           });
  });
}

static void fillIfRead(Operation *op) {
  Value array = op->getResult(0);
  SmallVector<OpOperand *> reads;
  if (isa<tensor::EmptyOp>(op)) {
    for (OpOperand &use : llvm::make_filter_range(array.getUses(), mayRead))
      reads.push_back(&use);
    if (reads.empty())
      return;
  } else if (isOverwrittenFirst(array)) {
    return;
  }
  ScalarBuilder b(op);
  b.setInsertionPointAfter(op);
  auto fill =
      b.make<linalg::FillOp>(b.zero(getElementTypeOrSelf(array)), array);
  for (OpOperand *use : reads)
    use->set(fill.getResult(0));
}

namespace {

struct ZeroUndefined : tile::impl::ZeroUndefinedPassBase<ZeroUndefined> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isa<tensor::EmptyOp, memref::AllocOp, memref::AllocaOp>(op))
        fillIfRead(op);
    });
  }
};

} // namespace
