// Tile's numerics for upstream's sums. A sum is a reduction whose body ends in
// `acc + term` or `fma(a, b, acc)`, and uses its accumulator nowhere else.
//
//   sum over k of x[i, k] * w[k, j]   a factor is reused: one chain
//   sum over k of x[i + k]            not along a dimension: one chain
//   sum over k of x[k, j]             not along the last one: one chain
//   sum over k of x[i, k] * y[i, k]   initial value + the sum in the lane order
//
// Only the maps decide, never an extent, so a batch of one is like any other.

#include "Rules.h"

#include "../Input/Outputs.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"

using namespace tile;

/// The term that `next` adds to `acc`, or its two factors. Empty if it is no
/// sum.
static Values termsOf(Value acc, Value next) {
  Operation *last = next.getDefiningOp();
  if (!last || !acc.hasOneUse() || !next.hasOneUse() ||
      *acc.user_begin() != last)
    return {};
  if (isa<arith::AddFOp>(last))
    return {last->getOperand(last->getOperand(0) == acc)};
  if (auto fma = dyn_cast<math::FmaOp>(last); fma && fma.getC() == acc)
    return {fma.getA(), fma.getB()};
  return {};
}

/// Whether the factor runs along the sum, but is the same for several outputs.
static bool isReused(const Nest &nest, Value factor) {
  SetVector<Value> sources = sourcesOf(factor, nest.step.body);
  llvm::SmallBitVector fixed(nest.numLoops(), true);
  for (const Access &read : nest.step.reads)
    if (sources.contains(read.element))
      fixed &= getUnusedDimsBitVector(read.map);
  auto isFixed = [&](unsigned loop) -> bool { return fixed[loop]; };
  return llvm::any_of(llvm::seq(nest.numParallel), isFixed) &&
         !llvm::all_of(llvm::seq(nest.numParallel, nest.numLoops()), isFixed);
}

/// The reduction loops, in the order of the input whose last dimensions they
/// are. Empty if an input runs along them in another way.
static SmallVector<unsigned> trailingLoops(const Nest &nest) {
  SmallVector<unsigned> order;
  for (const Access &read : nest.step.reads) {
    if (!read.isArray())
      continue;
    SmallVector<unsigned> own;
    for (AffineExpr index : read.map.getResults()) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (loop && loop.getPosition() >= nest.numParallel &&
          !llvm::is_contained(own, loop.getPosition()))
        own.push_back(loop.getPosition());
      else if ((!own.empty() && !isa<AffineConstantExpr>(index)) ||
               llvm::any_of(
                   llvm::seq(nest.numParallel, nest.numLoops()),
                   [&](unsigned each) { return index.isFunctionOfDim(each); }))
        return {};
    }
    if (order.empty() && own.size() == nest.numReduction)
      order = own;
  }
  return order;
}

/// Whether the op will get a run-time check, or holds one.
static bool mayFail(Operation *op) {
  return !isPure(op) || op->getNumRegions() != 0 ||
         isa<tensor::ExtractOp, affine::AffineApplyOp>(op);
}

namespace {

/// Builds a sum again, in the lane order or with a wider accumulator.
class SumBuilder {
public:
  SumBuilder(linalg::GenericOp op, const Nest &source, Values terms,
             bool laneOrder)
      : op(op), source(source), terms(std::move(terms)), laneOrder(laneOrder),
        b(op), wide(accumulatorType(source.accumulatorType())) {}

  /// `loops` gives the source's loops in terms of the new ones.
  void run(AffineMap loops);

private:
  Value createArray(unsigned numLoops, AffineMap loops, Type element);
  Values computeTerms(StageBuilder &stage, AffineMap loops);
  Values storeTerms(AffineMap loops);
  Value widen(ScalarBuilder &inside, Value x) {
    return x.getType() == wide ? x : inside.make<arith::ExtFOp>(wide, x);
  }

  linalg::GenericOp op;
  const Nest &source;
  Values terms;
  bool laneOrder;
  ScalarBuilder b;
  Type wide;
};

} // namespace

/// An array over the first of the new loops.
Value SumBuilder::createArray(unsigned numLoops, AffineMap loops,
                              Type element) {
  SmallVector<OpFoldResult> sizes;
  for (unsigned loop : llvm::seq(numLoops))
    sizes.push_back(getAsOpFoldResult(createExtent(
        b, source, *loops.getResultPosition(b.getAffineDimExpr(loop)))));
  if (op.hasPureTensorSemantics())
    return b.make<tensor::EmptyOp>(sizes, element);
  return b.make<memref::AllocOp>(sizes, element);
}

