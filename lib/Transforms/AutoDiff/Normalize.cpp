#include "Normalize.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/AutoDiff/Activity.h"
#include "tile/Transforms/AutoDiff/TileBuilder.h"
#include "tile/Transforms/Composites.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Views.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tile;

static void storeSlice(tensor::ParallelInsertSliceOp insert, Value buffer) {
  TileBuilder b(insert->getParentOp());
  b.setLoc(insert.getLoc());
  Value view =
      createSliceView(b, insert, buffer, insert.getSourceType().getShape());
  b.make<StoreOp>(insert.getSource(), view, ValueRange());
  insert.erase();
}

static void moveResultsToBuffers(scf::ForallOp grid) {
  if (grid.getNumResults() == 0)
    return;
  TileBuilder b(grid), after(grid);
  after.setInsertionPointAfter(grid);
  for (auto [init, shared, result] : llvm::zip(
           grid.getOutputs(), grid.getRegionIterArgs(), grid.getResults())) {
    Value buffer =
        b.make<memref::AllocOp>(b.extentsOf(init), getElementTypeOrSelf(init));
    b.make<StoreOp>(init, buffer, ValueRange());
    for (OpOperand &use : llvm::make_early_inc_range(shared.getUses())) {
      auto insert = dyn_cast<tensor::ParallelInsertSliceOp>(use.getOwner());
      if (insert && &use == &insert.getDestMutable())
        continue;
      // An iteration may read only what no other writes, and it writes last.
      use.set(init);
    }
    for (Operation *user : llvm::to_vector(shared.getUsers()))
      storeSlice(cast<tensor::ParallelInsertSliceOp>(user), buffer);
    result.replaceAllUsesWith(after.make<LoadOp>(buffer));
  }
  auto plain = b.make<scf::ForallOp>(
      grid.getMixedLowerBound(), grid.getMixedUpperBound(), grid.getMixedStep(),
      ValueRange(), grid.getMapping());
  grid.getBody()->eraseArguments(grid.getRank(), grid.getNumResults());
  plain.getRegion().takeBody(grid.getRegion());
  grid.erase();
}

static void padByInsertion(tensor::PadOp pad) {
  Value padding = pad.getConstantPaddingValue(), source = pad.getSource();
  if (!padding || !holdsFloats(padding))
    return;
  if (padding.getParentBlock() == pad.getBody())
    padding.getDefiningOp()->moveBefore(pad);
  TileBuilder b(pad);
  auto valueOf = [&](OpFoldResult index) {
    return materialize(b, b.getLoc(), traceExtent(index));
  };
  SmallVector<OpFoldResult> sizes = b.extentsOf(source);
  Values extents;
  for (auto [declared, low, size, high] :
       llvm::zip(pad.getType().getShape(), pad.getMixedLowPad(), sizes,
                 pad.getMixedHighPad()))
    if (ShapedType::isDynamic(declared))
      extents.push_back(
          b.add(valueOf(size), b.add(valueOf(low), valueOf(high))));
  Value filled = b.make<BroadcastOp>(pad.getType(), padding, extents);
  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  pad->replaceAllUsesWith(b.make<tensor::InsertSliceOp>(
      source, filled, pad.getMixedLowPad(), sizes, strides));
  pad.erase();
}

static void copyThroughTile(memref::CopyOp copy) {
  if (!holdsFloats(copy.getSource()) ||
      !llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return;
  TileBuilder b(copy);
  b.make<StoreOp>(b.make<LoadOp>(copy.getSource()), copy.getTarget(),
                  ValueRange());
  copy.erase();
}

/// Lowering ignores these flags, so folding must not act on them here.
static void dropFastMath(arith::ArithFastMathInterface op) {
  if (op.getFastMathFlagsAttr())
    op->setAttr(op.getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(op->getContext(),
                                              arith::FastMathFlags::none));
}

void tile::normalizeForDifferentiation(func::FuncOp function) {
  function.walk([](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case([](scf::ForallOp grid) { moveResultsToBuffers(grid); })
        .Case([](tensor::PadOp pad) { padByInsertion(pad); })
        .Case([](LoadOp load) { decomposeTileOp(load); })
        .Case([](memref::CopyOp copy) { copyThroughTile(copy); })
        // The way back still needs the buffer, and lowering frees it anyway.
        .Case([](memref::DeallocOp dealloc) { dealloc.erase(); })
        .Case([](arith::ArithFastMathInterface fast) { dropFastMath(fast); });
  });
}
