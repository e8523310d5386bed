#include "UpstreamProducts.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Scalars.h"

using namespace tile;

/// The two values whose product the step adds, or none.
static Values factorsOf(const Stage &step) {
  Operation *sum = step.accumulatorOut.getDefiningOp();
  if (auto fma = dyn_cast_if_present<math::FmaOp>(sum);
      fma && fma.getC() == step.accumulatorIn)
    return {fma.getA(), fma.getB()};
  if (isa_and_present<arith::AddFOp>(sum))
    for (unsigned side : {0, 1})
      if (auto product = sum->getOperand(side).getDefiningOp<arith::MulFOp>();
          product && sum->getOperand(1 - side) == step.accumulatorIn)
        return {product.getLhs(), product.getRhs()};
  return {};
}

static bool hasLoopOfItsOwn(const Nest &nest, const Access &read,
                            const Access &other) {
  return llvm::any_of(llvm::seq(nest.numParallel), [&](unsigned loop) {
    return read.map.isFunctionOfDim(loop) && !other.map.isFunctionOfDim(loop);
  });
}

void tile::moveToTensorCores(Operation *op, StringRef family) {
  std::optional<Nest> nest = Nest::read(op);
  if (!nest || nest->numReduction != 1 || nest->laneOrder ||
      !nest->hasOneAccumulator() || !nest->accumulatorType().isF32() ||
      !llvm::all_of(nest->step.computation(),
                    [](Operation *inner) { return isPure(inner); }))
    return;
  SmallVector<Access, 2> reads;
  for (Value factor : factorsOf(nest->step))
    for (const Access &read : nest->step.reads)
      if (auto widened = factor.getDefiningOp<arith::ExtFOp>();
          widened && widened.getIn() == read.element && read.isArray())
        reads.push_back(read);
  if (reads.size() != 2 ||
      reads[0].element.getType() != reads[1].element.getType() ||
      !hasLoopOfItsOwn(*nest, reads[0], reads[1]) ||
      !hasLoopOfItsOwn(*nest, reads[1], reads[0]) ||
      reads.size() != nest->step.reads.size())
    return;

  StageBuilder step(op->getContext(), op->getLoc());
  Value lhs = step.read(reads[0].array, reads[0].map),
        rhs = step.read(reads[1].array, reads[1].map);
  step.setAccumulator(TensorCoreStepOp::create(
      step.builder(), op->getLoc(), nest->accumulatorType(), family, lhs, rhs,
      step.accumulator(nest->accumulatorType())));
  nest->step = step.stage();
  OpBuilder builder(op);
  op->replaceAllUsesWith(nest->create(builder, op->getLoc()));
  op->erase();
}
