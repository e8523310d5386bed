#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Grid.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Threads.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_PREPARETHREADSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Prints keep their order, and so do adds to elements that coincide.
static bool needsOrder(scf::ForallOp grid) {
  return grid
      .walk([](Operation *op) {
        auto add = dyn_cast<AtomicAddOp>(op);
        return isa<PrintOp>(op) || (add && mayRepeatElements(add.getBuffer()))
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static bool runsOnce(scf::ForallOp grid) {
  return llvm::all_of(
      llvm::zip(grid.getMixedLowerBound(), grid.getMixedUpperBound(),
                grid.getMixedStep()),
      [](auto bounds) {
        auto [from, to, step] = bounds;
        std::optional<int64_t> end = getConstantIntValue(to),
                               stride = getConstantIntValue(step);
        return isZeroInteger(from) && end && stride && *end <= *stride;
      });
}

/// Lets the iterations store their slices of each result to a buffer. They read
/// the tensor that it starts from, which none of them changes.
static void buildResultsInBuffers(scf::ForallOp grid) {
  ScalarBuilder b(grid);
  IRMapping buffers;
  for (auto [initial, shared] :
       llvm::zip(grid.getOutputs(), grid.getRegionIterArgs())) {
    auto tile = cast<RankedTensorType>(initial.getType());
    Value buffer = b.make<memref::AllocOp>(
        MemRefType::get(tile.getShape(), tile.getElementType()),
        createDynamicExtents(b, b.getLoc(), initial));
    if (!initial.getDefiningOp<tensor::EmptyOp>())
      b.make<StoreOp>(initial, buffer, ValueRange());
    buffers.map(shared, buffer);
  }
  auto plain = b.make<scf::ForallOp>(
      grid.getMixedLowerBound(), grid.getMixedUpperBound(), grid.getMixedStep(),
      ValueRange(), std::nullopt);
  for (auto [result, shared] :
       llvm::zip(grid.getResults(), grid.getRegionIterArgs()))
    result.replaceAllUsesWith(
        b.make<LoadOp>(buffers.lookup(shared)).getResult());

  scf::InParallelOp inserts = grid.getTerminator();
  b.setInsertionPoint(inserts);
  for (auto insert :
       inserts.getBody()->getOps<tensor::ParallelInsertSliceOp>()) {
    b.setLoc(insert.getLoc());
    Value slice = createSliceView(b, insert, buffers.lookup(insert.getDest()),
                                  insert.getSourceType().getShape());
    b.make<StoreOp>(insert.getSource(), slice, ValueRange());
  }
  inserts.erase();
  Values arguments = plain.getInductionVars();
  llvm::append_range(arguments, grid.getOutputs());
  IRRewriter(grid).inlineBlockBefore(grid.getBody(), plain.getTerminator(),
                                     arguments);
  grid.erase();
}

namespace {

struct PrepareThreads : tile::impl::PrepareThreadsPassBase<PrepareThreads> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    module->setAttr(kThreadsAttr, Builder(module).getI64IntegerAttr(count));
    module.walk(recordStorage);
    module.walk([](scf::ForallOp grid) {
      if (needsOrder(grid) || runsOnce(grid))
        serializeOp(grid);
    });
    module.walk([](Operation *op) {
      bool isInGrid = op->getParentOfType<scf::ForallOp>();
      if (auto grid = dyn_cast<scf::ForallOp>(op); grid && !isInGrid) {
        if (grid.getNumResults() != 0)
          buildResultsInBuffers(grid);
      } else if (!isa<AtomicAddOp>(op) || !isInGrid) {
        serializeOp(op);
      }
    });
  }
};

} // namespace
