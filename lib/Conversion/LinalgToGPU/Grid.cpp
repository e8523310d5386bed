// An scf.forall as one kernel, in which a block runs an iteration.

#include "Storage.h"

#include "Emitters.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/TypeConverter.h"

using namespace tile;
using namespace tile::nvvm;

/// The blocks of a launch whose count is unknown, or that each need a
/// workspace.
static constexpr int64_t kResidentBlocks = 1024;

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
    if (!isSpread(op))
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

  Registers &registers = storage->registerTiles;
  Launch place{};
  gpu::LaunchOp kernel = createLaunch(
      b, blocks, kBlockSize, storage->sharedBytes, [&](const Launch &launch) {
        place = launch;
        for (Operation *op : allocations)
          if (auto tile = registers.find(op->getResult(0));
              tile != registers.end())
            tile->second.share = b.make<LLVM::AllocaOp>(
                LLVM::LLVMPointerType::get(b.getContext()),
                memoryType(typeOf(op).getElementType()),
                b.integer(b.getI64Type(),
                          shareOf(typeOf(op), tile->second.arrangement)));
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
