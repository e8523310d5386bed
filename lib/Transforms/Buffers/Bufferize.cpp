#include "tile/Transforms/Passes.h"

#include "Insertions.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Transforms/Extents.h"

namespace tile {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Gives each use of an empty tensor a buffer of its own, right where it is
/// used: one with a single writer is one that copy elision can replace.
static void allocateEachUse(tensor::EmptyOp empty) {
  for (OpOperand &use : llvm::make_early_inc_range(empty->getUses())) {
    OpBuilder builder(use.getOwner());
    use.set(bufferization::AllocTensorOp::create(
        builder, empty.getLoc(), empty.getType(), empty.getDynamicSizes()));
  }
  empty.erase();
}

/// With a step of zero a slice repeats an element, and must not be updated in
/// place: as a tensor, it has as many elements as its shape says.
static void copyIfRepeating(tensor::ExtractSliceOp slice) {
  if (llvm::none_of(slice.getMixedStrides(), [](OpFoldResult step) {
        return getConstantIntValue(step).value_or(0) == 0;
      }))
    return;
  OpBuilder builder(slice->getNextNode());
  auto copy = bufferization::AllocTensorOp::create(
      builder, slice.getLoc(), slice.getType(), ValueRange(), slice);
  slice.getResult().replaceAllUsesExcept(copy, copy);
}

namespace {

struct Bufferize : tile::impl::BufferizePassBase<Bufferize> {
  void runOnOperation() override {
    storeInsertions(getOperation());
    getOperation().walk([](Operation *op) {
      if (auto empty = dyn_cast<tensor::EmptyOp>(op))
        allocateEachUse(empty);
      else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
        copyIfRepeating(slice);
      // Memory planning frees every buffer, on error paths too.
      else if (isa<memref::DeallocOp>(op))
        op->erase();
    });
    bufferization::OneShotBufferizationOptions options;
    options.bufferAlignment = 0;
    bufferization::BufferizationState state;
    getOperation()->setAttr(kOwnBufferizationAttr,
                            UnitAttr::get(&getContext()));
    LogicalResult outcome = runOneShotBufferize(getOperation(), options, state);
    getOperation()->removeAttr(kOwnBufferizationAttr);
    if (failed(outcome))
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>())
      simplify(function);
  }
};

} // namespace
