#include "Storage.h"

#include "Emitters.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Marks.h"

using namespace tile;
using namespace tile::nvvm;

/// A product's accumulators may be more.
static constexpr int64_t kMaxRegistersPerTile = 16;
/// Tiles that did not ask for shared memory take only what needs no opting in.
static constexpr int64_t kSpareSharedBytes = 48 * 1024;

namespace {

/// What the products in a grid ask of its tiles.
struct Products {
  explicit Products(scf::ForallOp grid);

  /// For each shape of their outputs, how threads must hold it, or null if no
  /// one way suits them all.
  DenseMap<ArrayRef<int64_t>, std::optional<Arrangement>> arrangements;
  int64_t reservedBytes = 0;
};

} // namespace

Products::Products(scf::ForallOp grid) {
  grid.getBody()->walk<WalkOrder::PreOrder>(
      [&](DestinationStyleOpInterface op) {
        std::optional<StagingNeeds> needs = stagingNeedsOf(op);
        if (!needs)
          return WalkResult::skip();
        if (needs->isRequired)
          reservedBytes = kMostStagingBytes;
        Nest nest = *Nest::read(op);
        nest.step.reads.clear();
        for (const Access *access : nest.accesses()) {
          if (!access->isArray() || !access->map.isIdentity())
            continue;
          auto [known, isNew] = arrangements.try_emplace(
              shapeOf(access->array.getType()), needs->arrangement);
          if (!(known->second == needs->arrangement))
            known->second.reset();
        }
        return WalkResult::skip();
      });
}

int64_t nvvm::shareOf(MemRefType tile,
                      const std::optional<Arrangement> &arrangement) {
  return arrangement
             ? arrangement->elementsOfThread()
             : llvm::divideCeilSigned(tile.getNumElements(), kBlockSize);
}

SmallVector<Operation *> nvvm::allocationsIn(scf::ForallOp grid) {
  SmallVector<Operation *> allocations;
  grid.walk([&](Operation *op) {
    if (isa<memref::AllocOp, memref::AllocaOp>(op))
      allocations.push_back(op);
  });
  return allocations;
}

/// Tiling leaves shorter tiles at the edges, which can lie in a whole one.
static bool allocateLargest(Operation *allocation) {
  constexpr uint64_t kMostElements = 1 << 20;
  MemRefType type = typeOf(allocation);
  uint64_t count = 1;
  ScalarBuilder b(allocation);
  SmallVector<OpFoldResult> sizes =
      getMixedValues(type.getShape(), allocation->getOperands(), b);
  for (OpFoldResult size : sizes)
    count = llvm::SaturatingMultiply<uint64_t>(
        count, (isa<Value>(size) ? upperBoundOf(cast<Value>(size))
                                 : getConstantIntValue(size))
                   .value_or(INT64_MAX));
  if (count > kMostElements || allocation->hasAttr(kSharedAttr))
    return false;
  Value largest = b.make<memref::AllocOp>(
      MemRefType::get(static_cast<int64_t>(count), type.getElementType()));
  SmallVector<OpFoldResult> strides(sizes.size());
  Value stride = b.index(1);
  for (size_t dim = sizes.size(); dim-- > 0;) {
    int64_t known = type.getStridesAndOffset().first[dim];
    strides[dim] = ShapedType::isStatic(known)
                       ? OpFoldResult(b.getIndexAttr(known))
                       : stride;
    stride = b.mul(stride, materialize(b, b.getLoc(), traceExtent(sizes[dim])));
  }
  allocation->replaceAllUsesWith(b.make<memref::ReinterpretCastOp>(
      type, largest, b.getIndexAttr(0), sizes, strides));
  allocation->erase();
  return true;
}

StringRef nvvm::objectionToKernel(scf::ForallOp grid) {
  for (Operation *allocation : allocationsIn(grid))
    if (!llvm::all_of(
            allocation->getOperands(),
            [&](Value extent) { return hoistBefore(extent, grid); }) &&
        !allocateLargest(allocation))
      return "the extents of one of its tiles differ between iterations";
  return "";
}

/// Whether each op touches an element only in the thread that owns it.
static bool isRegisterTile(Operation *allocation, const Products &products) {
  MemRefType type = typeOf(allocation);
  Value tile = allocation->getResult(0);
  auto ofProduct = products.arrangements.find(type.getShape());
  if (!type.hasStaticShape() ||
      (ofProduct == products.arrangements.end()
           ? type.getNumElements() > kMaxRegistersPerTile * kBlockSize
           : !ofProduct->second))
    return false;
  return llvm::all_of(tile.getUsers(), [&](Operation *user) {
    std::optional<Nest> nest = Nest::read(user);
    if (!nest || nest->laneOrder || nest->numParallel != type.getRank() ||
        (user->hasAttr(kAtomicAttr) &&
         nest->finish.writes.front().array == tile))
      return false;
    return llvm::none_of(
               nest->step.reads,
               [&](const Access &read) { return read.array == tile; }) &&
           llvm::all_of(nest->accesses(), [&](const Access *access) {
             return access->array != tile || access->map.isIdentity();
           });
  });
}

FailureOr<Storage> nvvm::planStorage(scf::ForallOp grid, const Chip &chip) {
  Storage storage;
  Products products(grid);
  auto sizeOf = [](Operation *op) {
    return llvm::alignTo(typeOf(op).getNumElements() *
                             bytesOf(typeOf(op).getElementType()),
                         kVectorBytes);
  };
  auto share = [&](Operation *op) {
    storage.shared.emplace_back(op, storage.sharedBytes);
    storage.sharedBytes += static_cast<int64_t>(sizeOf(op));
  };
  SmallVector<Operation *> asking, others;
  int64_t askedBytes = 0;
  for (Operation *op : allocationsIn(grid)) {
    if (!op->hasAttr(kSharedAttr)) {
      others.push_back(op);
      continue;
    }
    if (!typeOf(op).hasStaticShape())
      return emitError(op->getLoc(),
                       "a shared tile needs a static shape on a GPU");
    asking.push_back(op);
    askedBytes += static_cast<int64_t>(sizeOf(op));
    if (askedBytes > chip.sharedBytes)
      return emitError(op->getLoc(), "with this tile the block needs ")
             << askedBytes << " bytes of shared memory, but " << chip.name
             << " has " << chip.sharedBytes;
  }
  for (Operation *op : asking) {
    int64_t needed = storage.sharedBytes + static_cast<int64_t>(sizeOf(op)) +
                     products.reservedBytes;
    if (needed <= kPortableSharedBytes) {
      share(op);
      continue;
    }
    emitRemark(op->getLoc(), "this tile is kept in global memory: with it the "
                             "block would need ")
        << needed << " bytes of shared memory, and some GPUs from " << chip.name
        << " on have only " << kPortableSharedBytes;
    storage.workspace.push_back(op);
  }
  for (Operation *op : others) {
    if (isRegisterTile(op, products))
      storage.registerTiles[op->getResult(0)].arrangement =
          products.arrangements.lookup(typeOf(op).getShape());
    else if (typeOf(op).hasStaticShape() &&
             storage.sharedBytes + static_cast<int64_t>(sizeOf(op)) <=
                 kSpareSharedBytes)
      share(op);
    else
      storage.workspace.push_back(op);
  }
  return storage;
}
