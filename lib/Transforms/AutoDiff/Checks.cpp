#include "Checks.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/AutoDiff/Differentiable.h"

using namespace tile;

bool tile::isDifferentiableType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto buffer = dyn_cast<MemRefType>(type);
  if ((tensor && !tensor.getEncoding()) || (buffer && buffer.isStrided()))
    type = getElementTypeOrSelf(type);
  return isNarrowFloat(type) || type.isF32() || type.isF64();
}

static InFlightDiagnostic refuse(Operation *op) {
  return op->emitOpError("cannot be differentiated: ");
}

static bool isBuffer(Type type) { return isa<BaseMemRefType>(type); }

static bool passesBufferOn(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isBuffer) &&
         (op->hasTrait<OpTrait::IsTerminator>() ||
          (!isa<ViewLikeOpInterface>(op) &&
           llvm::any_of(op->getResultTypes(), isBuffer)));
}

/// Whether the same op, on a shadow or beside it, gives its result's shadow.
static bool hasShadow(Operation *op) {
  return isa<memref::AllocOp, memref::AllocaOp, memref::CastOp,
             memref::CollapseShapeOp, memref::ExpandShapeOp, memref::SubViewOp,
             memref::TransposeOp>(op);
}

static LogicalResult checkOp(Operation *op, const Activity &activity) {
  if (passesBufferOn(op))
    return refuse(op) << "it passes a buffer on, so which one a later op "
                         "touches is not known; pass a tile";
  bool isActive = activity.isActive(op);
  if (isActive && !isa<DifferentiableOpInterface>(op))
    return refuse(op) << "it has no derivative rule";
  for (Value result : op->getResults()) {
    if (!activity.isActive(result))
      continue;
    if (!isDifferentiableType(result.getType()))
      return refuse(op) << result.getType() << " has no derivative";
    if (isBuffer(result.getType()) && !hasShadow(op))
      return refuse(op) << "its buffer cannot be matched with a gradient's";
  }
  return success();
}

static LogicalResult checkEach(Block &body,
                               function_ref<LogicalResult(Operation *)> check) {
  WalkResult walk = body.walk<WalkOrder::PreOrder>(
      [&](Operation *op) -> WalkResult { return check(op); });
  return failure(walk.wasInterrupted());
}

LogicalResult tile::checkDifferentiable(Block &body, const Activity &activity) {
  // First, since an integer that hides a float is refused only as a symptom.
  if (failed(checkEach(body, [&](Operation *op) -> LogicalResult {
        if (op->getNumRegions() != 0 || isa<DifferentiableOpInterface>(op))
          return success();
        return checkOp(op, activity);
      })))
    return failure();
  return checkEach(body, [&](Operation *op) { return checkOp(op, activity); });
}

/// Whether `write` may run after `read` while `buffer` lives. The iterations of
/// a grid do not touch what another writes.
static bool mayFollow(Operation *write, Operation *read, Value buffer) {
  Block *block = read->getBlock();
  while (!block->findAncestorOpInBlock(*write))
    block = block->getParentOp()->getBlock();
  Operation *first = block->findAncestorOpInBlock(*read);
  Operation *second = block->findAncestorOpInBlock(*write);
  if (first->isBeforeInBlock(second))
    return true;
  Operation *around = first == second ? first : block->getParentOp();
  for (; around != buffer.getParentBlock()->getParentOp();
       around = around->getParentOp())
    if (around->getNumRegions() != 0 && !isa<scf::IfOp, scf::ForallOp>(around))
      return true;
  return false;
}

/// Whether the way back runs `op` again.
static bool isReplayed(Operation *op, Block &body, const Activity &activity) {
  Operation *outermost = body.findAncestorOpInBlock(*op);
  return outermost != op && activity.isActive(outermost);
}

static LogicalResult checkReads(Operation *op, Block &body,
                                const Activity &activity) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isBuffer(operand.get().getType()) || isMemoryEffectFree(op) ||
        isWrittenBuffer(operand) ||
        !(activity.isActive(op) || isReplayed(op, body, activity)))
      continue;
    Value buffer = rootOf(operand.get());
    for (BufferUse use : BufferUses::of(buffer).accesses) {
      if (!use.writes || !mayFollow(use.op(), op, buffer))
        continue;
      InFlightDiagnostic error =
          use.op()->emitOpError("cannot be differentiated in reverse mode: it "
                                "overwrites a buffer after it is read");
      error.attachNote(op->getLoc())
          << "read here; write to another buffer, or carry a tile";
      return error;
    }
  }
  return success();
}

/// A replay keeps an op whole, or drops it if it stores outside the region.
static bool canReplay(Operation *op) {
  if (!isa<MemoryEffectOpInterface>(op))
    return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  return llvm::count_if(op->getOpOperands(), isWrittenBuffer) <=
         (op->getNumResults() == 0 ? 1 : 0);
}

/// Whether the static strides may give one element two sets of indices.
static bool overlapsItself(MemRefType type) {
  SmallVector<std::pair<int64_t, int64_t>> dims;
  for (auto [stride, extent] :
       llvm::zip(type.getStridesAndOffset().first, type.getShape()))
    if (ShapedType::isStatic(stride) && extent != 1)
      dims.emplace_back(std::abs(stride),
                        ShapedType::isStatic(extent) ? extent : 2);
  llvm::sort(dims);
  int64_t span = 0;
  for (auto [stride, extent] : dims) {
    if (stride <= span)
      return !llvm::is_contained(type.getShape(), 0);
    span += stride * (extent - 1);
  }
  return false;
}

LogicalResult tile::checkReversible(Block &body, const Activity &activity) {
  for (Value argument : body.getArguments())
    if (auto type = dyn_cast<MemRefType>(argument.getType());
        type && activity.isActive(argument) && overlapsItself(type))
      return emitError(argument.getLoc())
             << type << " overlaps itself, so it cannot have a gradient buffer";
  return checkEach(body, [&](Operation *op) -> LogicalResult {
    if (!canReplay(op) && isReplayed(op, body, activity))
      return op->emitOpError("cannot be differentiated in reverse mode: the "
                             "way back would repeat its side effects");
    return checkReads(op, body, activity);
  });
}
