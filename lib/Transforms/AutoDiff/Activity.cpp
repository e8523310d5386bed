#include "tile/Transforms/AutoDiff/Activity.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/AutoDiff/Differentiable.h"

using namespace tile;

bool tile::holdsFloats(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

static bool isBuffer(Value value) {
  return isa<BaseMemRefType>(value.getType());
}

bool tile::isWrittenBuffer(OpOperand &operand) {
  Operation *op = operand.getOwner();
  return isBuffer(operand.get()) && !isa<PrintOp>(op) &&
         (!isa<MemoryEffectOpInterface>(op) ||
          hasEffect<MemoryEffects::Write>(op, operand.get()));
}

static Value nodeOf(Value value) {
  return isBuffer(value) ? rootOf(value) : value;
}

namespace {

/// Which values vary with which.
class Flow {
public:
  using Edges = DenseMap<Value, SmallVector<Value, 2>>;

  void addBlock(Block &block) {
    for (Operation &op : block.without_terminator())
      if (isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::ForallOp>(op))
        addControlFlow(&op);
      else if (auto nest = dyn_cast<linalg::LinalgOp>(op);
               nest && nest.hasPureTensorSemantics())
        addNest(nest);
      else
        addOp(&op);
  }

  Edges users, sources;

private:
  void connect(Value from, Value to) {
    users[nodeOf(from)].push_back(nodeOf(to));
    sources[nodeOf(to)].push_back(nodeOf(from));
  }

  void connectInOrder(ValueRange from, ValueRange to) {
    for (auto [source, user] : llvm::zip_equal(from, to))
      connect(source, user);
  }

  void addControlFlow(Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      for (ValueRange from : {ValueRange(loop.getInitArgs()),
                              ValueRange(loop.getYieldedValues())}) {
        connectInOrder(from, loop.getRegionIterArgs());
        connectInOrder(from, loop.getResults());
      }
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      ValueRange passed = loop.getConditionOp().getArgs();
      connectInOrder(loop.getInits(), loop.getBeforeArguments());
      connectInOrder(loop.getYieldOp().getResults(), loop.getBeforeArguments());
      connectInOrder(passed, loop.getAfterArguments());
      connectInOrder(passed, loop.getResults());
    }
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        if (isa<scf::IfOp>(op))
          connectInOrder(block.back().getOperands(), op->getResults());
        addBlock(block);
      }
  }

  void addNest(linalg::LinalgOp nest) {
    for (OpOperand *operand : nest.getOpOperandsMatchingBBargs())
      connect(operand->get(), nest.getMatchingBlockArgument(operand));
    addBlock(*nest.getBlock());
    for (OpOperand &output : nest.getDpsInitsMutable()) {
      Value yielded = nest.getMatchingYieldValue(&output)->get();
      connect(yielded, nest.getTiedOpResult(&output));
      if (coversOnce(nest.getMatchingIndexingMap(&output),
                     shapeOf(output.get().getType())))
        continue;
      // An element is visited several times, or never.
      connect(yielded, nest.getMatchingBlockArgument(&output));
      connect(output.get(), nest.getTiedOpResult(&output));
    }
  }

  void addOp(Operation *op) {
    auto rules = dyn_cast<DifferentiableOpInterface>(op);
    if (rules && rules.isLocallyConstant())
      return;
    SetVector<Value> read(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), read);
    Values written(op->getResults());
    op->walk([&](Operation *inner) {
      for (OpOperand &operand : inner->getOpOperands())
        if (isWrittenBuffer(operand))
          written.push_back(operand.get());
    });
    // An op without rules may hide a float in an integer, as a bitcast does.
    for (Value from : read)
      for (Value to : written)
        if (!rules || !holdsFloats(from) || holdsFloats(to))
          connect(from, to);
  }
};

} // namespace

static SetVector<Value> reach(ValueRange seeds, Flow::Edges &edges) {
  SetVector<Value> reached(seeds.begin(), seeds.end());
  for (size_t i = 0; i < reached.size(); ++i)
    reached.insert_range(edges[reached[i]]);
  return reached;
}

Activity::Activity(Block &body, ValueRange inputs, ValueRange outputs) {
  Flow flow;
  flow.addBlock(body);
  SetVector<Value> useful = reach(outputs, flow.sources);
  for (Value varied : reach(inputs, flow.users))
    if (useful.contains(varied))
      active.insert(varied);
}

bool Activity::isActive(Value value) const {
  return active.contains(nodeOf(value));
}

bool Activity::isActive(Operation *op) const {
  return op
      ->walk([&](Operation *inner) {
        for (Value result : inner->getResults())
          if (!isBuffer(result) && isActive(result))
            return WalkResult::interrupt();
        for (OpOperand &operand : inner->getOpOperands())
          if (isWrittenBuffer(operand) && isActive(operand.get()))
            return WalkResult::interrupt();
        return WalkResult::advance();
      })
      .wasInterrupted();
}

void Activity::inherit(Value original, Value copy) {
  if (active.contains(original))
    active.insert(copy);
  else
    active.erase(copy);
}
