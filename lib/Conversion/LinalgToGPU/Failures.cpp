// Kernels never trap. The first thread whose check fails leaves its number and
// extents in a status record, which the host reads after the launch.

#include "Emitters.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/TypeConverter.h"
#include "tile/Dialect/Tile/TileOps.h"

using namespace tile;
using namespace tile::nvvm;

static void recordFailure(Operation *check, Value status, int64_t number) {
  ScalarBuilder b(check);
  Value holds = check->getOperand(0);
  b.ifThen(b.negate(holds), [&] {
    constexpr auto relaxed = LLVM::AtomicOrdering::monotonic;
    Value outcome = b.make<LLVM::AtomicCmpXchgOp>(
        createAddress(b, status), b.zero(b.getI64Type()),
        b.integer(b.getI64Type(), number), relaxed, relaxed, "device");
    b.ifThen(b.make<LLVM::ExtractValueOp>(outcome, 1), [&] {
      for (auto [i, extent] :
           llvm::enumerate(check->getOperands().drop_front()))
        b.make<memref::StoreOp>(extent, status,
                                b.index(static_cast<int64_t>(i) + 1));
    });
  });
  b.make<cf::AssertOp>(holds, "");
}

void nvvm::reportFailures(gpu::LaunchOp launch) {
  SmallVector<Operation *> checks;
  launch.walk([&](Operation *op) {
    if (isa<RequireOp, cf::AssertOp>(op))
      checks.push_back(op);
  });
  if (checks.empty())
    return;
  ScalarBuilder b(launch);
  Value status = b.make<memref::AllocOp>(MemRefType::get(3, b.getIndexType()));
  auto clear = [&] { b.make<memref::StoreOp>(b.index(0), status, b.index(0)); };
  if (isOneInteger(launch.getGridSizeX())) {
    // A lone block can wait for one of its own threads.
    b.setInsertionPointToStart(&launch.getBody().front());
    b.ifThen(b.equal(launch.getThreadIds().x, b.index(0)), clear);
    b.make<gpu::BarrierOp>();
  } else {
    createLaunch(b, b.index(1), 1, 0, [&](const Launch &) { clear(); });
  }

  b.setInsertionPointAfter(launch);
  auto read = [&](int64_t i) -> Value {
    return b.make<memref::LoadOp>(status, b.index(i));
  };
  Value failed = read(0);
  b.ifThen(b.less(b.index(0), failed), [&] {
    Values extents{read(1), read(2)};
    for (auto [i, check] : llvm::enumerate(checks)) {
      auto number = static_cast<int64_t>(i) + 1;
      recordFailure(check, status, number);
      auto require = dyn_cast<RequireOp>(check);
      RequireOp::create(
          b, check->getLoc(), b.negate(b.equal(failed, b.index(number))),
          require ? require.getMessage() : cast<cf::AssertOp>(check).getMsg(),
          ValueRange(extents).take_front(check->getNumOperands() - 1));
      check->erase();
    }
  });
}
