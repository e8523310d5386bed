// Verifiers and interfaces of the ops that lowering makes.

#include "tile/Dialect/Tile/TileOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/Nest.h"

using namespace tile;

LogicalResult RequireOp::verify() {
  if (getExtents().empty() || getExtents().size() == 2)
    return success();
  return emitOpError("reports two extents or none");
}

LogicalResult ScratchOp::verify() {
  if (getType().getLayout().isIdentity() &&
      getType().getNumDynamicDims() == getExtents().size())
    return success();
  return emitOpError("needs a row-major type and its dynamic extents");
}

void FusedOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : (*this)->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    if (isDpsInit(&operand))
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
    else
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
  }
}

void FusedOp::getAsmBlockArgumentNames(Region &region,
                                       OpAsmSetValueNameFn setName) {
  for (BlockArgument argument : region.getArguments()) {
    size_t index = argument.getArgNumber();
    if (index == getNumOperands())
      setName(argument, "acc");
    else
      setName(argument, (index < getInputs().size() ? "input" : "output") +
                            std::to_string(index));
  }
}

static LogicalResult verifyBlockArguments(FusedOp op) {
  Block *body = op.getBody();
  if (body->getNumArguments() != op.getNumOperands() + 1 ||
      !llvm::all_of(body->getArgumentTypes(), llvm::IsaPred<MemRefType>))
    return op.emitOpError("needs one memref block argument for each operand "
                          "and one for the accumulator");
  for (auto [outer, inner] :
       llvm::zip(op.getOperandTypes(), body->getArgumentTypes()))
    if (getElementTypeOrSelf(outer) != getElementTypeOrSelf(inner) ||
        failed(verifyCompatibleShape(outer, inner)))
      return op.emitOpError("names the operand ")
             << outer << " with the block argument " << inner;
  return success();
}

/// Each stage must touch only what the op's memory effects declare.
static LogicalResult verifyStage(FusedOp op, linalg::GenericOp stage,
                                 size_t position) {
  BlockArgument acc = op.getAccumulator();
  auto numParallel = static_cast<unsigned>(shapeOf(acc.getType()).size());
  bool isStep = position == 1, isEpilogue = position == 2;
  for (auto [loop, kind] : llvm::enumerate(stage.getIteratorTypesArray()))
    if ((kind == utils::IteratorType::parallel) != (loop < numParallel))
      return stage.emitOpError("must have the accumulator's loops first, and "
                               "no other parallel loop");
  if (!isStep && stage.getNumLoops() != numParallel)
    return stage.emitOpError("must loop over the accumulator alone");

  auto outputs = op.getBody()->getArguments().drop_back().drop_front(
      op.getInputs().size());
  if (isEpilogue ? !llvm::equal(stage.getOutputs(), outputs)
                 : !llvm::equal(stage.getOutputs(), ValueRange(acc)))
    return stage.emitOpError("must write exactly ")
           << (isEpilogue ? "the outputs" : "the accumulator");

  for (OpOperand &operand : stage->getOpOperands()) {
    auto argument = dyn_cast<BlockArgument>(operand.get());
    AffineMap map = stage.getMatchingIndexingMap(&operand);
    bool isInput = stage.isDpsInput(&operand);
    bool valid = argument && argument.getOwner() == op.getBody();
    if (valid && argument == acc)
      valid = isInput == isEpilogue &&
              map == leadingLoops(op.getContext(), numParallel,
                                  stage.getNumLoops());
    else if (valid && isInput)
      valid = argument.getArgNumber() < op.getInputs().size();
    if (valid && !isInput && !isStep)
      valid = !stage.payloadUsesValueFromOperand(&operand);
    if (!valid)
      return stage.emitOpError("operand #")
             << operand.getOperandNumber()
             << " is not an access that 'tile.fused' allows here";
  }
  return success();
}

LogicalResult FusedOp::verifyRegions() {
  if (failed(verifyBlockArguments(*this)))
    return failure();
  if (getBody()->getOperations().size() != 3 ||
      !llvm::all_of(*getBody(), llvm::IsaPred<linalg::GenericOp>))
    return emitOpError("must hold exactly three 'linalg.generic' ops");
  for (auto [position, stage] : llvm::enumerate(*getBody()))
    if (failed(verifyStage(*this, cast<linalg::GenericOp>(stage), position)))
      return failure();
  if (!Nest::read(*this))
    return emitOpError("needs linear indexing maps, one write for each output "
                       "element, and an input that spans each reduction loop");
  return success();
}
