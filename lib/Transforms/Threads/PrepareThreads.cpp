#include "tile/Transforms/Passes.h"

#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Grid.h"
#include "tile/Transforms/Threads.h"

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
        buildResultsInBuffers(grid);
      } else if (!isa<AtomicAddOp>(op) || !isInGrid) {
        serializeOp(op);
      }
    });
  }
};

} // namespace
