#include "tile/Conversion/Passes.h"

#include "Emitters.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Transforms/Grid.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTLINALGTOGPUPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;
using namespace tile::nvvm;

static WalkResult refuseTensorsInGrids(Operation *op) {
  bool hasTensor =
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
  if (!hasTensor || !op->getParentOfType<scf::ForallOp>())
    return WalkResult::advance();
  return op->emitOpError("must be bufferized first; run --tile-to-buffers");
}

static void makeLaunchable(Operation *op) {
  if (auto copy = dyn_cast<memref::CopyOp>(op)) {
    OpBuilder builder(op);
    linalg::makeMemRefCopyOp(builder, op->getLoc(), copy.getSource(),
                             copy.getTarget());
    op->erase();
  } else if (op->hasAttr(kRebaseAttr)) {
    // Only nests use such a view, and they take any layout.
    op->replaceAllUsesWith(op->getOperands());
    op->erase();
  } else if (auto step = dyn_cast<TensorCoreStepOp>(op)) {
    op->getParentOfType<func::FuncOp>()->setAttr(kTensorCoresAttr,
                                                 step.getFamilyAttr());
  } else if (auto grid = dyn_cast<scf::ForallOp>(op)) {
    if (StringRef why = objectionToKernel(grid); !why.empty()) {
      emitRemark(op->getLoc(),
                 "this grid's iterations are launched one after another: ")
          << why;
      serializeOp(grid);
    }
  }
}

/// The driver shows what a kernel printed when the host next waits for it.
static void waitIfPrinting(gpu::LaunchOp launch) {
  if (!launch.walk([](PrintOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return;
  OpBuilder builder(launch->getNextNode());
  gpu::WaitOp::create(builder, launch.getLoc(), Type(), ValueRange());
}

namespace {

struct ConvertLinalgToGPU
    : tile::impl::ConvertLinalgToGPUPassBase<ConvertLinalgToGPU> {
  using Base::Base;

  LogicalResult initialize(MLIRContext *context) override {
    if (findChip(chip))
      return success();
    return emitError(UnknownLoc::get(context), "unknown chip '")
           << chip << "'; the known ones are " << listKnownChips();
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.walk(refuseTensorsInGrids).wasInterrupted())
      return signalPassFailure();
    function.walk(makeLaunchable);
    gatherSmallWork(function);
    stabilizeDeviceScalars(function);
    DenseSet<Value> onDevice = findDeviceScalars(function);
    SmallVector<Operation *> work;
    function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa<scf::ForallOp>(op) && !isSpread(op))
        return WalkResult::advance();
      if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
        work.push_back(op);
      return WalkResult::skip();
    });
    for (Operation *op : work) {
      auto grid = dyn_cast<scf::ForallOp>(op);
      if (!grid)
        spread(op, /*block=*/nullptr, explain);
      else if (failed(launchGrid(grid,
                                 llvm::any_of(op->getOperands(),
                                              [&](Value bound) {
                                                return onDevice.contains(bound);
                                              }),
                                 *findChip(chip), explain)))
        return signalPassFailure();
    }
    eraseDeadOps(function);
    sinkDeviceScalars(function);
    function.walk(expandRemainder);
    function.walk(waitIfPrinting);
    reportFailures(function);
    eraseDeadOps(function);
  }
};

} // namespace
