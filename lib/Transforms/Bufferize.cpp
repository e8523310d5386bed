#include "tile/Transforms/Passes.h"

#include "Buffers/Insertions.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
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

namespace {

struct Bufferize : tile::impl::BufferizePassBase<Bufferize> {
  void runOnOperation() override {
    storeInsertions(getOperation());
    getOperation().walk([](Operation *op) {
      if (auto empty = dyn_cast<tensor::EmptyOp>(op))
        allocateEachUse(empty);
      // Memory planning frees every buffer, on error paths too.
      else if (isa<memref::DeallocOp>(op))
        op->erase();
    });
    bufferization::OneShotBufferizationOptions options;
    options.bufferAlignment = 0;
    bufferization::BufferizationState state;
    if (failed(runOneShotBufferize(getOperation(), options, state)))
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>())
      simplify(function);
  }
};

} // namespace
