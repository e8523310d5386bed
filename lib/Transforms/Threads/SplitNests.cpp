#include "tile/Transforms/Passes.h"

#include "../Support/Slices.h"
#include "LaneBlocks.h"
#include "Tasks.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Threads.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_SPLITNESTSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Neighbours in memory stay together: they fill vectors, and share cache
/// lines.
static constexpr int64_t kColumnsPerUnit = 64;
/// About the rows of a register block.
static constexpr int64_t kRowsPerUnit = 8;
/// With fewer units a task, some tasks are much longer than others.
static constexpr int64_t kUnitsPerTask = 4;
/// A loop that is known to have this many units needs no alternative.
static constexpr int64_t kAmpleUnits = 32;
/// Each cut is one more copy of the nest's code.
static constexpr size_t kMaxCuts = 3;

namespace {

/// One way to divide a nest: along a parallel loop, in whole units.
struct Cut {
  unsigned loop;
  int64_t unit;
  Value units;
};

class Splitter {
public:
  Splitter(Operation *op, Nest nest, TaskBuilder &tasks)
      : op(op), nest(std::move(nest)), tasks(tasks), b(op) {}

  void run();

private:
  bool isIndependent() const;
  bool mayFail() const;
  bool isProduct() const;
  int64_t unitOf(unsigned loop) const;
  SmallVector<Cut> findCuts();
  void launch(const Cut &cut, Value count);
  void launchFirstWith(Value enough, ArrayRef<Cut> cuts, Value count);
  void shareIfWorthwhile(Value work, Value units,
                         function_ref<void(Value count)> share);

  Operation *op;
  Nest nest;
  TaskBuilder &tasks;
  ScalarBuilder b;
  Values extents;
};

} // namespace

/// Whether no iteration can tell when the others run.
bool Splitter::isIndependent() const {
  for (const Access &write : nest.finish.writes)
    for (const Access *other : nest.accesses())
      if (other->isArray() && rootOf(other->array) == rootOf(write.array) &&
          (other->map != write.map || !isSameView(other->array, write.array)))
        return false;
  auto isWritten = [&](Value array) {
    return llvm::any_of(nest.finish.writes, [&](const Access &write) {
      return rootOf(write.array) == rootOf(array);
    });
  };
  return !op->walk([&](Operation *inner) {
              auto load = dyn_cast<memref::LoadOp>(inner);
              bool isSafe = load ? !isWritten(load.getMemRef())
                                 : inner->getNumRegions() != 0 ||
                                       isa<cf::AssertOp>(inner) ||
                                       isMemoryEffectFree(inner);
              return isSafe ? WalkResult::advance() : WalkResult::interrupt();
            }).wasInterrupted();
}

bool Splitter::mayFail() const {
  return op->walk([](cf::AssertOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

/// Whether outputs share what they read, as a matmul's do. Each task then reads
/// that anew, so there should be few.
bool Splitter::isProduct() const {
  return nest.numParallel >= 2 && !nest.laneOrder &&
         llvm::count_if(nest.step.reads,
                        [](const Access &read) { return read.isArray(); }) >= 2;
}

int64_t Splitter::unitOf(unsigned loop) const {
  if (nest.laneOrder || mayFail())
    return 1;
  ArrayRef<AffineExpr> indices = nest.finish.writes.front().map.getResults();
  if (indices.back().isFunctionOfDim(loop))
    return kColumnsPerUnit;
  return isProduct() && indices.end()[-2].isFunctionOfDim(loop) ? kRowsPerUnit
                                                                : 1;
}

/// Outermost first.
SmallVector<Cut> Splitter::findCuts() {
  SmallVector<Cut> cuts;
  // A slice runs its parallel loops outermost, and could meet another failure
  // first.
  if (mayFail() && nest.reduces() && !isa<FusedOp>(op))
    return cuts;
  int64_t leastUseful = 2;
  for (unsigned loop : llvm::seq(nest.numParallel)) {
    int64_t unit = unitOf(loop);
    Value units = divideUp(b, extents[loop], unit);
    std::optional<int64_t> known = getConstantIntValue(units);
    if (known && *known < leastUseful)
      continue;
    cuts.push_back({loop, unit, units});
    leastUseful = std::max({leastUseful, known.value_or(0) + 1, kUnitsPerTask});
    // Only along the outermost loop does the first failure stay the first.
    if (known >= kAmpleUnits || cuts.size() == kMaxCuts || mayFail())
      break;
  }
  return cuts;
}

void Splitter::launch(const Cut &cut, Value count) {
  tasks.launch(b, op, cut.units, count, [&](Value first, Value end) {
    Value begin = b.mul(first, b.index(cut.unit));
    Value limit = b.min(b.mul(end, b.index(cut.unit)), extents[cut.loop]);
    createSlice(b, nest, LoopRange{cut.loop, begin, b.sub(limit, begin)});
  });
}

void Splitter::launchFirstWith(Value enough, ArrayRef<Cut> cuts, Value count) {
  if (cuts.size() == 1)
    return launch(cuts.front(), count);
  b.ifElse(
      b.lessEqual(enough, cuts.front().units),
      [&] {
        launch(cuts.front(), count);
        return Values();
      },
      [&] {
        launchFirstWith(enough, cuts.drop_front(), count);
        return Values();
      });
}

/// The op stays as it is for the calls in which it would be one task.
void Splitter::shareIfWorthwhile(Value work, Value units,
                                 function_ref<void(Value)> share) {
  Value count = b.min(
      tasks.countTasks(b, work, isProduct() ? 1 : kTasksPerThread), units);
  auto branch =
      b.make<scf::IfOp>(b.less(b.index(1), count), /*withElseRegion=*/true);
  op->moveBefore(branch.elseYield());
  b.setInsertionPoint(branch.thenYield());
  share(count);
}

void Splitter::run() {
  extents = createExtents(b, nest);
  Value work = workOf(b, nest, extents);
  if (tasks.isKnownToBeSmall(work) || !isIndependent())
    return;
  if (canSplitIntoBlocks(nest))
    return shareIfWorthwhile(
        work, countLaneBlocks(b, extents), [&](Value count) {
          splitIntoBlocks(b, tasks, op, nest, extents, count);
        });
  SmallVector<Cut> cuts = findCuts();
  if (cuts.empty())
    return;
  Value most = cuts.front().units;
  for (const Cut &cut : llvm::drop_begin(cuts))
    most = b.max(most, cut.units);
  shareIfWorthwhile(work, most, [&](Value count) {
    launchFirstWith(b.min(most, b.mul(count, b.index(kUnitsPerTask))), cuts,
                    count);
  });
}

static bool isPlainOperand(Value operand) {
  auto buffer = dyn_cast<MemRefType>(operand.getType());
  return buffer ? buffer.isStrided() && !operand.getDefiningOp<WindowOp>()
                : !isa<ShapedType>(operand.getType());
}

namespace {

struct SplitNests : tile::impl::SplitNestsPassBase<SplitNests> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!isTask(function))
        function.walk<WalkOrder::PreOrder>([&](Operation *op) {
          if (!isa<linalg::LinalgOp, FusedOp>(op))
            return WalkResult::advance();
          if (llvm::all_of(op->getOperands(), isPlainOperand))
            ops.push_back(op);
          return WalkResult::skip();
        });
    TaskBuilder tasks(getOperation(), grain);
    for (Operation *op : ops)
      if (std::optional<Nest> nest = Nest::read(op))
        Splitter(op, std::move(*nest), tasks).run();
    eraseDeadOps(getOperation());
  }
};

} // namespace
