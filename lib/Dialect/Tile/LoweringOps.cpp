// Verifiers and interfaces of the ops that lowering makes.

#include "tile/Dialect/Tile/TileOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Dialect/Tile/TensorCores.h"

using namespace tile;

LogicalResult RequireOp::verify() {
  if (getExtents().empty() || getExtents().size() == 2)
    return success();
  return emitOpError("reports two extents or none");
}

LogicalResult TensorCoreStepOp::verify() {
  if (!findTensorCoreFamily(getFamily()))
    return emitOpError("needs the family 'ampere' or 'hopper'");
  auto step = dyn_cast<linalg::GenericOp>((*this)->getParentOp());
  auto fused = step ? dyn_cast<FusedOp>(step->getParentOp()) : nullptr;
  Block *body = (*this)->getBlock();
  if (fused && !fused.getLanes() && step.getNumReductionLoops() == 1 &&
      step.getNumDpsInits() == 1 && getSum() == body->getArguments().back() &&
      llvm::is_contained(body->back().getOperands(), getResult()) &&
      llvm::hasNItems(*body, 2))
    return success();
  return emitOpError("must be the whole step of a 'tile.fused' that has one "
                     "accumulator and one reduction loop, in loop order");
}

LogicalResult ScanOp::verify() {
  Type input = getInput().getType(), output = getOutput().getType();
  if (getAxis() >= shapeOf(input).size())
    return emitOpError("needs an axis below the rank of ") << input;
  if (getElementTypeOrSelf(input) != getElementTypeOrSelf(output) ||
      isa<TensorType>(input) != isa<TensorType>(output) ||
      failed(verifyCompatibleShape(input, output)))
    return emitOpError("cannot put the sums of ") << input << " in " << output;
  return success();
}

void ScanOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (!isa<MemRefType>(getInput().getType()))
    return;
  effects.emplace_back(MemoryEffects::Read::get(), &getInputMutable());
  effects.emplace_back(MemoryEffects::Write::get(), &getOutputMutable());
}

LogicalResult ReadStatusOp::verify() {
  MemRefType type = getStatus().getType();
  if (type.getLayout().isIdentity() && type.getDimSize(0) == 3)
    return success();
  return emitOpError("needs a row-major record of three indices");
}

LogicalResult ScratchOp::verify() {
  if (getType().getLayout().isIdentity() &&
      getType().getNumDynamicDims() == getExtents().size())
    return success();
  return emitOpError("needs a row-major type and its dynamic extents");
}

LogicalResult ExternalCallOp::verify() {
  if (getCallee().empty() || getCallee().contains('\0'))
    return emitOpError("needs a name that a linker can find");
  for (int64_t position :
       llvm::concat<const int64_t>(getUnranked(), getWritten()))
    if (position < 0 || position >= getNumOperands() ||
        !isa<MemRefType>(getOperand(position).getType()))
      return emitOpError("lists operand ")
             << position << ", which is no buffer";
  return success();
}

void ExternalCallOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  // It may also do what no operand shows, such as printing.
  effects.emplace_back(MemoryEffects::Write::get());
  for (OpOperand &operand : (*this)->getOpOperands()) {
    if (isa<MemRefType>(operand.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (llvm::is_contained(getWritten(), operand.getOperandNumber()))
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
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
    if (index >= getNumOperands())
      setName(argument, "acc");
    else
      setName(argument, (index < getInputs().size() ? "input" : "output") +
                            std::to_string(index));
  }
}

static LogicalResult verifyBlockArguments(FusedOp op) {
  Block *body = op.getBody();
  if (body->getNumArguments() <= op.getNumOperands() ||
      !llvm::all_of(body->getArgumentTypes(), llvm::IsaPred<MemRefType>))
    return op.emitOpError("needs one memref block argument for each operand "
                          "and one for each accumulator");
  for (auto [outer, inner] :
       llvm::zip(op.getOperandTypes(), body->getArgumentTypes()))
    if (getElementTypeOrSelf(outer) != getElementTypeOrSelf(inner) ||
        failed(verifyCompatibleShape(outer, inner)))
      return op.emitOpError("names the operand ")
             << outer << " with the block argument " << inner;
  if (!llvm::all_equal(llvm::map_range(op.getAccumulators(), [](Value each) {
        return shapeOf(each.getType());
      })))
    return op.emitOpError("needs accumulators of one shape");
  return success();
}

namespace {
enum class Role : uint8_t { Start, Step, Identity, Join, Epilogue };
} // namespace

/// Each stage must touch only what the op's memory effects declare.
static LogicalResult verifyStage(FusedOp op, linalg::GenericOp stage,
                                 Role role) {
  ValueRange accumulators = op.getAccumulators();
  auto numParallel =
      static_cast<unsigned>(shapeOf(accumulators.front().getType()).size());
  bool isStep = role == Role::Step, isEpilogue = role == Role::Epilogue;
  for (auto [loop, kind] : llvm::enumerate(stage.getIteratorTypesArray()))
    if ((kind == utils::IteratorType::parallel) != (loop < numParallel))
      return stage.emitOpError("must have the accumulator's loops first, and "
                               "no other parallel loop");
  if (!isStep && stage.getNumLoops() != numParallel)
    return stage.emitOpError("must loop over the accumulator alone");

  auto outputs = op.getBody()->getArguments().slice(op.getInputs().size(),
                                                    op.getOutputs().size());
  if (isEpilogue ? !llvm::equal(stage.getOutputs(), outputs)
                 : !llvm::equal(stage.getOutputs(), accumulators))
    return stage.emitOpError("must write exactly ")
           << (isEpilogue ? "the outputs" : "the accumulators");
  if (role == Role::Identity || role == Role::Join) {
    if (stage.hasIndexSemantics() ||
        !llvm::equal(stage.getInputs(),
                     role == Role::Join ? accumulators : ValueRange()))
      return stage.emitOpError("is part of a combiner, and so must read ")
             << (role == Role::Join ? "just the accumulators" : "nothing");
  }
  auto isAccumulator = [&](Value operand) {
    return llvm::is_contained(accumulators, operand);
  };
  if (auto read = llvm::filter_to_vector(stage.getInputs(), isAccumulator);
      isEpilogue && !read.empty() && !llvm::equal(read, accumulators))
    return stage.emitOpError("must read each accumulator once, in order");

  for (OpOperand &operand : stage->getOpOperands()) {
    auto argument = dyn_cast<BlockArgument>(operand.get());
    AffineMap map = stage.getMatchingIndexingMap(&operand);
    bool isInput = stage.isDpsInput(&operand);
    bool valid = argument && argument.getOwner() == op.getBody();
    if (valid && isAccumulator(argument))
      valid = (role == Role::Join || isInput == isEpilogue) &&
              map == leadingLoops(op.getContext(), numParallel,
                                  stage.getNumLoops());
    else if (valid && isInput)
      valid = argument.getArgNumber() < op.getInputs().size();
    if (valid && !isInput && !isStep && role != Role::Join)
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
  SmallVector<Role> roles{Role::Start, Role::Step};
  if (getLanes() && hasCombiner())
    roles.append({Role::Identity, Role::Join});
  roles.push_back(Role::Epilogue);
  if (getBody()->getOperations().size() != roles.size() ||
      !llvm::all_of(*getBody(), llvm::IsaPred<linalg::GenericOp>)) {
    InFlightDiagnostic error =
        emitOpError("must hold exactly three 'linalg.generic' ops, or with "
                    "'lanes' and a combiner five");
    if (!llvm::all_of(*getBody(), llvm::IsaPred<linalg::GenericOp>))
      error.attachNote() << "run --convert-tile-to-upstream before a pass that "
                            "rewrites linalg ops on buffers";
    return error;
  }
  for (auto [role, stage] : llvm::zip(roles, *getBody()))
    if (failed(verifyStage(*this, cast<linalg::GenericOp>(stage), role)))
      return failure();
  if (!Nest::read(*this))
    return emitOpError("needs linear indexing maps, one write for each output "
                       "element, and an input that spans each reduction loop");
  return success();
}
