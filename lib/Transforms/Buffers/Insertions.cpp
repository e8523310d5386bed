#include "Insertions.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Interface.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Views.h"

using namespace tile;

static bool isPlainTile(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile && !tile.getEncoding();
}

static bool isInsertion(Operation *op) {
  return isa_and_present<tensor::InsertSliceOp, tensor::InsertOp>(op);
}

/// The tensor that an insertion changes, or that a cast passes on.
static OpOperand &destOf(Operation *link) {
  return link->getOpOperand(isInsertion(link) ? 1 : 0);
}

/// The last op of the block that goes on with the result of `link`, or null.
static Operation *nextInChain(Operation *link) {
  Operation *next = nullptr;
  for (OpOperand &use : link->getUses()) {
    Operation *user = use.getOwner();
    if ((isInsertion(user) || isa<tensor::CastOp>(user)) &&
        &use == &destOf(user) && user->getBlock() == link->getBlock() &&
        (!next || next->isBeforeInBlock(user)))
      next = user;
  }
  return next;
}

void tile::loadPart(Operation *extraction, Value buffer) {
  ScalarBuilder b(extraction);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(extraction))
    slice->replaceAllUsesWith(b.make<LoadOp>(
        createSliceView(b, slice, buffer, slice.getType().getShape())));
  else
    extraction->replaceAllUsesWith(b.make<memref::LoadOp>(
        buffer, cast<tensor::ExtractOp>(extraction).getIndices()));
  extraction->erase();
}

void tile::storePart(Operation *insertion, Value buffer, Operation *before) {
  ScalarBuilder b(insertion->getLoc(), before);
  if (auto slice = dyn_cast<tensor::InsertSliceOp>(insertion))
    b.make<StoreOp>(
        slice.getSource(),
        createSliceView(b, slice, buffer, slice.getSourceType().getShape()),
        ValueRange());
  else
    b.make<memref::StoreOp>(insertion->getOperand(0), buffer,
                            cast<tensor::InsertOp>(insertion).getIndices());
}

/// Gives the uses of `link`, other than by `next`, what the buffer holds now.
static void loadVersion(Operation *link, Operation *next, Value buffer) {
  ScalarBuilder b(link);
  Value whole;
  for (OpOperand *use :
       llvm::to_vector(llvm::make_pointer_range(link->getUses()))) {
    Operation *user = use->getOwner();
    if (next && use == &destOf(next))
      continue;
    Operation *position = link->getBlock()->findAncestorOpInBlock(*user);
    if (next && isa<tensor::ExtractSliceOp, tensor::ExtractOp>(user) &&
        position && position->isBeforeInBlock(next)) {
      loadPart(user, buffer);
      continue;
    }
    if (!whole)
      whole = b.make<LoadOp>(use->get().getType(), buffer, ValueRange());
    use->set(whole);
  }
}

static void storeChain(ArrayRef<Operation *> chain) {
  ScalarBuilder b(chain.front());
  Value start = destOf(chain.front()).get();
  Value buffer = b.make<memref::AllocOp>(
      bufferFor(start.getType()), createDynamicExtents(b, b.getLoc(), start));
  if (!start.getDefiningOp<tensor::EmptyOp>())
    b.make<StoreOp>(start, buffer, ValueRange());
  for (auto [position, link] : llvm::enumerate(chain)) {
    if (isInsertion(link))
      storePart(link, buffer, link);
    loadVersion(link, link == chain.back() ? nullptr : chain[position + 1],
                buffer);
  }
  for (Operation *link : llvm::reverse(chain))
    link->erase();
}

void tile::storeInsertions(Operation *root) {
  SmallVector<SmallVector<Operation *>> chains;
  DenseSet<Operation *> taken;
  root->walk([&](Operation *op) {
    if (!isInsertion(op) || taken.contains(op))
      return;
    SmallVector<Operation *> chain;
    for (; op && isPlainTile(op->getResultTypes()[0]); op = nextInChain(op))
      chain.push_back(op);
    taken.insert_range(chain);
    if (llvm::count_if(chain, isInsertion) > 1)
      chains.push_back(std::move(chain));
  });
  llvm::for_each(chains, storeChain);
}
