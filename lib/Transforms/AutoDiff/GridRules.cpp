// Rules for scf.forall. Iterations that read the same element add to the same
// adjoint, so the grid back is parallel only in the dimensions where none do.

#include "Rules.h"
#include "Tape.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "tile/Transforms/Aliases.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace tile;

namespace {

struct Window {
  Value buffer;
  Values offsets;
  Shape shape;
};

/// One dimension of the grid.
struct Axis {
  unsigned position;
  Value from, to, step;
};

} // namespace

/// The active loads from each buffer that all iterations can reach.
static llvm::MapVector<Value, SmallVector<Window>>
sharedLoads(scf::ForallOp grid, Sweep &sweep) {
  llvm::MapVector<Value, SmallVector<Window>> loads;
  grid.walk([&](Operation *op) {
    for (Value buffer : op->getOperands()) {
      if (!isa<MemRefType>(buffer.getType()) || !sweep.isActive(buffer) ||
          !sweep.isActive(op) || !grid.isDefinedOutsideOfLoop(rootOf(buffer)) ||
          isa<StoreOp, AtomicAddOp, memref::StoreOp>(op))
        continue;
      Window &window =
          loads[rootOf(buffer)].emplace_back(Window{buffer, {}, {}});
      if (auto load = dyn_cast<LoadOp>(op))
        window = {buffer, load.getOffsets(), Shape(load.getType().getShape())};
      if (auto load = dyn_cast<memref::LoadOp>(op))
        window = {buffer, load.getIndices(),
                  Shape(load.getIndices().size(), 1)};
    }
  });
  return loads;
}

/// The constant that `offset` is `counter` times, or zero.
static int64_t multipleOf(Value counter, Value offset) {
  if (offset == counter)
    return 1;
  auto product = offset.getDefiningOp<arith::MulIOp>();
  if (!product || !llvm::is_contained(product->getOperands(), counter))
    return 0;
  return getConstantIntValue(
             product->getOperand(product.getLhs() == counter ? 1 : 0))
      .value_or(0);
}

/// Whether in some dimension each value of the counter has its own band of the
/// buffer, which holds all the windows.
static bool areDisjoint(ArrayRef<Window> windows, scf::ForallOp grid,
                        unsigned position) {
  const Window &first = windows.front();
  if (!grid.isDefinedOutsideOfLoop(first.buffer))
    return false;
  Value counter = grid.getInductionVar(position);
  int64_t step = getConstantIntValue(grid.getMixedStep()[position]).value_or(1);
  return llvm::any_of(llvm::seq(first.offsets.size()), [&](size_t dim) {
    int64_t factor = multipleOf(counter, first.offsets[dim]);
    int64_t band = llvm::checkedMul(factor, step).value_or(0);
    return llvm::all_of(windows, [&](const Window &window) {
      return window.buffer == first.buffer && !window.offsets.empty() &&
             multipleOf(counter, window.offsets[dim]) == factor &&
             window.shape[dim] <= band;
    });
  });
}

namespace {

class GridReversal {
public:
  GridReversal(scf::ForallOp grid, Sweep &sweep);

  LogicalResult run();

private:
  Values buildSerialLoops(ArrayRef<Axis> axes, ValueRange adjoints);
  void buildParallelLoops();

  scf::ForallOp grid;
  Sweep &sweep;
  TileBuilder &b;
  Values captures, counters;
  SmallVector<Axis> parallel, serial;
  bool isBuilt = true;
};

} // namespace

GridReversal::GridReversal(scf::ForallOp grid, Sweep &sweep)
    : grid(grid), sweep(sweep), b(sweep.builder()),
      captures(activeCaptures(grid, sweep)), counters(grid.getRank()) {
  // A partial sum of a whole tile for each iteration could be huge.
  bool capturesTile =
      llvm::any_of(ValueRange(captures).getTypes(), llvm::IsaPred<TensorType>);
  auto loads = sharedLoads(grid, sweep);
  Values from = grid.getLowerBound(b), to = grid.getUpperBound(b);
  Values steps = grid.getStep(b);
  for (unsigned i : llvm::seq<unsigned>(grid.getRank())) {
    bool isSafe =
        sweep.allowsAtomics() || llvm::all_of(loads, [&](const auto &entry) {
          return areDisjoint(entry.second, grid, i);
        });
    (isSafe && !capturesTile ? parallel : serial)
        .push_back({i, from[i], to[i], steps[i]});
  }
}

/// Returns the captures' adjoints, which start as `adjoints`.
Values GridReversal::buildSerialLoops(ArrayRef<Axis> axes,
                                      ValueRange adjoints) {
  if (axes.empty()) {
    sweep.set(captures, adjoints);
    isBuilt = succeeded(sweep.replayAndReverse(*grid.getBody(), counters, {}));
    return sweep.getOrZeros(captures);
  }
  const Axis &axis = axes.front();
  return b.loop(axis.from, axis.to, axis.step, adjoints,
                [&](Value counter, ValueRange carried) {
                  counters[axis.position] = counter;
                  return buildSerialLoops(axes.drop_front(), carried);
                });
}

/// Each iteration leaves its part of a scalar's adjoint in a slot of its own,
/// and the slots are summed afterwards, in a fixed order.
void GridReversal::buildParallelLoops() {
  SmallVector<OpFoldResult> from, to, steps;
  Values counts, zeros, before;
  Value total = b.index(1);
  for (const Axis &axis : parallel) {
    from.push_back(getAsOpFoldResult(axis.from));
    to.push_back(getAsOpFoldResult(axis.to));
    steps.push_back(getAsOpFoldResult(axis.step));
    counts.push_back(tripCount(b, axis.from, axis.to, axis.step));
    total = b.mul(total, counts.back());
  }
  SmallVector<Tape> parts;
  for (Value capture : captures) {
    parts.emplace_back(b, capture, total);
    zeros.push_back(b.zerosLike(capture));
    before.push_back(sweep.get(capture));
  }

  auto back =
      b.make<scf::ForallOp>(from, to, steps, ValueRange(), std::nullopt);
  b.setInsertionPoint(back.getTerminator());
  Value slot = b.index(0);
  for (auto [axis, count, counter] :
       llvm::zip(parallel, counts, back.getInductionVars())) {
    counters[axis.position] = counter;
    slot =
        b.add(b.mul(slot, count), tripNumber(b, axis.from, counter, axis.step));
  }
  for (auto [tape, part] : llvm::zip(parts, buildSerialLoops(serial, zeros)))
    tape.store(b, slot, part);

  b.setInsertionPointAfter(back);
  for (auto [capture, adjoint, tape] : llvm::zip(captures, before, parts)) {
    sweep.set(capture, adjoint);
    sweep.add(capture, tape.loadAll(b));
  }
}

LogicalResult GridReversal::run() {
  if (parallel.empty())
    sweep.set(captures, buildSerialLoops(serial, sweep.getOrZeros(captures)));
  else
    buildParallelLoops();
  return success(isBuilt);
}

static LogicalResult gridTangents(scf::ForallOp op, Sweep &sweep) {
  return sweep.forward(*op.getBody());
}

static LogicalResult gridAdjoints(scf::ForallOp op, Sweep &sweep) {
  return GridReversal(op, sweep).run();
}

void tile::attachGridRules(MLIRContext &context) {
  attachRules<gridTangents, gridAdjoints, scf::ForallOp>(context);
}
