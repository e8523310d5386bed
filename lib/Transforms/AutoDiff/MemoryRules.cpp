// Rules for loads and stores. Going back, a buffer's shadow holds the adjoint
// of the buffer's contents at that point of the program.

#include "Rules.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/Aliases.h"

using namespace tile;

/// Whether other iterations of a grid may be adding to `shadow` too. Without
/// atomics, the grid's rule has kept them apart.
static bool isContended(Value shadow, Sweep &sweep) {
  Operation *parent = sweep.builder().getInsertionBlock()->getParentOp();
  auto grid = isa<scf::ForallOp>(parent)
                  ? cast<scf::ForallOp>(parent)
                  : parent->getParentOfType<scf::ForallOp>();
  return sweep.allowsAtomics() && grid &&
         grid.isDefinedOutsideOfLoop(rootOf(shadow));
}

static void loadAdjoint(LoadOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value seed = sweep.get(op);
  if (!seed)
    return;
  Value shadow = sweep.shadow(op.getBuffer());
  if (isContended(shadow, sweep)) {
    b.make<AtomicAddOp>(seed, shadow, op.getOffsets());
    return;
  }
  Value old = b.make<LoadOp>(op.getType(), shadow, op.getOffsets());
  b.make<StoreOp>(b.plus(old, seed), shadow, op.getOffsets());
}

template <typename Op>
static void writeAdjoint(Op op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value tile = op.getTile(), shadow = sweep.shadow(op.getBuffer());
  sweep.add(tile, b.make<LoadOp>(tile.getType(), shadow, op.getOffsets()));
  // What a store overwrote has no effect on anything after it.
  if (isa<StoreOp>(op))
    b.make<StoreOp>(b.zerosLike(tile), shadow, op.getOffsets());
}

static void elementLoadAdjoint(memref::LoadOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value seed = sweep.get(op);
  if (!seed)
    return;
  Value shadow = sweep.shadow(op.getMemRef());
  if (isContended(shadow, sweep)) {
    SmallVector<OpFoldResult> ones(op.getIndices().size(), b.getIndexAttr(1));
    b.make<AtomicAddOp>(b.make<BroadcastOp>(seed, ones), shadow,
                        op.getIndices());
    return;
  }
  Value old = b.make<memref::LoadOp>(shadow, op.getIndices());
  b.make<memref::StoreOp>(b.plus(old, seed), shadow, op.getIndices());
}

static void elementStoreAdjoint(memref::StoreOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value shadow = sweep.shadow(op.getMemRef());
  sweep.add(op.getValue(), b.make<memref::LoadOp>(shadow, op.getIndices()));
  b.make<memref::StoreOp>(b.constant(shadow, 0), shadow, op.getIndices());
}

void tile::attachMemoryRules(MLIRContext &context) {
  attachRules<linearTangent, loadAdjoint, LoadOp>(context);
  attachRules<linearTangent, writeAdjoint<StoreOp>, StoreOp>(context);
  attachRules<linearTangent, writeAdjoint<AtomicAddOp>, AtomicAddOp>(context);
  attachRules<linearTangent, elementLoadAdjoint, memref::LoadOp>(context);
  attachRules<linearTangent, elementStoreAdjoint, memref::StoreOp>(context);
}
