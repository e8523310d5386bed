// What --convert-tile-to-linalg leaves of the dialect, in upstream's ops. An op
// on tensors that has no such form moves to new buffers, and takes theirs.

#include "tile/Conversion/Passes.h"

#include "../LinalgToLoops/Print.h"
#include "OnBuffers.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Grid.h"
#include "tile/Transforms/Interface.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Views.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTTILETOUPSTREAMPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

static Value allocateLike(ScalarBuilder &b, Type type, Value array) {
  Values extents;
  for (auto [dim, extent] : llvm::enumerate(shapeOf(type)))
    if (ShapedType::isDynamic(extent))
      extents.push_back(
          createExtent(b, b.getLoc(), array, static_cast<int64_t>(dim)));
  return b.make<memref::AllocOp>(bufferFor(type), extents);
}

static Value toBuffer(ScalarBuilder &b, Value array) {
  if (!isa<TensorType>(array.getType()))
    return array;
  Value buffer = allocateLike(b, array.getType(), array);
  b.make<bufferization::MaterializeInDestinationOp>(
      TypeRange(), array, buffer, /*restrict=*/false, /*writable=*/true);
  return buffer;
}

/// Nothing writes the buffer afterwards.
static Value toTensor(ScalarBuilder &b, Type type, Value buffer) {
  return b.make<bufferization::ToTensorOp>(type, buffer, /*restrict=*/true);
}

static Value viewOf(ScalarBuilder &b, Value buffer, ValueRange offsets,
                    Type tile) {
  return offsets.empty() ? buffer
                         : b.make<WindowOp>(bufferFor(tile), buffer, offsets);
}

static Values moveToBuffers(ScalarBuilder &b, FusedOp fused) {
  Values inputs, outputs, results;
  for (Value input : fused.getInputs())
    inputs.push_back(toBuffer(b, input));
  for (Value output : fused.getOutputs())
    outputs.push_back(isa<TensorType>(output.getType())
                          ? allocateLike(b, output.getType(), output)
                          : output);
  b.make<FusedOp>(TypeRange(), inputs, outputs, fused.getLanes())
      .getRegion()
      .takeBody(fused.getRegion());
  for (OpResult result : fused.getResults())
    results.push_back(
        toTensor(b, result.getType(),
                 outputs[fused.getTiedOpOperand(result)->getOperandNumber() -
                         inputs.size()]));
  return results;
}

/// In loop order the stages are right one after another, on tensors too.
static Values splitIntoStages(ScalarBuilder &b, FusedOp fused) {
  Nest nest = *Nest::read(fused);
  IRMapping mapping;
  mapping.map(fused.getBody()->getArguments(), fused->getOperands());
  SmallVector<OpFoldResult> extents;
  for (unsigned loop : llvm::seq(nest.numParallel)) {
    auto [array, dim] = nest.extentSource(loop);
    extents.push_back(mixedExtentsOf(b, b.getLoc(), array)[dim]);
  }
  for (Value accumulator : fused.getAccumulators())
    mapping.map(accumulator, b.make<tensor::EmptyOp>(
                                 extents, getElementTypeOrSelf(accumulator)));
  Values results;
  for (auto stage : fused.getBody()->getOps<linalg::GenericOp>()) {
    auto renamed = [&](ValueRange names) {
      return llvm::map_to_vector(
          names, [&](Value name) { return mapping.lookup(name); });
    };
    Values outputs = renamed(stage.getOutputs());
    auto generic = b.make<linalg::GenericOp>(
        ValueRange(outputs).getTypes(), renamed(stage.getInputs()), outputs,
        stage.getIndexingMapsArray(), stage.getIteratorTypesArray());
    generic.getRegion().takeBody(stage.getRegion());
    results = generic.getResults();
    mapping.map(stage.getOutputs(), results);
  }
  return results;
}

static void leaveTensors(Operation *op) {
  ScalarBuilder b(op);
  auto isTensor = llvm::IsaPred<TensorType>;
  Values results;
  if (auto load = dyn_cast<LoadOp>(op); load && !load.getPadding()) {
    Value copy = allocateLike(b, load.getType(), load.getBuffer());
    b.make<memref::CopyOp>(
        viewOf(b, load.getBuffer(), load.getOffsets(), load.getType()), copy);
    results = {toTensor(b, load.getType(), copy)};
  } else if (auto store = dyn_cast<StoreOp>(op)) {
    Value copy = toBuffer(b, store.getTile());
    b.make<memref::CopyOp>(copy,
                           viewOf(b, store.getBuffer(), store.getOffsets(),
                                  store.getTile().getType()));
  } else if (auto add = dyn_cast<AtomicAddOp>(op)) {
    RankedTensorType type = add.getTile().getType();
    Value terms = toBuffer(b, add.getTile());
    b.make<linalg::GenericOp>(
        terms, viewOf(b, add.getBuffer(), add.getOffsets(), type),
        SmallVector<AffineMap>(2, b.getMultiDimIdentityMap(type.getRank())),
        SmallVector<utils::IteratorType>(type.getRank(),
                                         utils::IteratorType::reduction),
        [&](OpBuilder &, Location, ValueRange x) {
          b.make<linalg::YieldOp>(b.add(x[1], x[0]));
        });
  } else if (auto print = dyn_cast<PrintOp>(op)) {
    b.make<PrintOp>(toBuffer(b, print.getTile()), print.getShared());
  } else if (auto fused = dyn_cast<FusedOp>(op);
             fused && llvm::any_of(op->getOperandTypes(), isTensor)) {
    results = !fused.getLanes() && llvm::all_of(op->getOperandTypes(), isTensor)
                  ? splitIntoStages(b, fused)
                  : moveToBuffers(b, fused);
  } else {
    return;
  }
  op->replaceAllUsesWith(results);
  op->erase();
}

