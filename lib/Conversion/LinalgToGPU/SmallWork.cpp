// Ops that are each less work than a launch run inside one kernel, as a grid of
// one block: a loop of them, or several in a row.

#include "Emitters.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace tile;
using namespace tile::nvvm;

static bool suitsOneBlock(Operation *loop) {
  if (!llvm::all_of(loop->getResultTypes(),
                    std::mem_fn(&Type::isIntOrIndexOrFloat)))
    return false;
  bool usesDevice = false;
  WalkResult walk = loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
    usesDevice |=
        isa<memref::LoadOp, memref::StoreOp, linalg::LinalgOp, FusedOp>(op);
    if (isa<linalg::LinalgOp, FusedOp>(op)) {
      std::optional<Nest> nest = Nest::read(op);
      return nest && isWorkOfOneBlock(*nest) ? WalkResult::skip()
                                             : WalkResult::interrupt();
    }
    bool isAllocation = isa<memref::AllocOp, memref::AllocaOp>(op);
    bool staysOnHost =
        isa<scf::ForallOp, ScanOp, PrintOp, memref::GetGlobalOp>(op) ||
        (isAllocation && op->getNumOperands() != 0) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
    return staysOnHost ? WalkResult::interrupt() : WalkResult::advance();
  });
  return usesDevice && !walk.wasInterrupted();
}

static void moveIntoGrid(ArrayRef<Operation *> ops) {
  ScalarBuilder b(ops.back());
  auto grid = b.make<scf::ForallOp>(ArrayRef<OpFoldResult>(b.getIndexAttr(1)),
                                    ValueRange(), std::nullopt);
  for (Operation *op : ops)
    op->moveBefore(grid.getTerminator());
}

static bool isTiny(Operation *op) {
  std::optional<Nest> nest = Nest::read(op);
  return isa<memref::StoreOp>(op) ||
         (nest && op->getNumResults() == 0 && isWorkOfOneBlock(*nest));
}

static void gatherSequences(Block &block) {
  SmallVector<Operation *> sequence;
  for (Operation &op : block) {
    if (isTiny(&op)) {
      sequence.push_back(&op);
      continue;
    }
    if (!op.hasTrait<OpTrait::IsTerminator>() && op.getNumRegions() == 0 &&
        (isMemoryEffectFree(&op) || isa<memref::AllocOp, memref::AllocaOp>(op)))
      continue;
    if (sequence.size() > 1)
      moveIntoGrid(sequence);
    sequence.clear();
    if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
      for (Region &region : op.getRegions())
        llvm::for_each(region, gatherSequences);
  }
}

static void wrapInGrid(Operation *loop) {
  ScalarBuilder b(loop), after(loop);
  after.setInsertionPointAfter(loop);
  Values buffers;
  for (Value result : loop->getResults()) {
    Value buffer = buffers.emplace_back(
        result.use_empty()
            ? Value()
            : b.make<memref::AllocOp>(MemRefType::get({}, result.getType())));
    if (buffer)
      result.replaceAllUsesWith(after.make<memref::LoadOp>(buffer));
  }
  moveIntoGrid(loop);
  b.setInsertionPointAfter(loop);
  for (auto [result, buffer] : llvm::zip(loop->getResults(), buffers))
    if (buffer)
      b.make<memref::StoreOp>(result, buffer);
}

void nvvm::gatherSmallWork(func::FuncOp function) {
  SmallVector<Operation *> loops;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<scf::ForOp, scf::WhileOp>(op) && suitsOneBlock(op)) {
      loops.push_back(op);
      return WalkResult::skip();
    }
    return isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op) ? WalkResult::advance()
                                                        : WalkResult::skip();
  });
  llvm::for_each(loops, wrapInGrid);
  llvm::for_each(function.getBody(), gatherSequences);
}
