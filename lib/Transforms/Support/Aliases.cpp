#include "tile/Transforms/Aliases.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "tile/Dialect/Tile/Nest.h"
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

/// Whether each stride steps past all that the smaller ones reach. With
/// `isHopeful`, whatever is dynamic is taken at its most harmless.
static bool hasNestedStrides(MemRefType type, bool isHopeful) {
  SmallVector<std::pair<uint64_t, int64_t>> dims;
  for (auto [extent, stride] :
       llvm::zip(type.getShape(), type.getStridesAndOffset().first)) {
    if (extent == 0)
      return true;
    if (extent == 1 || (isHopeful && ShapedType::isDynamic(stride)))
      continue;
    if (ShapedType::isDynamic(stride))
      return false;
    dims.emplace_back(llvm::AbsoluteValue(stride),
                      isHopeful && ShapedType::isDynamic(extent) ? 2 : extent);
  }
  llvm::sort(dims);
  uint64_t reach = 0;
  for (auto [stride, extent] : dims) {
    if (stride <= reach)
      return false;
    reach =
        ShapedType::isDynamic(extent)
            ? UINT64_MAX
            : llvm::SaturatingMultiplyAdd<uint64_t>(stride, extent - 1, reach);
  }
  return true;
}

bool tile::mayRepeatElements(Value view) {
  while (true) {
    auto type = cast<MemRefType>(view.getType());
    Operation *op = view.getDefiningOp();
    // A window's type says nothing of its buffer's strides.
    if (!isa_and_present<WindowOp>(op) &&
        (type.getLayout().isIdentity() || !type.isStrided() ||
         hasNestedStrides(type, /*isHopeful=*/!op && isOrigin(view))))
      return false;
    if (!isa_and_present<ViewLikeOpInterface>(op) ||
        isa<memref::ReinterpretCastOp>(op))
      return true;
    if (auto slice = dyn_cast<memref::SubViewOp>(op))
      for (auto [size, step] :
           llvm::zip(slice.getMixedSizes(), slice.getMixedStrides()))
        if (!isOneInteger(size) && getConstantIntValue(step).value_or(0) == 0)
          return true;
    view = cast<ViewLikeOpInterface>(op).getViewSource();
  }
}

int64_t tile::steppingDim(MemRefType source, ArrayRef<int64_t> merged) {
  while (merged.size() > 1 && source.getDimSize(merged.back()) == 1)
    merged = merged.drop_back();
  return merged.back();
}

bool tile::mayShareRoot(Value lhs, Value rhs) {
  lhs = rootOf(lhs);
  rhs = rootOf(rhs);
  if (lhs == rhs || isOrigin(lhs) == isOrigin(rhs))
    return lhs == rhs || !isOrigin(lhs);
  return !BufferUses::of(isOrigin(lhs) ? lhs : rhs).escapes.empty();
}

bool tile::worksInPlace(Operation *op, Value read, Value written) {
  if (auto copy = dyn_cast<memref::CopyOp>(op))
    return copy.getSource() == read && copy.getTarget() == written;
  std::optional<Nest> nest = Nest::read(op);
  // Plain loops keep a linalg op's accumulators in its outputs, step by step.
  if (!nest || (nest->laneOrder && !nest->start.reads.empty()) ||
      (!isa<FusedOp>(op) && !nest->step.furtherOut.empty()))
    return false;
  auto *write = llvm::find_if(nest->finish.writes, [&](const Access &access) {
    return access.array == written;
  });
  if (write == nest->finish.writes.end() ||
      !llvm::is_contained(op->getOperands(), read))
    return false;
  for (const Stage *stage : {&nest->start, &nest->step, &nest->finish})
    for (const Access &access : stage->reads)
      if (access.array == read &&
          (stage == &nest->step || access.map != write->map))
        return false;
  return true;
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

static bool leavesElementsAlone(Operation *op) {
  return isa<memref::DimOp, memref::DeallocOp,
             memref::ExtractAlignedPointerAsIndexOp>(op);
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
          !leavesElementsAlone(inner) && forwardedNames(use).empty())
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
      if (leavesElementsAlone(op))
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
