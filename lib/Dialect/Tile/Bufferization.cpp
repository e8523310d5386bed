// One-shot bufferization of the ops that outlive tile-to-linalg. A load and a
// store are always copies here; tile-elide-copies drops those it can.

#include "tile/Dialect/Tile/TileOps.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace tile;

static MemRefType denseBufferOf(RankedTensorType tile) {
  return MemRefType::get(tile.getShape(), tile.getElementType());
}

/// The part of its buffer that a load or store touches.
template <typename Op>
static Value createView(OpBuilder &builder, Op op, RankedTensorType tile) {
  if (op.getOffsets().empty())
    return op.getBuffer();
  return WindowOp::create(builder, op.getLoc(), denseBufferOf(tile),
                          op.getBuffer(), op.getOffsets());
}

namespace {

struct FusedModel
    : DstBufferizableOpInterfaceExternalModel<FusedModel, FusedOp> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    return cast<FusedOp>(op).isDpsInput(&operand);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto fused = cast<FusedOp>(op);
    SmallVector<Value> buffers;
    for (Value operand : op->getOperands()) {
      FailureOr<Value> buffer = operand;
      if (isa<TensorType>(operand.getType()))
        buffer = getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      buffers.push_back(*buffer);
    }
    ValueRange outputs = ValueRange(buffers).take_back(fused.getNumDpsInits());
    auto bufferized =
        FusedOp::create(rewriter, op->getLoc(), TypeRange(),
                        ValueRange(buffers).drop_back(outputs.size()), outputs,
                        fused.getLanes());
    rewriter.inlineRegionBefore(fused.getRegion(), bufferized.getRegion(),
                                bufferized.getRegion().end());
    replaceOpWithBufferizedValues(rewriter, op, outputs);
    return success();
  }
};

struct LoadModel : BufferizableOpInterface::ExternalModel<LoadModel, LoadOp> {
  bool bufferizesToAllocation(Operation *, Value) const { return true; }

  FailureOr<BufferLikeType> getBufferType(Operation *op, Value,
                                          const BufferizationOptions &,
                                          const BufferizationState &,
                                          SmallVector<Value> &) const {
    return cast<BufferLikeType>(denseBufferOf(cast<LoadOp>(op).getType()));
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &) const {
    auto load = cast<LoadOp>(op);
    Location loc = op->getLoc();
    Value view = createView(rewriter, load, load.getType());
    SmallVector<Value> extents;
    for (int64_t dim : llvm::seq(load.getType().getRank()))
      if (load.getType().isDynamicDim(dim))
        extents.push_back(rewriter.createOrFold<memref::DimOp>(loc, view, dim));
    FailureOr<Value> snapshot = options.createAlloc(
        rewriter, loc, denseBufferOf(load.getType()), extents);
    if (failed(snapshot) ||
        failed(options.createMemCpy(rewriter, loc, view, *snapshot)))
      return failure();
    replaceOpWithBufferizedValues(rewriter, op, *snapshot);
    return success();
  }
};

/// An op that reads its one tensor and has no result.
template <typename Model, typename Op>
struct ReaderModel : BufferizableOpInterface::ExternalModel<Model, Op> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }
  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }
  AliasingValueList getAliasingValues(Operation *, OpOperand &,
                                      const AnalysisState &) const {
    return {};
  }
};

struct StoreModel : ReaderModel<StoreModel, StoreOp> {
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto store = cast<StoreOp>(op);
    FailureOr<Value> tile =
        getBuffer(rewriter, store.getTile(), options, state);
    if (failed(tile) ||
        failed(options.createMemCpy(
            rewriter, op->getLoc(), *tile,
            createView(rewriter, store, store.getTile().getType()))))
      return failure();
    rewriter.eraseOp(op);
    return success();
  }
};

struct PrintModel : ReaderModel<PrintModel, PrintOp> {
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto print = cast<PrintOp>(op);
    FailureOr<Value> tile =
        getBuffer(rewriter, print.getTile(), options, state);
    if (failed(tile))
      return failure();
    rewriter.replaceOpWithNewOp<PrintOp>(op, *tile, print.getShared());
    return success();
  }
};

} // namespace

void tile::registerBufferizationModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, TileDialect *) {
    FusedOp::attachInterface<FusedModel>(*context);
    LoadOp::attachInterface<LoadModel>(*context);
    StoreOp::attachInterface<StoreModel>(*context);
    PrintOp::attachInterface<PrintModel>(*context);
  });
}
