#include "tile/Transforms/Passes.h"

#include "Tasks.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Grid.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_OUTLINEGRIDSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Stands for an extent or a trip count that only running the grid would tell.
static constexpr int64_t kUnknownCount = 64;

/// Stops at a number of iterations that no call could finish.
static Value countIterations(ScalarBuilder &b, ValueRange trips) {
  Value total = b.index(1);
  for (Value count : trips)
    total = multiplyUpTo(b, count, total, INT64_MAX);
  return total;
}

namespace {

/// Computes, ahead of a grid, the work of a typical iteration: the one in the
/// middle of every loop.
class Estimate {
public:
  Estimate(ScalarBuilder &b, scf::ForallOp grid) : b(b), grid(grid) {}

  void takeMiddle(Value variable, Value from, Value trips, Value step) {
    known.map(variable, b.add(from, b.mul(b.div(trips, b.index(2)), step)));
  }
  Value of(Region &region);

private:
  Value of(Operation *op);
  Value of(scf::ForOp loop);
  Value evaluate(Value value);
  Value extentOf(Value array, unsigned dim);

  ScalarBuilder &b;
  scf::ForallOp grid;
  /// Null for a value that cannot be known.
  IRMapping known;
};

} // namespace

/// Whether `op` may run ahead of the checks that guard it. Affine ops claim to
/// be pure even when they divide by a variable.
static bool isHarmless(Operation *op) {
  if (!isa<affine::AffineDialect>(op->getDialect()))
    return op->getNumRegions() == 0 && isPure(op);
  auto map = op->getAttrOfType<AffineMapAttr>("map");
  return map && isPure(op) &&
         llvm::all_of(map.getValue().getResults(),
                      [](AffineExpr expr) { return expr.isPureAffine(); });
}

/// What `value` will be, or null.
Value Estimate::evaluate(Value value) {
  if (!grid.getRegion().isAncestor(value.getParentRegion()))
    return value;
  if (known.contains(value))
    return known.lookupOrNull(value);
  Operation *op = value.getDefiningOp();
  if (!op || !isHarmless(op) ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return evaluate(operand); })) {
    known.map(value, Value());
    return nullptr;
  }
  b.clone(*op, known);
  return known.lookup(value);
}

Value Estimate::extentOf(Value array, unsigned dim) {
  auto [source, number] = traceExtent(array, dim);
  if (!source)
    return b.index(number);
  source = evaluate(source);
  return source ? materialize(b, b.getLoc(), {source, number})
                : b.index(kUnknownCount);
}

Value Estimate::of(scf::ForOp loop) {
  Value trips = b.index(kUnknownCount);
  Value from = evaluate(loop.getLowerBound()),
        to = evaluate(loop.getUpperBound()), step = evaluate(loop.getStep());
  if (from && to && step && from.getType().isIndex()) {
    // The step has yet to be checked.
    trips = countTrips(b, from, to, b.max(step, b.index(1)));
    takeMiddle(loop.getInductionVar(), from, trips, step);
  }
  return b.mul(trips, of(loop.getRegion()));
}

Value Estimate::of(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return of(loop);
  Values extents;
  if (std::optional<Nest> nest = Nest::read(op)) {
    for (unsigned loop : llvm::seq(nest->numLoops())) {
      auto [array, dim] = nest->extentSource(loop);
      extents.push_back(extentOf(array, dim));
    }
    return workOf(b, *nest, extents);
  }
  Value work = b.index(1);
  for (Region &region : op->getRegions())
    work = b.add(work, of(region));
  if (isa<scf::WhileOp>(op))
    return b.mul(work, b.index(kUnknownCount));
  if (!isa<memref::CopyOp, DestinationStyleOpInterface>(op))
    return work;
  // A copy, or a linalg op of no regular form, at least passes over its arrays.
  Value largest = b.index(1);
  for (Value array : op->getOperands()) {
    extents.clear();
    for (unsigned dim : llvm::seq<unsigned>(shapeOf(array.getType()).size()))
      extents.push_back(extentOf(array, dim));
    largest = b.max(largest, productOf(b, extents));
  }
  return b.mul(work, largest);
}

Value Estimate::of(Region &region) {
  Value work = b.index(0);
  for (Operation &op : region.getOps())
    work = b.add(work, of(&op));
  return work;
}

static void outline(scf::ForallOp grid, TaskBuilder &tasks) {
  ScalarBuilder b(grid);
  Estimate estimate(b, grid);
  Values starts = grid.getLowerBound(b), steps = grid.getStep(b), trips;
  for (auto [variable, from, to, step] : llvm::zip(
           grid.getInductionVars(), starts, grid.getUpperBound(b), steps)) {
    trips.push_back(countTrips(b, from, to, step));
    estimate.takeMiddle(variable, from, trips.back(), step);
  }
  Value iterations = countIterations(b, trips);
  Value work = b.mul(iterations, estimate.of(grid.getRegion()));
  if (tasks.isKnownToBeSmall(work))
    return serializeOp(grid);

  auto runIteration = [&](Value position) {
    IRMapping mapping;
    for (auto [variable, index, from, step] :
         llvm::zip(grid.getInductionVars(), delinearize(b, position, trips),
                   starts, steps))
      mapping.map(variable, b.add(from, b.mul(index, step)));
    for (Operation &op : grid.getBody()->without_terminator())
      b.clone(op, mapping);
  };
  tasks.launch(b, grid, iterations, tasks.countTasks(b, work, kTasksPerThread),
               [&](Value first, Value end) {
                 b.forLoop(first, end, b.index(1), runIteration);
               });
  grid.erase();
}

namespace {

struct OutlineGrids : tile::impl::OutlineGridsPassBase<OutlineGrids> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<scf::ForallOp> grids;
    getOperation().walk([&](scf::ForallOp grid) {
      if (grid.getNumResults() != 0 || grid->getParentOfType<scf::ForallOp>() ||
          !grid->getParentOfType<func::FuncOp>()) {
        grid.emitOpError("needs the form that --tile-prepare-threads gives it");
        signalPassFailure();
        return WalkResult::interrupt();
      }
      grids.push_back(grid);
      return WalkResult::advance();
    });
    TaskBuilder tasks(getOperation(), grain);
    for (scf::ForallOp grid : grids)
      outline(grid, tasks);
    eraseDeadOps(getOperation());
  }
};

} // namespace
