#include "Normalize.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/AutoDiff/Activity.h"
#include "tile/Transforms/AutoDiff/TileBuilder.h"
#include "tile/Transforms/Composites.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Grid.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tile;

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
        .Case([](scf::ForallOp grid) {
          buildResultsInBuffers(grid, /*worksInPlace=*/false);
        })
        .Case([](tensor::PadOp pad) { padByInsertion(pad); })
        .Case([](LoadOp load) { decomposeTileOp(load); })
        .Case([](memref::CopyOp copy) { copyThroughTile(copy); })
        // The way back still needs the buffer, and lowering frees it anyway.
        .Case([](memref::DeallocOp dealloc) { dealloc.erase(); })
        .Case([](arith::ArithFastMathInterface fast) { dropFastMath(fast); });
  });
}
