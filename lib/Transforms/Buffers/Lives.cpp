#include "Lives.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "tile/Transforms/Aliases.h"

using namespace tile;

DenseMap<Operation *, Span> tile::numberOps(func::FuncOp function) {
  DenseMap<Operation *, Span> spans;
  size_t clock = 0;
  function.walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      spans[op].begin = clock++;
    if (stage.isAfterAllRegions())
      spans[op].end = clock++;
  });
  return spans;
}

Span tile::lifeOf(Operation *allocation,
                  const DenseMap<Operation *, Span> &spans) {
  Span life = spans.at(allocation);
  auto reach = [&](Operation *user) {
    // A use keeps the buffer alive through any loop that holds only one of the
    // two, so compare them in the innermost block that holds both.
    for (Operation *from = allocation; from; from = from->getParentOp())
      if (Operation *to = from->getBlock()->findAncestorOpInBlock(*user)) {
        life.begin =
            std::min({life.begin, spans.at(from).begin, spans.at(to).begin});
        life.end = std::max(life.end, spans.at(to).end);
        return;
      }
  };
  BufferUses uses = BufferUses::of(allocation->getResult(0));
  for (BufferUse use : uses.accesses)
    reach(use.op());
  // An address that is taken from the buffer needs it for as long as it is
  // used.
  SetVector<Operation *> holders(llvm::from_range, uses.escapes);
  for (size_t i = 0; i < holders.size(); ++i) {
    Operation *op = holders[i];
    if (op->hasTrait<OpTrait::IsTerminator>())
      op = op->getParentOp();
    reach(op);
    bool derives = op->getNumRegions() == 0 && isMemoryEffectFree(op);
    for (Value result : op->getResults())
      if (derives || isa<LLVM::LLVMPointerType>(result.getType()))
        holders.insert_range(result.getUsers());
  }
  return life;
}