Values SumBuilder::computeTerms(StageBuilder &stage, AffineMap loops) {
  IRMapping mapping;
  for (const Access &read : source.step.reads)
    mapping.map(read.element, stage.read(read.array, read.map.compose(loops)));
  for (Operation *each : source.step.computation())
    if (each != source.step.accumulatorOut.getDefiningOp())
      stage.builder().clone(*each, mapping);
  return llvm::map_to_vector(
      terms, [&](Value term) { return mapping.lookupOrDefault(term); });
}

/// No check can stand in a tile.fused, so terms that need one are stored first.
Values SumBuilder::storeTerms(AffineMap loops) {
  StageBuilder stage(b.getContext(), b.getLoc());
  Values arrays;
  for (Value term : computeTerms(stage, loops)) {
    arrays.push_back(createArray(source.numLoops(), loops, term.getType()));
    stage.write(arrays.back(), b.getMultiDimIdentityMap(source.numLoops()),
                term);
  }
  Nest nest;
  nest.numParallel = source.numLoops();
  nest.finish = stage.stage();
  Operation *stores = nest.create(b, b.getLoc());
  return stores->getNumResults() == 0 ? arrays : Values(stores->getResults());
}

void SumBuilder::run(AffineMap loops) {
  MLIRContext *context = b.getContext();
  Location loc = b.getLoc();
  StageBuilder start(context, loc), step(context, loc), finish(context, loc);
  const Access &output = source.finish.writes.front();
  bool isFused = laneOrder || !op.hasPureTensorSemantics();

  ScalarBuilder first(loc, start.builder());
  start.setAccumulator(
      laneOrder ? first.zero(wide)
                : widen(first, start.read(output.array, output.map)));

  Values x;
  if (isFused && llvm::any_of(source.step.computation(), mayFail))
    for (Value array : storeTerms(loops))
      x.push_back(
          step.read(array, b.getMultiDimIdentityMap(source.numLoops())));
  else
    x = computeTerms(step, loops);
  ScalarBuilder each(loc, step.builder());
  for (Value &factor : x)
    factor = widen(each, factor);
  Value acc = step.accumulator(wide);
  step.setAccumulator(x.size() == 1 ? each.add(acc, x[0])
                                    : each.make<math::FmaOp>(x[0], x[1], acc));

  ScalarBuilder last(loc, finish.builder());
  Value sum = finish.accumulator(wide);
  if (laneOrder)
    sum = last.add(widen(last, finish.read(output.array, output.map)), sum);
  if (Type element = source.accumulatorType(); element != wide)
    sum = last.make<arith::TruncFOp>(element, sum);
  finish.write(output.array, output.map, sum);

  Nest nest{source.numParallel, source.numReduction, laneOrder,
            start.stage(),      step.stage(),        finish.stage()};
  op->replaceAllUsesWith(
      isFused ? nest.create(b, loc)
              : nest.createUnfused(b, loc,
                                   createArray(nest.numParallel, loops, wide)));
  op->erase();
}

void tile::applyTileSums(linalg::GenericOp op) {
  if (op.getNumReductionLoops() == 0 || isa<FusedOp>(op->getParentOp()))
    return;
  if (op.getNumDpsInits() > 1) {
    for (OpResult result : op.getResults()) {
      OpOperand &output = *op.getTiedOpOperand(result);
      if (termsOf(op.getMatchingBlockArgument(&output),
                  op.getMatchingYieldValue(&output)->get())
              .empty())
        continue;
      if (linalg::GenericOp alone = extractOutput(op, output)) {
        result.replaceAllUsesWith(alone.getResult(0));
        applyTileSums(alone);
      }
    }
    return;
  }
  std::optional<Nest> nest = Nest::read(op);
  Values terms =
      nest ? termsOf(nest->step.accumulatorIn, nest->step.accumulatorOut)
           : Values();
  if (terms.empty())
    return;
  SmallVector<unsigned> order = trailingLoops(*nest);
  if (terms.size() == 2 &&
      (isReused(*nest, terms[0]) || isReused(*nest, terms[1])))
    order.clear();
  if (order.empty() && !isNarrowFloat(nest->accumulatorType()))
    return;
  auto positions = llvm::to_vector(llvm::seq(nest->numLoops()));
  for (auto [place, loop] : llvm::enumerate(order))
    positions[loop] = nest->numParallel + place;
  SumBuilder(op, *nest, terms, /*laneOrder=*/!order.empty())
      .run(AffineMap::getMultiDimMapWithTargets(nest->numLoops(), positions,
                                                op.getContext()));
}
