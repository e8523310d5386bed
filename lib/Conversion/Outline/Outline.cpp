#include "tile/Conversion/Outline.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Conversion/LaneOrder.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Attributes.h"
#include "tile/Transforms/Views.h"

using namespace tile;

/// Up to this many nests, only long ones move, beside which a call costs
/// little.
static constexpr size_t kManyNests = 32;
static constexpr size_t kLongNestOps = 150;

scf::ExecuteRegionOp tile::createScope(ScalarBuilder &b,
                                       function_ref<void()> emit) {
  auto scope = b.make<scf::ExecuteRegionOp>(TypeRange());
  OpBuilder::InsertionGuard guard(b);
  b.createBlock(&scope.getRegion());
  emit();
  b.make<scf::YieldOp>();
  return scope;
}

/// Whether a function can have its own copy of `value`, and so no parameter.
static bool isCopied(Value value) {
  Operation *op = value.getDefiningOp();
  return op && (op->hasTrait<OpTrait::ConstantLike>() || isLaneBuffer(op));
}

/// Only a kernel or a task can fail the call. A window has no type of its own.
static bool canMove(Operation *op, ArrayRef<OpOperand *> captures) {
  auto fails = [](Operation *inner) {
    return isa<cf::AssertOp, RequireOp, ScratchOp>(inner)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return !op->walk(fails).wasInterrupted() &&
         llvm::none_of(captures, [](OpOperand *use) {
           return use->get().getDefiningOp<WindowOp>();
         });
}

func::FuncOp Outliner::functionFor(ScalarBuilder &b, Region &body,
                                   size_t numOps, StringRef features) {
  SmallVector<func::FuncOp> &candidates = bySize[{numOps, features}];
  for (func::FuncOp known : candidates)
    if (OperationEquivalence::isRegionEquivalentTo(
            &known.getBody(), &body, OperationEquivalence::IgnoreLocations))
      return known;
  auto function =
      func::FuncOp::create(b.getLoc(), ("tile.loops." + Twine(count++)).str(),
                           b.getFunctionType(body.getArgumentTypes(), {}));
  function.getBody().takeBody(body);
  function.setPrivate();
  function->setAttr(kOutlinedAttr, b.getUnitAttr());
  function->setAttr(
      "llvm.linkage",
      LLVM::LinkageAttr::get(b.getContext(), LLVM::Linkage::Internal));
  function->setAttr("no_unwind", b.getUnitAttr());
  if (!features.empty())
    function->setAttr("target_features",
                      LLVM::TargetFeaturesAttr::get(b.getContext(), features));
  symbols.insert(function);
  return candidates.emplace_back(function);
}

void Outliner::outline(scf::ExecuteRegionOp scope, size_t numNests,
                       StringRef features) {
  eraseDeadOps(scope);
  ScalarBuilder b(scope);
  Block *block = &scope.getRegion().front();
  block->getTerminator()->erase();
  size_t numOps = 0;
  SmallVector<OpOperand *> captures;
  block->walk([&](Operation *op) {
    ++numOps;
    for (OpOperand &use : op->getOpOperands())
      if (!scope.getRegion().isAncestor(use.get().getParentRegion()))
        captures.push_back(&use);
  });
  if ((features.empty() && numNests <= kManyNests && numOps < kLongNestOps) ||
      !canMove(scope, captures)) {
    scope->getBlock()->getOperations().splice(scope->getIterator(),
                                              block->getOperations());
    scope.erase();
    return;
  }

  IRMapping inside;
  Values arguments;
  auto atEntry = OpBuilder::atBlockBegin(block);
  for (OpOperand *use : captures) {
    Value value = use->get();
    if (!inside.contains(value) && isCopied(value))
      atEntry.clone(*value.getDefiningOp(), inside);
    if (!inside.contains(value)) {
      inside.map(value, block->addArgument(value.getType(), value.getLoc()));
      arguments.push_back(value);
    }
    use->set(inside.lookup(value));
  }
  auto atExit = OpBuilder::atBlockEnd(block);
  func::ReturnOp::create(atExit, b.getLoc());
  b.make<func::CallOp>(functionFor(b, scope.getRegion(), numOps, features),
                       arguments);
  scope.erase();
}
