// Upstream's tiling carries a whole tile through its loops, to change a part:
//
//   %old  = tile.load %buffer               %part = tile.load view(%buffer, %i)
//   %part = extract_slice %old[%i]    ->    ...
//   %new  = insert_slice %r into %old[%i]   tile.store %r, view(%buffer, %i)
//   tile.store %new, %buffer
//
// A load is a snapshot, so either rewrite needs the buffer to be unchanged
// since the load.

#include "InPlace.h"

#include "Insertions.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Scalars.h"

using namespace tile;

/// Also lists the insertions, from the last to the first.
static LoadOp followInsertions(Value tile, SmallVector<Operation *> &chain) {
  while (isa_and_present<tensor::InsertSliceOp, tensor::InsertOp>(
      tile.getDefiningOp()))
    tile = chain.emplace_back(tile.getDefiningOp())->getOperand(1);
  auto load = tile.getDefiningOp<LoadOp>();
  return load && load.getOffsets().empty() ? load : nullptr;
}

LoadOp tile::loadBehindInsertions(Value tile) {
  SmallVector<Operation *> chain;
  return followInsertions(tile, chain);
}

/// Whether one of `stores` may run after `load` and before `user`.
static bool mayComeBetween(ArrayRef<StoreOp> stores, Operation *load,
                           Operation *user) {
  return llvm::any_of(stores, [&](Operation *store) {
    Operation *position = load->getBlock()->findAncestorOpInBlock(*store);
    if (!position || position->isBeforeInBlock(load))
      return false;
    for (Operation *op = user;; op = op->getParentOp()) {
      position = op->getBlock()->findAncestorOpInBlock(*store);
      // In a loop around the user, a store comes before it in the next round.
      if (position == op ? op != user && !isa<scf::IfOp>(op)
                         : position && position->isBeforeInBlock(op))
        return true;
      if (op->getBlock() == load->getBlock())
        return false;
    }
  });
}

void tile::touchOnlyParts(Value buffer) {
  SmallVector<StoreOp> stores;
  SmallVector<LoadOp> loads;
  for (Operation *user : buffer.getUsers())
    if (auto store = dyn_cast<StoreOp>(user))
      stores.push_back(store);
    else if (auto load = dyn_cast<LoadOp>(user))
      loads.push_back(load);

  // Writing back what the buffer holds already changes nothing, and may be all
  // that lies between another load and its use.
  auto storesOwnLoad = [&](StoreOp store) {
    auto load = store.getTile().getDefiningOp<LoadOp>();
    return load && load.getBuffer() == buffer &&
           !mayComeBetween(stores, load, store);
  };
  for (StoreOp *store;
       (store = llvm::find_if(stores, storesOwnLoad)) != stores.end();) {
    store->erase();
    stores.erase(store);
  }

  for (LoadOp load : loads)
    for (Operation *user : llvm::to_vector(load->getUsers()))
      if (isa<tensor::ExtractSliceOp, tensor::ExtractOp>(user) &&
          !mayComeBetween(stores, load, user))
        loadPart(user, buffer);

  auto updates = llvm::filter_to_vector(stores, [&](StoreOp store) {
    LoadOp load = loadBehindInsertions(store.getTile());
    return load && load.getBuffer() == buffer &&
           !mayComeBetween(stores, load, store);
  });
  for (StoreOp store : updates) {
    SmallVector<Operation *> chain;
    followInsertions(store.getTile(), chain);
    for (Operation *insertion : llvm::reverse(chain))
      storePart(insertion, buffer, store);
    store.erase();
  }
}
