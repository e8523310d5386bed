#include "tile/Conversion/Passes.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"
#include "mlir/Rewrite/PatternApplicator.h"

namespace tile {
#define GEN_PASS_DEF_LOWERCONTROLFLOWPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

struct LowerControlFlow
    : tile::impl::LowerControlFlowPassBase<LowerControlFlow> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet upstream(context);
    populateSCFToControlFlowConversionPatterns(upstream);
    patterns = std::move(upstream);
    return success();
  }

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder, ReverseIterator>(
        [&](Operation *op) {
          if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
            ops.push_back(op);
        });
    PatternApplicator applicator(patterns);
    applicator.applyDefaultCostModel();
    PatternRewriter rewriter(&getContext());
    for (Operation *op : ops)
      // Another parent's own pattern may need its region to be one block.
      if (isa<func::FuncOp>(op->getParentOp()))
        (void)applicator.matchAndRewrite(op, rewriter);
  }

  FrozenRewritePatternSet patterns;
};

} // namespace
