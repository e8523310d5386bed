#include "Insertions.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Interface.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Views.h"

using namespace tile;

static bool isInsertion(Operation *op) {
  return isa_and_present<tensor::InsertSliceOp, tensor::InsertOp>(op);
}

static OpOperand &destOf(Operation *insertion) {
  return insertion->getOpOperand(1);
}

/// The insertion that goes on with the result of this one, if that comes after
/// all its other uses, and those only take a part of it.
static Operation *nextInChain(Operation *insertion) {
  Block *block = insertion->getBlock();
  Operation *next = nullptr;
  for (OpOperand &use : insertion->getUses()) {
    Operation *user = use.getOwner();
    if (isa<tensor::ExtractSliceOp, tensor::ExtractOp>(user))
      continue;
    if (next || !isInsertion(user) || &use != &destOf(user) ||
        user->getBlock() != block)
      return nullptr;
    next = user;
  }
  auto comesFirst = [&](Operation *user) {
    Operation *position = block->findAncestorOpInBlock(*user);
    return user == next || (position && position->isBeforeInBlock(next));
  };
  return next && llvm::all_of(insertion->getUsers(), comesFirst) ? next
                                                                 : nullptr;
}

static void loadPart(Operation *extraction, Value buffer) {
  ScalarBuilder b(extraction);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(extraction))
    slice->replaceAllUsesWith(b.make<LoadOp>(
        createSliceView(b, slice, buffer, slice.getType().getShape())));
  else
    extraction->replaceAllUsesWith(b.make<memref::LoadOp>(
        buffer, cast<tensor::ExtractOp>(extraction).getIndices()));
  extraction->erase();
}

static void storePart(Operation *insertion, Value buffer) {
  ScalarBuilder b(insertion);
  if (auto slice = dyn_cast<tensor::InsertSliceOp>(insertion))
    b.make<StoreOp>(
        slice.getSource(),
        createSliceView(b, slice, buffer, slice.getSourceType().getShape()),
        ValueRange());
  else
    b.make<memref::StoreOp>(insertion->getOperand(0), buffer,
                            cast<tensor::InsertOp>(insertion).getIndices());
}

static void storeChain(ArrayRef<Operation *> chain) {
  ScalarBuilder b(chain.front());
  Value start = destOf(chain.front()).get();
  Value buffer = b.make<memref::AllocOp>(
      bufferFor(start.getType()), createDynamicExtents(b, b.getLoc(), start));
  if (!start.getDefiningOp<tensor::EmptyOp>())
    b.make<StoreOp>(start, buffer, ValueRange());
  for (Operation *insertion : chain) {
    storePart(insertion, buffer);
    if (insertion != chain.back())
      for (Operation *user : llvm::to_vector(insertion->getUsers()))
        if (!isInsertion(user))
          loadPart(user, buffer);
  }
  b.setInsertionPoint(chain.back());
  chain.back()->replaceAllUsesWith(b.make<LoadOp>(buffer));
  for (Operation *insertion : llvm::reverse(chain))
    insertion->erase();
}

void tile::storeInsertions(Operation *root) {
  SmallVector<SmallVector<Operation *>> chains;
  DenseSet<Operation *> taken;
  root->walk([&](Operation *op) {
    if (!isInsertion(op) || taken.contains(op) ||
        cast<RankedTensorType>(op->getResultTypes()[0]).getEncoding())
      return;
    SmallVector<Operation *> chain;
    for (; op; op = nextInChain(op))
      chain.push_back(op);
    taken.insert_range(chain);
    if (chain.size() > 1)
      chains.push_back(std::move(chain));
  });
  llvm::for_each(chains, storeChain);
}
