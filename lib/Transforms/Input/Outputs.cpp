#include "Outputs.h"

#include "mlir/IR/IRMapping.h"
#include "tile/Transforms/Scalars.h"

using namespace tile;

SetVector<Value> tile::sourcesOf(Value value, Block *body) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t i = 0; i < sources.size(); ++i)
    if (Operation *op = sources[i].getDefiningOp();
        op && op->getBlock() == body)
      op->walk([&](Operation *inner) {
        sources.insert_range(inner->getOperands());
      });
  return sources;
}

linalg::GenericOp tile::extractOutput(linalg::GenericOp op, OpOperand &output) {
  Value next = op.getMatchingYieldValue(&output)->get();
  SetVector<Value> sources = sourcesOf(next, op.getBlock());
  Value acc = op.getMatchingBlockArgument(&output);
  if (!isMemoryEffectFree(op) ||
      llvm::any_of(op.getRegionOutputArgs(), [&](Value other) {
        return other != acc && sources.contains(other);
      }))
    return nullptr;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.truncate(op.getNumDpsInputs());
  maps.push_back(op.getMatchingIndexingMap(&output));
  if (!inversePermutation(concatAffineMaps(maps, op.getContext())))
    return nullptr;
  ScalarBuilder b(op);
  return b.make<linalg::GenericOp>(
      output.get().getType(), op.getInputs(), output.get(), maps,
      op.getIteratorTypesArray(),
      [&](OpBuilder &body, Location loc, ValueRange arguments) {
        IRMapping mapping;
        mapping.map(op.getRegionInputArgs(), arguments.drop_back());
        mapping.map(acc, arguments.back());
        for (Operation &each : op.getBlock()->without_terminator())
          if (llvm::any_of(each.getResults(), [&](Value result) {
                return sources.contains(result);
              }))
            body.clone(each, mapping);
        linalg::YieldOp::create(body, loc, mapping.lookup(next));
      });
}

void tile::dropUnusedResults(linalg::GenericOp op) {
  auto used = llvm::filter_to_vector(
      op.getResults(), [](OpResult result) { return !result.use_empty(); });
  if (op.getNumReductionLoops() == 0 || op.getNumResults() < 2 ||
      used.size() != 1)
    return;
  if (linalg::GenericOp alone =
          extractOutput(op, *op.getTiedOpOperand(used.front())))
    used.front().replaceAllUsesWith(alone.getResult(0));
}
