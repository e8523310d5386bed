#include "tile/Transforms/AutoDiff/Sweep.h"

#include "mlir/IR/IRMapping.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/AutoDiff/Differentiable.h"

using namespace tile;

Value Sweep::getOrZeros(Value value) {
  Value derivative = get(value);
  return derivative ? derivative : b.zerosLike(value);
}

Values Sweep::getOrZeros(ValueRange values) {
  Values result;
  for (Value value : values)
    result.push_back(getOrZeros(value));
  return result;
}

void Sweep::set(ValueRange values, ValueRange derivatives) {
  for (auto [value, derivative] : llvm::zip_equal(values, derivatives))
    set(value, derivative);
}

void Sweep::add(Value value, Value term) {
  if (!term || !isActive(value))
    return;
  term = b.fit(term, value);
  Value sum = get(value);
  set(value, sum ? b.make<AddOp>(value.getType(), sum, term) : term);
}

Value Sweep::shadow(Value buffer) {
  if (Value known = get(buffer))
    return known;
  // A view gets the same view of its source's shadow; a new buffer gets zeros.
  Operation *op = buffer.getDefiningOp();
  auto view = dyn_cast<ViewLikeOpInterface>(op);
  IRMapping mapping;
  if (view)
    mapping.map(view.getViewSource(), shadow(view.getViewSource()));
  TileBuilder after(op);
  after.setInsertionPointAfter(op);
  Value result = after.clone(*op, mapping)->getResult(0);
  if (!view)
    after.make<StoreOp>(after.zerosLike(result), result, ValueRange());
  set(buffer, result);
  return result;
}

static SmallVector<Operation *> opsOf(Block &block) {
  return llvm::to_vector(llvm::make_pointer_range(block.without_terminator()));
}

LogicalResult Sweep::forward(Block &block) {
  for (Operation *op : opsOf(block)) {
    if (!isActive(op))
      continue;
    b.setLoc(op->getLoc());
    b.setInsertionPointAfter(op);
    if (failed(cast<DifferentiableOpInterface>(op).buildTangents(*this)))
      return failure();
  }
  b.setInsertionPoint(block.getTerminator());
  return success();
}

LogicalResult Sweep::reverse(ArrayRef<Operation *> ops) {
  Location outer = b.getLoc();
  for (Operation *op : llvm::reverse(ops)) {
    bool hasAdjoint =
        llvm::any_of(op->getResults(), [&](Value value) { return get(value); });
    if (!isActive(op) || (!hasAdjoint && isMemoryEffectFree(op)))
      continue;
    b.setLoc(op->getLoc());
    if (failed(cast<DifferentiableOpInterface>(op).buildAdjoints(*this)))
      return failure();
  }
  b.setLoc(outer);
  return success();
}

LogicalResult Sweep::replayAndReverse(Block &body, ValueRange arguments,
                                      ArrayRef<Value> seeds) {
  IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  SmallVector<Operation *> copies;
  for (Operation &op : body.without_terminator())
    copies.push_back(b.clone(op, mapping));
  for (auto [original, copy] : mapping.getValueMap())
    activity.inherit(original, copy);

  // These have happened already. They stay until their adjoints are built.
  SetVector<Operation *> stores;
  body.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (isWrittenBuffer(operand) && !mapping.contains(rootOf(operand.get())))
        stores.insert(mapping.lookup(op));
  });
  for (auto [yielded, seed] : llvm::zip(body.back().getOperands(), seeds))
    add(mapping.lookupOrDefault(yielded), seed);
  if (failed(reverse(copies)))
    return failure();
  for (Operation *store : stores)
    store->erase();
  return success();
}

void Sweep::replace(Operation *op, Operation *longer) {
  for (auto [old, result] : llvm::zip(op->getResults(), longer->getResults())) {
    activity.inherit(old, result);
    old.replaceAllUsesWith(result);
  }
  op->erase();
}
