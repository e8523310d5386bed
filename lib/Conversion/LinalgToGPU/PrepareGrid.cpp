#include "tile/Conversion/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Transforms/Grid.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_PREPAREGRIDPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

static bool isInGrid(Operation *op) {
  return op->getParentOfType<scf::ForallOp>();
}

/// Lets all of a block's threads add their terms to a broadcast dest. A narrow
/// float keeps the ordered form, which rounds only once.
static bool addAtomically(AxpyOp axpy) {
  RankedTensorType src = axpy.getSrc().getType(),
                   dest = axpy.getDest().getType();
  if (!axpy.getAtomic() || !src.hasStaticShape() || !dest.hasStaticShape() ||
      src == dest || axpy.getType() != dest ||
      isNarrowFloat(src.getElementType()) ||
      inferElementwiseType({src, dest}) != src)
    return false;
  ScalarBuilder b(axpy);
  auto sums = b.make<memref::AllocOp>(
      MemRefType::get(dest.getShape(), dest.getElementType()));
  sums->setAttr(kSharedAttr, b.getUnitAttr());
  b.make<StoreOp>(axpy.getDest(), sums, ValueRange());

  SmallVector<int64_t> strides(src.getRank() - dest.getRank(), 0);
  for (auto [size, stride] :
       llvm::zip(dest.getShape(), sums.getType().getStridesAndOffset().first))
    strides.push_back(size == 1 ? 0 : stride);
  Value repeated = b.make<memref::ReinterpretCastOp>(
      MemRefType::get(src.getShape(), src.getElementType(),
                      StridedLayoutAttr::get(b.getContext(), 0, strides)),
      sums, 0, src.getShape(), strides);
  b.make<AtomicAddOp>(b.make<MulOp>(axpy.getSrc(), axpy.getAlpha()), repeated,
                      ValueRange());
  axpy.replaceAllUsesWith(b.make<tile::LoadOp>(sums).getResult());
  axpy.erase();
  return true;
}

static void keepStorage(AxpyOp axpy) {
  OpBuilder builder(axpy->getNextNode());
  auto shared = SharedOp::create(builder, axpy.getLoc(), axpy.getType(), axpy);
  axpy.getResult().replaceAllUsesExcept(shared, shared);
}

namespace {

struct PrepareGrid : tile::impl::PrepareGridPassBase<PrepareGrid> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    UnitAttr::get(&getContext()));
    module.walk(recordStorage);
    WalkResult calls = module.walk([](ExternalCallOp call) -> WalkResult {
      return call.emitError("a GPU kernel cannot call '")
             << call.getCallee() << "', which has no body in this module";
    });
    if (calls.wasInterrupted())
      return signalPassFailure();
    // A grid inside another runs in sequence.
    module.walk([](scf::ForallOp grid) {
      if (!isInGrid(grid))
        buildResultsInBuffers(grid);
    });
    module.walk([](Operation *op) {
      if (isa<scf::ForallOp>(op) == isInGrid(op))
        serializeOp(op);
    });
    module.walk([](AxpyOp axpy) {
      if (isInGrid(axpy) && !addAtomically(axpy) &&
          hasSharedStorage(axpy.getDest()))
        keepStorage(axpy);
    });
  }
};

} // namespace
