// A barrier goes before an op that may conflict with one since the last
// barrier. All of a block's threads compute the same scalars, so all reach each
// barrier.

#include "Emitters.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Interface.h"

using namespace tile;
using namespace tile::nvvm;

namespace {

enum Touch : uint8_t { Read = 1, Write = 2, Atomic = 4 };

/// How each buffer was touched. The null buffer may be any of them.
using Touches = llvm::SmallDenseMap<Value, uint8_t, 8>;

struct BarrierPlacer {
  const Registers &registerTiles;
  Twins twins;

  Touches touchesOf(Operation *root) const;
  void visit(Block &block, Touches &pending) const;
};

} // namespace

static void merge(Touches &into, const Touches &from) {
  for (auto [buffer, how] : from)
    into[buffer] |= how;
}

static bool conflict(const Touches &before, const Touches &now) {
  for (auto [old, was] : before)
    for (auto [buffer, is] : now)
      if ((old == buffer || !old || !buffer) && (was | is) != Read &&
          (was | is) != Atomic)
        return true;
  return false;
}

Touches BarrierPlacer::touchesOf(Operation *root) const {
  Touches touches;
  root->walk([&](Operation *op) {
    if (!isa<DestinationStyleOpInterface, memref::LoadOp, memref::StoreOp,
             PrintOp>(op))
      return;
    auto structured = dyn_cast<DestinationStyleOpInterface>(op);
    for (OpOperand &operand : op->getOpOperands()) {
      Value buffer = rootOf(operand.get());
      if (!isa<MemRefType>(buffer.getType()) ||
          registerTiles.contains(buffer) ||
          isa<FusedOp>(buffer.getParentBlock()->getParentOp()))
        continue;
      bool writes = structured ? structured.isDpsInit(&operand)
                               : isa<memref::StoreOp>(op);
      buffer = twins.lookup_or(buffer, buffer);
      touches[isOrigin(buffer) ? buffer : Value()] |= !writes ? Read
                                                      : op->hasAttr(kAtomicAttr)
                                                          ? Atomic
                                                          : Write;
    }
  });
  return touches;
}

void BarrierPlacer::visit(Block &block, Touches &pending) const {
  for (Operation &op : block) {
    Touches own = touchesOf(&op);
    if (!isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op)) {
      if (conflict(pending, own)) {
        OpBuilder builder(&op);
        gpu::BarrierOp::create(builder, op.getLoc());
        pending.clear();
      }
      merge(pending, own);
      continue;
    }
    // A loop's body may follow any part of itself, or not run at all.
    if (!isa<scf::IfOp>(op))
      merge(pending, own);
    Touches after = pending;
    for (Region &region : op.getRegions())
      for (Block &inner : region) {
        Touches state = pending;
        visit(inner, state);
        merge(after, state);
      }
    pending = after;
  }
}

void nvvm::insertBarriers(Block &body, const Registers &registerTiles) {
  BarrierPlacer placer{
      registerTiles,
      twinsOf(body.getParent()->getParentOfType<func::FuncOp>())};
  // A block's next iteration reuses its temporaries, but nothing from outside.
  Touches pending = placer.touchesOf(body.getParentOp());
  for (auto &[buffer, how] : llvm::make_early_inc_range(pending))
    if (buffer && !body.getParent()->isAncestor(buffer.getParentRegion()))
      pending.erase(buffer);
  placer.visit(body, pending);
}
