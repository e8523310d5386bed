// Reverse mode needs a loop's trip count before the loop starts. So an
// scf.while runs once to count, and then again as an scf.for:
//
//   count = trips of the while loop
//   for count times: state = after(before(state))
//   results = before(state)

#include "Normalize.h"

#include "mlir/IR/IRMapping.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/AutoDiff/TileBuilder.h"

using namespace tile;

/// Gives the operands of the block's terminator.
static Values instantiate(OpBuilder &builder, Block &block,
                          ValueRange arguments) {
  IRMapping mapping;
  mapping.map(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(block.back().getOperands(), [&](Value value) {
    return mapping.lookupOrDefault(value);
  });
}

static bool writesOutside(scf::WhileOp loop) {
  auto check = [&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (isWrittenBuffer(operand) &&
          !loop->isAncestor(
              rootOf(operand.get()).getParentBlock()->getParentOp()))
        return WalkResult::interrupt();
    return WalkResult::advance();
  };
  return loop->walk(check).wasInterrupted();
}

static Value createCount(TileBuilder &b, scf::WhileOp loop) {
  Values inits(loop.getInits());
  inits.push_back(b.index(0));
  SmallVector<Type> types(loop.getResultTypes());
  types.push_back(b.getIndexType());
  auto before = [&](OpBuilder &builder, Location, ValueRange state) {
    Values passed =
        instantiate(builder, *loop.getBeforeBody(), state.drop_back());
    passed.push_back(state.back());
    b.make<scf::ConditionOp>(passed.front(), ValueRange(passed).drop_front());
  };
  auto after = [&](OpBuilder &builder, Location, ValueRange state) {
    Values next = instantiate(builder, *loop.getAfterBody(), state.drop_back());
    next.push_back(b.add(state.back(), b.index(1)));
    b.make<scf::YieldOp>(next);
  };
  return b.make<scf::WhileOp>(types, inits, before, after).getResults().back();
}

static void countFirst(scf::WhileOp loop) {
  TileBuilder b(loop);
  auto runBefore = [&](ValueRange state) {
    Values passed = instantiate(b, *loop.getBeforeBody(), state);
    passed.erase(passed.begin());
    return passed;
  };
  Values last =
      b.loop(b.index(0), createCount(b, loop), b.index(1), loop.getInits(),
             [&](Value, ValueRange state) {
               return instantiate(b, *loop.getAfterBody(), runBefore(state));
             });
  loop->replaceAllUsesWith(runBefore(last));
  loop.erase();
}

void tile::countWhileLoops(func::FuncOp function, const Activity &activity) {
  SmallVector<scf::WhileOp> loops;
  function.walk([&](scf::WhileOp loop) {
    if (activity.isActive(loop) && !writesOutside(loop))
      loops.push_back(loop);
  });
  llvm::for_each(loops, countFirst);
}
