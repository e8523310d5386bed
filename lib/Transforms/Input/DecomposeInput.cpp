#include "tile/Transforms/Passes.h"

#include "IndexOps.h"
#include "Loops.h"
#include "Packing.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/Composites.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Interface.h"
#include "tile/Transforms/Scalars.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_DECOMPOSEINPUTPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

/// Replaces one op, if it is of a kind that later passes do not know.
class Decomposer {
public:
  Decomposer(Operation *op, SymbolTableCollection &symbols)
      : op(op), b(op), rewriter(op), symbols(symbols) {}

  LogicalResult run();

private:
  LogicalResult replace(Value value);
  LogicalResult loadGlobal(ml_program::GlobalOp global);
  LogicalResult softmax(linalg::SoftmaxOp softmax);
  LogicalResult materialize(bufferization::MaterializeInDestinationOp copy);
  LogicalResult snapshot(bufferization::ToTensorOp view);
  LogicalResult requireSameShape(Value lhs, Value rhs);

  Operation *op;
  ScalarBuilder b;
  IRRewriter rewriter;
  SymbolTableCollection &symbols;
};

} // namespace

LogicalResult Decomposer::replace(Value value) {
  if (Type type = op->getResultTypes()[0]; type != value.getType()) {
    if (tensor::CastOp::areCastCompatible(value.getType(), type))
      value = b.make<tensor::CastOp>(type, value);
    else if (memref::CastOp::areCastCompatible(value.getType(), type))
      value = b.make<memref::CastOp>(type, value);
    else
      return op->emitOpError("cannot give ")
             << value.getType() << " as " << type;
  }
  rewriter.replaceOp(op, value);
  return success();
}

/// No op that stores to a global is accepted, so a mutable one is constant too.
LogicalResult Decomposer::loadGlobal(ml_program::GlobalOp global) {
  auto value =
      dyn_cast_if_present<TypedAttr>(global ? global.getValueAttr() : nullptr);
  if (!value || !arith::ConstantOp::isBuildableWith(value, value.getType()))
    return op->emitOpError("needs a global whose value is in the module");
  return replace(b.make<arith::ConstantOp>(value));
}

LogicalResult Decomposer::requireSameShape(Value lhs, Value rhs) {
  for (int64_t dim : llvm::seq<int64_t>(shapeOf(lhs.getType()).size()))
    if (failed(requireEqual(b, op, traceExtent(lhs, dim), traceExtent(rhs, dim),
                            "extents of dimension " + Twine(dim))))
      return failure();
  return success();
}

LogicalResult Decomposer::softmax(linalg::SoftmaxOp softmax) {
  Value input = softmax.getInput(), output = softmax.getOutput();
  Type element = getElementTypeOrSelf(input);
  if (!isa<FloatType>(element) || element != getElementTypeOrSelf(output))
    return op->emitOpError("needs an input and an output of one float type");
  if (failed(requireSameShape(input, output)))
    return failure();
  // Upstream decomposes it only on tensors of one type.
  if (isa<MemRefType>(input.getType()))
    input = b.make<LoadOp>(input);
  softmax.getInputMutable().set(input);
  softmax.getOutputMutable().set(b.make<tensor::EmptyOp>(
      input.getType(), createDynamicExtents(b, b.getLoc(), input)));
  FailureOr<Values> results = softmax.decomposeOperation(b);
  if (failed(results))
    return op->emitOpError("has no decomposition");
  if (isa<TensorType>(output.getType()))
    return replace(results->front());
  b.make<StoreOp>(results->front(), output, ValueRange());
  op->erase();
  return success();
}

LogicalResult
Decomposer::materialize(bufferization::MaterializeInDestinationOp copy) {
  Value dest = copy.getDest();
  if (isa<MemRefType>(dest.getType())) {
    b.make<StoreOp>(copy.getSource(), dest, ValueRange());
    op->erase();
    return success();
  }
  if (failed(requireSameShape(copy.getSource(), dest)))
    return failure();
  return replace(copy.getSource());
}

/// Front ends may name a buffer as a tensor before they fill it, so it is read
/// only when that tensor is first used.
LogicalResult Decomposer::snapshot(bufferization::ToTensorOp view) {
  if (view.getWritable())
    return op->emitOpError(
        "cannot be writable: a tile is a value; store the result with "
        "'bufferization.materialize_in_destination' on the memref");
  Operation *first = &op->getBlock()->back();
  for (Operation *user : op->getUsers()) {
    Operation *position = op->getBlock()->findAncestorOpInBlock(*user);
    if (!isa<tensor::DimOp>(user) && position->isBeforeInBlock(first))
      first = position;
  }
  // An extent is the same at any time.
  view.getResult().replaceUsesWithIf(
      b.make<LoadOp>(view.getBuffer()),
      [](OpOperand &use) { return isa<tensor::DimOp>(use.getOwner()); });
  b.setInsertionPoint(first);
  return replace(b.make<LoadOp>(view.getBuffer()));
}

LogicalResult Decomposer::run() {
  if (op->getName().getDialectNamespace() == "index")
    return replace(emitIndexOp(b, op));
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp>(
          [&](auto o) { return loadGlobal(o.getGlobalOp(symbols)); })
      .Case([&](linalg::SoftmaxOp o) { return softmax(o); })
      .Case<linalg::PackOp, linalg::UnPackOp>(
          [](auto o) { return decomposePacking(o); })
      .Case([&](bufferization::MaterializeInDestinationOp o) {
        return materialize(o);
      })
      .Case([&](bufferization::ToTensorOp o) { return snapshot(o); })
      .Case([&](bufferization::ToBufferOp o) {
        Value tile = o.getTensor();
        Value copy =
            b.make<memref::AllocOp>(bufferFor(tile.getType()),
                                    createDynamicExtents(b, b.getLoc(), tile));
        b.make<StoreOp>(tile, copy, ValueRange());
        return replace(copy);
      })
      .Case([&](bufferization::AllocTensorOp o) {
        return replace(o.getCopy() ? Value(o.getCopy())
                                   : b.make<tensor::EmptyOp>(
                                         o.getType(), o.getDynamicSizes()));
      })
      .Case([&](tensor::BitcastOp o) {
        auto type = cast<ShapedType>(o.getSource().getType());
        return replace(b.fold<arith::BitcastOp>(
            type.clone(o.getType().getElementType()), o.getSource()));
      })
      .Case<tensor::RankOp, memref::RankOp>([&](auto) {
        return replace(b.index(
            static_cast<int64_t>(shapeOf(op->getOperandTypes()[0]).size())));
      })
      .Case([&](memref::AssumeAlignmentOp o) { return replace(o.getMemref()); })
      .Default(success());
}

namespace {

struct DecomposeInput : tile::impl::DecomposeInputPassBase<DecomposeInput> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(decomposeLoops(module)))
      return signalPassFailure();
    module.walk([&](Operation *op) {
      if (!keepScans || !isa<CumsumOp>(op))
        decomposeTileOp(op, placesInOnePass);
    });
    SymbolTableCollection symbols;
    WalkResult walk = module.walk([&](Operation *op) -> WalkResult {
      return Decomposer(op, symbols).run();
    });
    if (walk.wasInterrupted())
      return signalPassFailure();
    for (auto global :
         llvm::make_early_inc_range(module.getOps<ml_program::GlobalOp>()))
      global.erase();
  }
};

} // namespace
