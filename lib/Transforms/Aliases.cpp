#include "tile/Transforms/Aliases.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "tile/Dialect/Tile/TileOps.h"

using namespace tile;

Value tile::rootOf(Value view) {
  while (auto op = view.getDefiningOp<ViewLikeOpInterface>())
    view = op.getViewSource();
  return view;
}

bool tile::isOrigin(Value root) {
  if (isa<BlockArgument>(root))
    return isa<FunctionOpInterface>(root.getParentBlock()->getParentOp());
  return isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(
      root.getDefiningOp());
}

static Value withoutCasts(Value view) {
  while (auto op = view.getDefiningOp<memref::CastOp>())
    view = op.getSource();
  return view;
}

bool tile::isSameView(Value lhs, Value rhs) {
  lhs = withoutCasts(lhs);
  rhs = withoutCasts(rhs);
  if (lhs == rhs)
    return true;
  auto a = lhs.getDefiningOp<ViewLikeOpInterface>();
  auto b = rhs.getDefiningOp<ViewLikeOpInterface>();
  return a && b &&
         OperationEquivalence::isEquivalentTo(
             a, b, [](Value x, Value y) { return success(isSameView(x, y)); },
             nullptr, OperationEquivalence::IgnoreLocations);
}

/// The values that `use` may pass its buffer on to.
static SmallVector<Value> forwardedNames(OpOperand &use) {
  Operation *op = use.getOwner();
  if (op->hasTrait<OpTrait::IsTerminator>())
    op = op->getParentOp();
  SmallVector<Value> names(op->getResults());
  if (isa<RegionBranchOpInterface>(op))
    for (Region &region : op->getRegions())
      llvm::append_range(names, region.getArguments());
  llvm::erase_if(names,
                 [](Value name) { return !isa<MemRefType>(name.getType()); });

  // A loop that only hands its buffers on in order keeps them apart.
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (loop && op->getNumRegions() == 1) {
    unsigned position = use.getOperandNumber();
    if (use.getOwner() == op)
      position -= loop.getInitsMutable().front().getOperandNumber();
    return {loop.getRegionIterArgs()[position], op->getResult(position)};
  }
  return names;
}

static bool mayWrite(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto structured = dyn_cast<DestinationStyleOpInterface>(op))
    return structured.isDpsInit(&use);
  if (isa<PrintOp>(op))
    return false;
  // An op that takes a buffer and has no effect hands out its address.
  return !isa<MemoryEffectOpInterface>(op) || isMemoryEffectFree(op) ||
         hasEffect<MemoryEffects::Write>(op, use.get());
}

SmallVector<BufferUse> tile::accessesWithin(Operation *op, Value root) {
  SmallVector<BufferUse> accesses;
  op->walk([&](Operation *inner) {
    for (OpOperand &use : inner->getOpOperands())
      if (isa<MemRefType>(use.get().getType()) && rootOf(use.get()) == root &&
          !isa<memref::DimOp, memref::DeallocOp>(inner) &&
          forwardedNames(use).empty())
        accesses.push_back({&use, mayWrite(use)});
  });
  return accesses;
}

BufferUses BufferUses::of(Value root) {
  BufferUses uses;
  SetVector<Value> names;
  names.insert(root);
  for (size_t i = 0; i < names.size(); ++i) {
    for (OpOperand &use : names[i].getUses()) {
      Operation *op = use.getOwner();
      if (isa<memref::DimOp, memref::DeallocOp>(op))
        continue;
      SmallVector<Value> forwarded = forwardedNames(use);
      names.insert_range(forwarded);
      if (forwarded.empty()) {
        uses.accesses.push_back({&use, mayWrite(use)});
        if (op->getNumResults() == 0 || !isMemoryEffectFree(op))
          continue;
      }
      if (!isa<ViewLikeOpInterface>(op))
        uses.escapes.push_back(op);
    }
  }
  return uses;
}
