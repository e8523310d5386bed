#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Grid.h"

namespace tile {
#define GEN_PASS_DEF_SERIALIZEGRIDPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// The value whose storage `tile` has, or null if it has its own.
static Value storageSource(Value tile) {
  Operation *owner = isa<OpResult>(tile) ? tile.getDefiningOp()
                                         : tile.getParentBlock()->getParentOp();
  auto argument = dyn_cast<BlockArgument>(tile);
  unsigned position = argument ? argument.getArgNumber()
                               : cast<OpResult>(tile).getResultNumber();
  if (auto axpy = dyn_cast<AxpyOp>(owner))
    return axpy.getDest();
  if (auto loop = dyn_cast<scf::ForOp>(owner))
    return loop.getInitArgs()[argument ? position - 1 : position];
  if (auto loop = dyn_cast<scf::WhileOp>(owner))
    return tile.getParentBlock() == loop.getBeforeBody()
               ? loop.getInits()[position]
               : loop.getConditionOp().getArgs()[position];
  if (auto branch = dyn_cast<scf::IfOp>(owner))
    return branch.thenYield().getOperand(position);
  return nullptr;
}

bool tile::hasSharedStorage(Value tile) {
  while (Value source = storageSource(tile))
    tile = source;
  return tile.getDefiningOp<SharedOp>();
}

void tile::recordStorage(PrintOp print) {
  if (hasSharedStorage(print.getTile()))
    print.setShared(true);
}

static void serialize(RewriterBase &rewriter, scf::ForallOp grid) {
  Location loc = grid.getLoc();
  scf::LoopNest nest = scf::buildLoopNest(
      rewriter, loc, grid.getLowerBound(rewriter), grid.getUpperBound(rewriter),
      grid.getStep(rewriter), grid.getOutputs(),
      [&](OpBuilder &builder, Location, ValueRange indices, ValueRange shared) {
        IRMapping mapping;
        mapping.map(grid.getInductionVars(), indices);
        mapping.map(grid.getRegionIterArgs(), shared);
        for (Operation &op : grid.getBody()->without_terminator())
          builder.clone(op, mapping);
        scf::ValueVector results(shared);
        for (Operation &op : grid.getTerminator().getYieldingOps()) {
          auto insert = cast<tensor::ParallelInsertSliceOp>(op);
          Value &dest =
              results[cast<BlockArgument>(insert.getDest()).getArgNumber() -
                      indices.size()];
          auto mapped =
              cast<tensor::ParallelInsertSliceOp>(builder.clone(op, mapping));
          dest = tensor::InsertSliceOp::create(
              builder, op.getLoc(), mapped.getSource(), dest,
              mapped.getMixedOffsets(), mapped.getMixedSizes(),
              mapped.getMixedStrides());
          mapped.erase();
        }
        return results;
      });
  rewriter.replaceOp(grid, nest.results);
}

static void serialize(RewriterBase &rewriter, AtomicAddOp add) {
  // A load and a store would keep only one of the terms that share an element.
  if (mayRepeatElements(add.getBuffer()))
    return;
  Location loc = add.getLoc();
  RankedTensorType type = add.getTile().getType();
  Value old =
      LoadOp::create(rewriter, loc, type, add.getBuffer(), add.getOffsets());
  Value sum = AddOp::create(rewriter, loc, type, old, add.getTile());
  rewriter.replaceOpWithNewOp<StoreOp>(add, sum, add.getBuffer(),
                                       add.getOffsets());
}

void tile::serializeOp(Operation *op) {
  IRRewriter rewriter(op);
  if (auto grid = dyn_cast<scf::ForallOp>(op))
    serialize(rewriter, grid);
  else if (auto add = dyn_cast<AtomicAddOp>(op))
    serialize(rewriter, add);
  else if (auto shared = dyn_cast<SharedOp>(op))
    rewriter.replaceOp(op, shared.getInput());
}

namespace {

struct SerializeGrid : tile::impl::SerializeGridPassBase<SerializeGrid> {
  void runOnOperation() override {
    getOperation().walk(recordStorage);
    getOperation().walk(serializeOp);
  }
};

} // namespace
