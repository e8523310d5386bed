#include "Tasks.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Threads.h"

using namespace tile;

/// Enough for a task to take much longer than handing it to a worker.
static constexpr uint64_t kDefaultGrain = 1 << 17;
static constexpr uint64_t kMaxGrain = INT64_MAX / 2;

/// An element that several iterations share is taken to be in a register.
static int64_t workOf(const Stage &stage) {
  auto work = stage.computation().size() + stage.writes.size();
  for (const Access &read : stage.reads)
    work += read.isArray() && read.map.getNumResults() >= read.map.getNumDims();
  return static_cast<int64_t>(work);
}

Value tile::workOf(ScalarBuilder &b, const Nest &nest, ValueRange extents) {
  Value steps = b.mul(productOf(b, extents.drop_front(nest.numParallel)),
                      b.index(::workOf(nest.step)));
  return b.mul(productOf(b, extents.take_front(nest.numParallel)),
               b.add(steps, b.index(::workOf(nest.finish))));
}

TaskBuilder::TaskBuilder(ModuleOp module, uint64_t grain)
    : symbols(module),
      grain(static_cast<int64_t>(grain ? std::min(grain, kMaxGrain)
                                       : kDefaultGrain)) {}

bool TaskBuilder::isKnownToBeSmall(Value work) const {
  std::optional<int64_t> known = getConstantIntValue(work);
  return known && *known < 2 * grain;
}

Value TaskBuilder::countThreads(ScalarBuilder &b) {
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(kCountThreadsSymbol);
  if (!callee) {
    OpBuilder detached(b.getContext());
    callee = LLVM::LLVMFuncOp::create(
        detached, b.getLoc(), kCountThreadsSymbol,
        LLVM::LLVMFunctionType::get(b.getI64Type(), {}));
    symbols.insert(callee);
  }
  return b.make<arith::IndexCastOp>(
      b.getIndexType(), b.make<LLVM::CallOp>(callee, ValueRange()).getResult());
}

Value TaskBuilder::countTasks(ScalarBuilder &b, Value work,
                              int64_t tasksPerThread) {
  auto several = [&] {
    Value threads = countThreads(b), one = b.index(1);
    Value most = b.select(b.equal(threads, one), one,
                          b.mul(threads, b.index(tasksPerThread)));
    return Values{b.min(b.div(work, b.index(grain)), most)};
  };
  return b.ifElse(
      b.less(work, b.index(2 * grain)), [&] { return Values{b.index(1)}; },
      several)[0];
}

/// Whether later passes need to see where `value` comes from.
static bool isRebuiltInTask(Value value) {
  Operation *producer = value.getDefiningOp();
  return producer && (producer->hasTrait<OpTrait::ConstantLike>() ||
                      isa<memref::GetGlobalOp, WindowOp>(producer));
}

/// Gives `task` its own copy of each value from outside, and returns those that
/// its caller must pass.
static Values isolate(func::FuncOp task) {
  Values passed;
  IRMapping own;
  auto top = OpBuilder::atBlockBegin(&task.front());
  std::function<Value(Value)> bringIn = [&](Value value) {
    if (own.contains(value))
      return own.lookup(value);
    if (isRebuiltInTask(value)) {
      for (Value operand : value.getDefiningOp()->getOperands())
        bringIn(operand);
      top.clone(*value.getDefiningOp(), own);
    } else {
      own.map(value, task.front().addArgument(value.getType(), value.getLoc()));
      passed.push_back(value);
    }
    return own.lookup(value);
  };
  DenseSet<Block *> inside;
  task.walk([&](Block *block) { inside.insert(block); });
  task.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (!inside.contains(use.get().getParentBlock()))
        use.set(bringIn(use.get()));
  });
  task.setType(top.getFunctionType(task.front().getArgumentTypes(), {}));
  return passed;
}

void TaskBuilder::launch(ScalarBuilder &b, Operation *op, Value units,
                         Value tasks, function_ref<void(Value, Value)> body) {
  auto caller = op->getParentOfType<func::FuncOp>();
  Values arguments{b.index(0), units, b.min(tasks, units)};
  auto task = func::FuncOp::create(
      b.getLoc(), (caller.getName() + ".task" + Twine(numTasks++)).str(),
      b.getFunctionType(ValueRange(arguments).getTypes(), {}));
  task.setPrivate();
  task->setAttr(kTaskAttr, b.getUnitAttr());
  symbols.insert(task);
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(task.addEntryBlock());
    body(task.getArgument(TaskFirst), task.getArgument(TaskEnd));
    b.make<func::ReturnOp>();
  }
  arguments.append(isolate(task));
  b.make<func::CallOp>(task, arguments);
}