static LogicalResult restoreCall(ExternalCallOp call, SymbolTable &symbols) {
  ScalarBuilder b(call);
  Values arguments(call.getArguments());
  for (auto [position, argument] : llvm::enumerate(arguments)) {
    auto buffer = dyn_cast<MemRefType>(argument.getType());
    if (!buffer)
      continue;
    // One declaration serves every call.
    Shape unknown(buffer.getRank(), ShapedType::kDynamic);
    Type any = MemRefType::get(
        unknown, buffer.getElementType(),
        StridedLayoutAttr::get(b.getContext(), ShapedType::kDynamic, unknown));
    if (llvm::is_contained(call.getUnranked(), position))
      any = UnrankedMemRefType::get(buffer.getElementType(), Attribute());
    argument = b.fold<memref::CastOp>(any, argument);
  }
  StringRef name = call.getCallee();
  bool hasWrapper =
      call.getDescriptors() && name.consume_front("_mlir_ciface_");
  FunctionType type = b.getFunctionType(ValueRange(arguments).getTypes(),
                                        call.getResultTypes());
  if (!symbols.lookup(name)) {
    auto declaration = func::FuncOp::create(call.getLoc(), name, type);
    declaration.setPrivate();
    if (hasWrapper)
      declaration->setAttr("llvm.emit_c_interface", b.getUnitAttr());
    symbols.insert(declaration);
  }
  auto callee = symbols.lookup<func::FuncOp>(name);
  if (!callee || callee.getFunctionType() != type ||
      hasWrapper != call.getDescriptors())
    return call.emitOpError("cannot declare '") << name << "' as " << type;
  call->replaceAllUsesWith(b.make<func::CallOp>(callee, arguments));
  call.erase();
  return success();
}

static LogicalResult finish(Operation *op, SymbolTable &symbols) {
  IRRewriter rewriter(op);
  for (StringRef mark : {kSharedAttr, kAtomicAttr, kLanesAttr})
    op->removeAttr(mark);
  if (auto call = dyn_cast<ExternalCallOp>(op))
    return restoreCall(call, symbols);
  if (auto fused = dyn_cast<FusedOp>(op))
    spellOut(rewriter, fused);
  else if (auto print = dyn_cast<PrintOp>(op))
    lowerPrint(print, symbols);
  else if (auto check = dyn_cast<RequireOp>(op))
    rewriter.replaceOpWithNewOp<cf::AssertOp>(op, check.getCondition(),
                                              check.getMessage());
  else if (auto scratch = dyn_cast<ScratchOp>(op))
    rewriter.replaceOpWithNewOp<memref::AllocOp>(op, scratch.getType(),
                                                 scratch.getExtents());
  else if (isa<ErrorCodeOp, ReadStatusOp, ScanOp>(op))
    return op->emitOpError(
        "is for Tile's own back ends, and has no upstream form");
  else if (isa_and_present<TileDialect>(op->getDialect()))
    return op->emitOpError("must go through --convert-tile-to-linalg first");
  return success();
}

/// Atomics become plain adds, and prints keep their order.
static void serializeIfOrdered(scf::ForallOp grid) {
  auto isOrdered = [](Operation *op) {
    return isa<AtomicAddOp, PrintOp>(op) || op->hasAttr(kAtomicAttr)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (grid.walk(isOrdered).wasInterrupted())
    serializeOp(grid);
}

namespace {

struct ConvertTileToUpstream
    : tile::impl::ConvertTileToUpstreamPassBase<ConvertTileToUpstream> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    WalkResult steps = module.walk([](TensorCoreStepOp step) -> WalkResult {
      return step.emitError("the arithmetic of tensor cores has no upstream "
                            "form; on buffers, run --tile-expand-tensor-cores");
    });
    if (steps.wasInterrupted())
      return signalPassFailure();
    module.walk(recordStorage);
    module.walk([](SharedOp shared) { serializeOp(shared); });
    module.walk(serializeIfOrdered);
    module.walk(leaveTensors);
    // Spelling out adds ops elsewhere, so they are listed first.
    SmallVector<WindowOp> windows;
    module.walk([&](WindowOp window) { windows.push_back(window); });
    IRRewriter rewriter(module);
    for (WindowOp window : windows)
      spellOut(rewriter, window);
    SmallVector<Operation *> ops;
    module.walk([&](Operation *op) { ops.push_back(op); });
    SymbolTable symbols(module);
    for (Operation *op : ops)
      if (op != module && failed(finish(op, symbols)))
        return signalPassFailure();
    eraseDeadOps(module);
  }
};

} // namespace
