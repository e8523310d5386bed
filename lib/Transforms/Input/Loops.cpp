#include "Loops.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/DialectConversion.h"
#include "tile/Transforms/Grid.h"
#include "tile/Transforms/Scalars.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tile;

/// Maps stay as they are, for the checks of their divisors.
static LogicalResult lowerAffine(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  populateAffineToStdConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  ConversionTarget target(*root->getContext());
  target.addIllegalDialect<affine::AffineDialect>();
  target.addLegalOp<affine::AffineApplyOp, affine::AffineMinOp,
                    affine::AffineMaxOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  // The folder of affine.for miscounts a loop whose bounds are far apart.
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(root, target, std::move(patterns), config);
}

/// Copies `block`'s ops, and returns the operands of its terminator.
static Values instantiate(OpBuilder &builder, Block &block,
                          ValueRange arguments, IRMapping &mapping) {
  mapping.map(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(block.back().getOperands(), [&](Value value) {
    return mapping.lookupOrDefault(value);
  });
}

static Values instantiate(OpBuilder &builder, Region &region,
                          ValueRange arguments = {}) {
  IRMapping mapping;
  return instantiate(builder, region.front(), arguments, mapping);
}

/// A reduction takes its terms in row-major order, so that its bits are fixed.
static Values replacementOf(ScalarBuilder &b, scf::ParallelOp loop) {
  if (loop.getNumResults() == 0) {
    // As a static bound, the lowest index would read as the mark of a dynamic
    // one.
    auto asValues = [](ValueRange all) {
      return SmallVector<OpFoldResult>(all);
    };
    auto grid = b.make<scf::ForallOp>(
        asValues(loop.getLowerBound()), asValues(loop.getUpperBound()),
        asValues(loop.getStep()), ValueRange(), std::nullopt);
    b.setInsertionPointToStart(grid.getBody());
    return instantiate(b, loop.getRegion(), grid.getInductionVars());
  }
  auto reduce = [&](OpBuilder &builder, Location, ValueRange indices,
                    ValueRange sums) {
    IRMapping mapping;
    Values terms = instantiate(builder, *loop.getBody(), indices, mapping);
    scf::ValueVector next;
    for (auto [combiner, sum, term] :
         llvm::zip(loop.getBody()->back().getRegions(), sums, terms))
      next.push_back(
          instantiate(builder, combiner.front(), {sum, term}, mapping)[0]);
    return next;
  };
  return Values(scf::buildLoopNest(b, b.getLoc(), loop.getLowerBound(),
                                   loop.getUpperBound(), loop.getStep(),
                                   loop.getInitVals(), reduce)
                    .results);
}

static Values replacementOf(ScalarBuilder &b, scf::IndexSwitchOp branch,
                            size_t first = 0) {
  if (first == branch.getNumCases())
    return instantiate(b, branch.getDefaultRegion());
  return b.ifElse(
      b.equal(branch.getArg(), b.index(branch.getCases()[first])),
      [&] { return instantiate(b, branch.getCaseRegions()[first]); },
      [&] { return replacementOf(b, branch, first + 1); });
}

static Values replacementOf(ScalarBuilder &b, scf::ExecuteRegionOp scope) {
  return instantiate(b, scope.getRegion());
}

/// Both kinds of update give the element as it was before.
static Values replacementOf(ScalarBuilder &b, memref::AtomicRMWOp update) {
  Value old = b.make<memref::LoadOp>(update.getMemref(), update.getIndices());
  Value next = update.getValue();
  if (update.getKind() != arith::AtomicRMWKind::assign)
    next = arith::getReductionOp(update.getKind(), b, b.getLoc(), old, next);
  b.make<memref::StoreOp>(next, update.getMemref(), update.getIndices());
  return {old};
}

static Values replacementOf(ScalarBuilder &b,
                            memref::GenericAtomicRMWOp update) {
  Value old = b.make<memref::LoadOp>(update.getMemref(), update.getIndices());
  Values next = instantiate(b, update.getRegion(), old);
  b.make<memref::StoreOp>(next[0], update.getMemref(), update.getIndices());
  return {old};
}

template <typename... Ops>
static void replaceAll(Operation *root) {
  root->walk([](Operation *op) {
    TypeSwitch<Operation *>(op).Case<Ops...>([&](auto typed) {
      ScalarBuilder b(op);
      op->replaceAllUsesWith(replacementOf(b, typed));
      op->erase();
    });
  });
}

static bool holdsAtomicUpdate(scf::ForallOp grid) {
  return grid
      .walk([](Operation *op) {
        return isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

LogicalResult tile::decomposeLoops(Operation *root) {
  if (failed(lowerAffine(root)))
    return failure();
  replaceAll<scf::ParallelOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(root);
  // Only a fixed order gives each update's result the same bits everywhere.
  root->walk([](scf::ForallOp grid) {
    if (holdsAtomicUpdate(grid))
      serializeOp(grid);
  });
  replaceAll<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(root);
  return success();
}
