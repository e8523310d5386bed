// Kernels never trap. The first thread whose check fails leaves its error code
// and extents in the call's status record, and later kernels then do nothing.
// So the host reads the record only when it must: at the end, before it reads
// anything else from the device, and before it fails a check of its own.

#include "Emitters.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/TypeConverter.h"

using namespace tile;
using namespace tile::nvvm;

static bool isCheck(Operation *op) { return isa<RequireOp, cf::AssertOp>(op); }

/// The first launch in `root` that can fail, or null.
static gpu::LaunchOp findChecking(Operation *root) {
  gpu::LaunchOp found;
  root->walk([&](Operation *op) {
    if (isCheck(op))
      found = op->getParentOfType<gpu::LaunchOp>();
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

static void recordFailure(Operation *check, gpu::LaunchOp launch,
                          Value status) {
  auto require = dyn_cast<RequireOp>(check);
  ValueRange extents = check->getOperands().drop_front();
  ScalarBuilder b(check->getLoc(), launch);
  Value code = b.make<ErrorCodeOp>(b.getI64Type(),
                                   require ? require.getMessage()
                                           : cast<cf::AssertOp>(check).getMsg(),
                                   !extents.empty());
  b.setInsertionPoint(check);
  Value holds = check->getOperand(0);
  b.ifThen(b.negate(holds), [&] {
    constexpr auto relaxed = LLVM::AtomicOrdering::monotonic;
    Value outcome = b.make<LLVM::AtomicCmpXchgOp>(createAddress(b, status),
                                                  b.zero(b.getI64Type()), code,
                                                  relaxed, relaxed, "device");
    b.ifThen(b.make<LLVM::ExtractValueOp>(outcome, 1), [&] {
      for (auto [i, extent] : llvm::enumerate(extents))
        b.make<memref::StoreOp>(extent, status,
                                b.index(static_cast<int64_t>(i) + 1));
    });
  });
  b.make<cf::AssertOp>(holds, "");
  check->erase();
}

/// Returns whether the kernel can fail.
static bool connect(gpu::LaunchOp launch, Value status, bool mayHaveFailed) {
  SmallVector<Operation *> checks;
  launch.walk([&](Operation *op) {
    if (isCheck(op))
      checks.push_back(op);
  });
  for (Operation *check : checks)
    recordFailure(check, launch, status);
  if (mayHaveFailed) {
    ScalarBuilder b(&launch.getBody().front().front());
    Value code = b.make<memref::LoadOp>(status, b.index(0));
    b.make<cf::AssertOp>(b.equal(code, b.index(0)), "");
  }
  return !checks.empty();
}

/// `isUnread` says whether the record may hold a failure that the host has not
/// seen. Returns the same for the end of the block.
static bool connectAll(Block &block, Value status, bool isUnread) {
  for (Operation &op : block) {
    ScalarBuilder b(&op);
    if (auto launch = dyn_cast<gpu::LaunchOp>(op)) {
      isUnread |= connect(launch, status, isUnread);
    } else if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op)) {
      // A loop's body may follow itself, or not run at all.
      bool before = isUnread || (!isa<scf::IfOp>(op) && findChecking(&op));
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          isUnread |= connectAll(inner, status, before);
    } else if (isUnread && isCheck(&op)) {
      b.ifThen(b.negate(op.getOperand(0)),
               [&] { b.make<ReadStatusOp>(status, /*last=*/false); });
    } else if (isUnread && isa<memref::LoadOp, func::ReturnOp>(op)) {
      b.make<ReadStatusOp>(status, /*last=*/isa<func::ReturnOp>(op));
      isUnread = false;
    }
  }
  return isUnread;
}

void nvvm::reportFailures(func::FuncOp function) {
  gpu::LaunchOp first = findChecking(function);
  if (!first)
    return;
  Block &entry = function.front();
  Operation *point = entry.findAncestorOpInBlock(*first);
  ScalarBuilder b(point ? point : entry.getTerminator());
  auto status = b.make<memref::AllocOp>(MemRefType::get(3, b.getIndexType()));
  for (Block &block : function)
    connectAll(block, status, /*isUnread=*/&block != &entry);

  auto clear = [&] { b.make<memref::StoreOp>(b.index(0), status, b.index(0)); };
  b.setInsertionPointAfter(status);
  if (point != first || !isOneInteger(first.getGridSizeX())) {
    createLaunch(b, b.index(1), 1, 0, [&](const Launch &) { clear(); });
    return;
  }
  // A lone block can wait for one of its own threads.
  b.setInsertionPointToStart(&first.getBody().front());
  b.ifThen(b.equal(first.getThreadIds().x, b.index(0)), clear);
  b.make<gpu::BarrierOp>();
}
