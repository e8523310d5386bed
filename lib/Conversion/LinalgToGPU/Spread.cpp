// The choice of a form for each op, alike for whole arrays and inside a grid.

#include "Emitters.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "tile/Conversion/TypeConverter.h"
#include "tile/Dialect/Tile/Marks.h"

using namespace tile;
using namespace tile::nvvm;

static void leaveToOneThread(Operation *op, const GridBlock *block) {
  ScalarBuilder b(op);
  if (block) {
    b.ifThen(b.equal(block->launch.thread, b.index(0)), [&] { b.clone(*op); });
    return;
  }
  if (isa<linalg::LinalgOp>(op))
    emitRemark(op->getLoc()) << "'" << op->getName()
                             << "' runs in one thread: " << Nest::kRequirements;
  createLaunch(b, b.index(1), 1, 0, [&](const Launch &) { b.clone(*op); });
}

static void spreadNest(Operation *op, const Nest &nest, const GridBlock *block,
                       bool explain) {
  ScalarBuilder b(op);
  Layout layout(b, nest, [&](Value buffer) {
    Value own = block ? block->registers.lookup(buffer).share : nullptr;
    return own ? own : createAddress(b, buffer);
  });
  if (op->hasAttr(kAtomicAttr))
    return emitAtomicAdds(b, layout, block);
  if (nest.laneOrder)
    return emitLaneOrder(b, layout, block);
  if (nest.reduces()) {
    StringRef why = emitMatmul(b, layout, block);
    if (why.empty())
      return;
    if (explain)
      emitRemark(op->getLoc(), "no staging in shared memory: ") << why;
  }
  emitPointwise(b, layout, block);
}

bool nvvm::isSpread(Operation *op) {
  return isa<linalg::LinalgOp, FusedOp, ScanOp, PrintOp, memref::StoreOp>(op);
}

void nvvm::spread(Operation *op, const GridBlock *block, bool explain) {
  if (std::optional<Nest> nest = Nest::read(op))
    spreadNest(op, *nest, block, explain);
  else if (auto scan = dyn_cast<ScanOp>(op))
    emitScan(scan, block);
  else
    leaveToOneThread(op, block);
  op->erase();
}
