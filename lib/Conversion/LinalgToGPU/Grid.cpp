// An scf.forall as one kernel, in which a block runs an iteration.

#include "Emitters.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/LaneOrder.h"
#include "tile/Conversion/Passes.h"
#include "tile/Conversion/TypeConverter.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Transforms/Extents.h"

using namespace tile;
using namespace tile::nvvm;

/// The blocks of a launch whose count is unknown, or that each need a
/// workspace.
static constexpr int64_t kResidentBlocks = 1024;
static constexpr int64_t kMaxRegistersPerTile = 16;
/// Tiles that did not ask for shared memory take only what needs no opting in.
static constexpr int64_t kSpareSharedBytes = 48 * 1024;

namespace {

/// Where the temporaries of one iteration live.
struct Storage {
  DenseSet<Value> registerTiles;
  /// With each one's offset in bytes.
  SmallVector<std::pair<Operation *, int64_t>> shared;
  int64_t sharedBytes = 0;
  /// Those with a part of global memory for each block.
  SmallVector<Operation *> workspace;
};

} // namespace

static SmallVector<Operation *> allocationsIn(scf::ForallOp grid) {
  SmallVector<Operation *> allocations;
  grid.walk([&](Operation *op) {
    if (isa<memref::AllocOp, memref::AllocaOp>(op))
      allocations.push_back(op);
  });
  return allocations;
}

static MemRefType typeOf(Operation *allocation) {
  return cast<MemRefType>(allocation->getResult(0).getType());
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
static bool isRegisterTile(Operation *allocation) {
  MemRefType type = typeOf(allocation);
  Value tile = allocation->getResult(0);
  if (!type.hasStaticShape() ||
      type.getNumElements() > kMaxRegistersPerTile * kBlockSize)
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

static FailureOr<Storage> planStorage(scf::ForallOp grid, const Chip &chip) {
  Storage storage;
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
    int64_t needed = storage.sharedBytes + static_cast<int64_t>(sizeOf(op));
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
    if (isRegisterTile(op))
      storage.registerTiles.insert(op->getResult(0));
    else if (typeOf(op).hasStaticShape() &&
             storage.sharedBytes + static_cast<int64_t>(sizeOf(op)) <=
                 kSpareSharedBytes)
      share(op);
    else
      storage.workspace.push_back(op);
  }
  return storage;
}

static void replaceAllocation(Operation *allocation, Value buffer) {
  allocation->getResult(0).replaceAllUsesWith(buffer);
  allocation->erase();
}

/// Allocates on the host for all blocks, and returns the bytes of one's part.
static std::pair<Value, Value>
createWorkspace(ScalarBuilder &b, Operation *allocation, Value blocks) {
  MemRefType type = typeOf(allocation);
  int64_t fixed = bytesOf(type.getElementType());
  for (int64_t size : type.getShape())
    fixed *= ShapedType::isDynamic(size) ? 1 : size;
  Value bytes = b.mul(productOf(b, allocation->getOperands()), b.index(fixed));
  bytes = b.mul(divideUp(b, bytes, kVectorBytes), b.index(kVectorBytes));
  return {b.make<memref::AllocOp>(
              MemRefType::get(ShapedType::kDynamic, b.getI8Type()),
              b.mul(bytes, blocks)),
          bytes};
}

LogicalResult nvvm::launchGrid(scf::ForallOp grid, bool isCountedOnDevice,
                               const Chip &chip, bool explain) {
  FailureOr<Storage> storage = planStorage(grid, chip);
  if (failed(storage))
    return failure();
  insertBarriers(*grid.getBody(), storage->registerTiles);
  SmallVector<Operation *> work;
  grid.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<linalg::LinalgOp, FusedOp, PrintOp, memref::StoreOp>(op))
      return WalkResult::advance();
    work.push_back(op);
    return WalkResult::skip();
  });
  SmallVector<Operation *> allocations = allocationsIn(grid);

  ScalarBuilder b(grid);
  Values starts = grid.getLowerBound(b), steps = grid.getStep(b), counts;
  for (auto [from, to, step] : llvm::zip(starts, grid.getUpperBound(b), steps))
    counts.push_back(b.select(
        b.less(from, to),
        b.add(b.div(b.sub(b.sub(to, from), b.index(1)), step), b.index(1)),
        b.index(0)));
  Value total = productOf(b, counts),
        blocks = isCountedOnDevice ? b.index(kResidentBlocks) : total;
  if (!storage->workspace.empty())
    blocks = b.min(blocks, b.index(kResidentBlocks));
  auto workspaces = llvm::map_to_vector(storage->workspace, [&](Operation *op) {
    return createWorkspace(b, op, blocks);
  });

  Registers registers;
  Launch place{};
  gpu::LaunchOp kernel = createLaunch(
      b, blocks, kBlockSize, storage->sharedBytes, [&](const Launch &launch) {
        place = launch;
        for (Operation *op : allocations)
          if (storage->registerTiles.contains(op->getResult(0)))
            registers[op->getResult(0)] = b.make<LLVM::AllocaOp>(
                LLVM::LLVMPointerType::get(b.getContext()),
                memoryType(typeOf(op).getElementType()),
                b.integer(b.getI64Type(),
                          llvm::divideCeilSigned(typeOf(op).getNumElements(),
                                                 kBlockSize)));
        for (auto [op, offset] : storage->shared)
          replaceAllocation(op, createSharedBuffer(b, typeOf(op), offset));
        for (auto [op, workspace] : llvm::zip(storage->workspace, workspaces))
          replaceAllocation(
              op, b.make<memref::ViewOp>(typeOf(op), workspace.first,
                                         b.mul(launch.block, workspace.second),
                                         op->getOperands()));

        b.forLoop(launch.block, total, launch.numBlocks, [&](Value position) {
          for (auto [variable, index, from, step] :
               llvm::zip(grid.getInductionVars(),
                         delinearize(b, position, counts), starts, steps))
            variable.replaceAllUsesWith(b.add(from, b.mul(index, step)));
          Block &body = *grid.getBody();
          b.getBlock()->getOperations().splice(
              b.getInsertionPoint(), body.getOperations(), body.begin(),
              std::prev(body.end()));
        });
      });
  grid.erase();
  GridBlock block{kernel, place, registers, storage->sharedBytes};
  for (Operation *op : work)
    spread(op, &block, explain);
  return success();
}
