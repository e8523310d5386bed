// A loop whose every step is less work than a launch runs inside one kernel, as
// a grid of one block.

#include "Emitters.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Extents.h"

using namespace tile;
using namespace tile::nvvm;

/// A block does this many iterations in about the time of a launch.
static constexpr uint64_t kMostIterations = 64 * kBlockSize;

std::optional<int64_t> nvvm::upperBoundOf(Value extent) {
  return ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, extent, nullptr, /*closedUB=*/true);
}

static bool isSmall(const Nest &nest) {
  uint64_t count = 1;
  for (unsigned loop : llvm::seq(nest.numLoops())) {
    auto [array, dim] = nest.extentSource(loop);
    auto [value, number] = traceExtent(array, dim);
    std::optional<int64_t> most = number;
    if (value)
      most = value.getType().isIndex() ? upperBoundOf(value) : std::nullopt;
    count = llvm::SaturatingMultiply<uint64_t>(count, most.value_or(INT64_MAX));
  }
  return count <= kMostIterations;
}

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
      return nest && isSmall(*nest) ? WalkResult::skip()
                                    : WalkResult::interrupt();
    }
    bool isAllocation = isa<memref::AllocOp, memref::AllocaOp>(op);
    bool staysOnHost =
        isa<scf::ForallOp, PrintOp, memref::GetGlobalOp>(op) ||
        (isAllocation && op->getNumOperands() != 0) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
    return staysOnHost ? WalkResult::interrupt() : WalkResult::advance();
  });
  return usesDevice && !walk.wasInterrupted();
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
  auto grid = b.make<scf::ForallOp>(ArrayRef<OpFoldResult>(b.getIndexAttr(1)),
                                    ValueRange(), std::nullopt);
  loop->moveBefore(grid.getTerminator());
  b.setInsertionPointAfter(loop);
  for (auto [result, buffer] : llvm::zip(loop->getResults(), buffers))
    if (buffer)
      b.make<memref::StoreOp>(result, buffer);
}

void nvvm::gatherSmallLoops(func::FuncOp function) {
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
}
