// One-shot bufferization of the ops that outlive tile-to-linalg. A load and a
// store are always copies here; tile-elide-copies drops those it can.

#include "tile/Dialect/Tile/TileOps.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Expansion.h"
#include "tile/Dialect/Tile/Marks.h"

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

/// In someone else's pipeline, only upstream's passes may follow.
static void expandForOthers(RewriterBase &rewriter, Operation *op) {
  if (!isa_and_present<FusedOp, WindowOp>(op))
    return;
  for (Operation *outer = op; outer; outer = outer->getParentOp())
    if (outer->hasAttr(kOwnBufferizationAttr))
      return;
  if (auto *expansion = dyn_cast<ExpansionInterface>(op->getDialect()))
    expansion->expand(rewriter, op);
}

/// A new buffer for `op`'s result, which holds a copy of `view`.
static FailureOr<Value> createSnapshot(OpBuilder &builder, Operation *op,
                                       Value view,
                                       const BufferizationOptions &options) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  Location loc = op->getLoc();
  SmallVector<Value> extents;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      extents.push_back(builder.createOrFold<memref::DimOp>(loc, view, dim));
  FailureOr<Value> snapshot =
      options.createAlloc(builder, loc, denseBufferOf(type), extents);
  if (failed(snapshot) ||
      failed(options.createMemCpy(builder, loc, view, *snapshot)))
    return failure();
  return snapshot;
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
    expandForOthers(rewriter, bufferized);
    return success();
  }
};

struct ScanModel : DstBufferizableOpInterfaceExternalModel<ScanModel, ScanOp> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    return cast<ScanOp>(op).isDpsInput(&operand);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto scan = cast<ScanOp>(op);
    FailureOr<Value> input =
                         getBuffer(rewriter, scan.getInput(), options, state),
                     output =
                         getBuffer(rewriter, scan.getOutput(), options, state);
    if (failed(input) || failed(output))
      return failure();
    ScanOp::create(rewriter, op->getLoc(), Type(), *input, *output,
                   scan.getAxis());
    replaceOpWithBufferizedValues(rewriter, op, *output);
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
    if (load.getPadding())
      return op->emitOpError(
          "must lose its padding first; run --tile-decompose-input");
    Value view = createView(rewriter, load, load.getType());
    FailureOr<Value> snapshot = createSnapshot(rewriter, op, view, options);
    if (failed(snapshot))
      return failure();
    replaceOpWithBufferizedValues(rewriter, op, *snapshot);
    expandForOthers(rewriter, view.getDefiningOp<WindowOp>());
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
    Value view = createView(rewriter, store, store.getTile().getType());
    if (failed(tile) ||
        failed(options.createMemCpy(rewriter, op->getLoc(), *tile, view)))
      return failure();
    rewriter.eraseOp(op);
    expandForOthers(rewriter, view.getDefiningOp<WindowOp>());
    return success();
  }
};

struct AtomicAddModel : ReaderModel<AtomicAddModel, AtomicAddOp> {
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto add = cast<AtomicAddOp>(op);
    FailureOr<Value> tile = getBuffer(rewriter, add.getTile(), options, state);
    if (failed(tile))
      return failure();
    RankedTensorType type = add.getTile().getType();
    AffineMap identity = rewriter.getMultiDimIdentityMap(type.getRank());
    linalg::GenericOp::create(
        rewriter, op->getLoc(), *tile, createView(rewriter, add, type),
        ArrayRef{identity, identity},
        SmallVector<utils::IteratorType>(type.getRank(),
                                         utils::IteratorType::parallel),
        [](OpBuilder &body, Location loc, ValueRange x) {
          Value sum =
              isa<FloatType>(x[0].getType())
                  ? arith::AddFOp::create(body, loc, x[1], x[0]).getResult()
                  : arith::AddIOp::create(body, loc, x[1], x[0]).getResult();
          linalg::YieldOp::create(body, loc, sum);
        })
        ->setAttr(kAtomicAttr, rewriter.getUnitAttr());
    rewriter.eraseOp(op);
    return success();
  }
};

struct SharedModel : ReaderModel<SharedModel, SharedOp> {
  bool bufferizesToAllocation(Operation *, Value) const { return true; }

  FailureOr<BufferLikeType> getBufferType(Operation *op, Value,
                                          const BufferizationOptions &,
                                          const BufferizationState &,
                                          SmallVector<Value> &) const {
    return cast<BufferLikeType>(denseBufferOf(cast<SharedOp>(op).getType()));
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto shared = cast<SharedOp>(op);
    FailureOr<Value> tile =
        getBuffer(rewriter, shared.getInput(), options, state);
    if (failed(tile))
      return failure();
    FailureOr<Value> copy = createSnapshot(rewriter, op, *tile, options);
    if (failed(copy))
      return failure();
    copy->getDefiningOp()->setAttr(kSharedAttr, rewriter.getUnitAttr());
    replaceOpWithBufferizedValues(rewriter, op, *copy);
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
    ScanOp::attachInterface<ScanModel>(*context);
    LoadOp::attachInterface<LoadModel>(*context);
    StoreOp::attachInterface<StoreModel>(*context);
    AtomicAddOp::attachInterface<AtomicAddModel>(*context);
    SharedOp::attachInterface<SharedModel>(*context);
    PrintOp::attachInterface<PrintModel>(*context);
  });
}
