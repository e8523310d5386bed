// The vectorizer asks of each value whether all lanes share it, and answers by
// asking the same of its operands, remembering nothing. So it follows every
// path through a computation that is the same in each iteration. Such a
// computation stays in a loop when it starts from a load that cannot be
// hoisted, and its paths double with each value that is used twice, as in a
// chain of f16 roundings:
//
//   %a = load %invariant    %b = fmul %a, %a    %c = fmul %b, %b    ...
//
// This pass counts those paths in one sweep, and leaves a loop that has too
// many scalar. The bits are the same either way.

#include "SpareVectorizer.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

static constexpr uint64_t kMaxPaths = 100'000;

static bool hasTooManyUniformPaths(Loop &loop, const LoopInfo &loops) {
  DenseMap<Value *, uint64_t> pathsFrom;
  auto isUniform = [&](Value *value) {
    return loop.isLoopInvariant(value) || pathsFrom.contains(value);
  };
  uint64_t total = 0;
  LoopBlocksRPO blocks(&loop);
  blocks.perform(&loops);
  for (BasicBlock *block : blocks)
    for (Instruction &instruction : *block) {
      if (!all_of(instruction.operand_values(), isUniform))
        continue;
      uint64_t paths = 1;
      for (Value *operand : instruction.operand_values())
        paths += pathsFrom.lookup(operand);
      pathsFrom[&instruction] = paths;
      total += paths;
      if (total > kMaxPaths)
        return true;
    }
  return false;
}

PreservedAnalyses
tile::SpareVectorizerPass::run(Function &function,
                               FunctionAnalysisManager &analyses) {
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  for (Loop *loop : loops.getLoopsInPreorder())
    if (loop->isInnermost() && hasTooManyUniformPaths(*loop, loops))
      addStringMetadataToLoop(loop, "llvm.loop.vectorize.enable", 0);
  return PreservedAnalyses::all();
}
