#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Interface.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_BINDEXTERNALCALLSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

static bool isUnranked(Type type) {
  return isa<UnrankedTensorType, UnrankedMemRefType>(type);
}

static bool isScalar(Type type) { return type.isSignlessIntOrIndexOrFloat(); }

static bool canPass(Type type) {
  if (auto tile = dyn_cast<RankedTensorType>(type))
    return !tile.getEncoding() && isScalar(tile.getElementType());
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer ? buffer.isStrided() : isScalar(type);
}

static bool mayWrite(func::FuncOp callee, unsigned position, Value buffer) {
  auto access =
      callee.getArgAttrOfType<StringAttr>(position, "bufferization.access");
  return !rootOf(buffer).getDefiningOp<memref::GetGlobalOp>() &&
         (!access || access.getValue().ends_with("write"));
}

static LogicalResult bind(func::CallOp call, func::FuncOp callee) {
  auto refuse = [&] {
    return call.emitError("cannot call '")
           << call.getCallee()
           << "', which has no body in this module, and so ";
  };
  if (call.getNumResults() > 1 ||
      !llvm::all_of(call.getResultTypes(), isScalar))
    return refuse() << "returns at most one scalar; pass it a memref to write";
  ScalarBuilder b(call);
  Values arguments;
  SmallVector<int64_t> unranked, written;
  SetVector<Operation *> casts;
  for (OpOperand &operand : call->getOpOperands()) {
    Value &argument = arguments.emplace_back(operand.get());
    unsigned position = operand.getOperandNumber();
    if (isUnranked(argument.getType())) {
      unranked.push_back(position);
      if (Operation *cast = argument.getDefiningOp();
          isa_and_present<tensor::CastOp, memref::CastOp>(cast)) {
        casts.insert(cast);
        argument = cast->getOperand(0);
      }
    }
    if (!canPass(argument.getType()))
      return refuse()
             << "takes only signless scalars, and strided arrays whose "
                "rank is known, but got "
             << argument.getType();
    if (isa<TensorType>(argument.getType())) {
      Value copy = b.make<memref::AllocOp>(
          bufferFor(argument.getType()),
          createDynamicExtents(b, b.getLoc(), argument));
      b.make<StoreOp>(std::exchange(argument, copy), copy, ValueRange());
    }
    if (isa<MemRefType>(argument.getType()) &&
        mayWrite(callee, position, argument))
      written.push_back(position);
  }
  bool takesDescriptors = callee->hasAttr("llvm.emit_c_interface");
  call->replaceAllUsesWith(b.make<ExternalCallOp>(
      call.getResultTypes(),
      (takesDescriptors ? "_mlir_ciface_" : "") + call.getCallee().str(),
      arguments, unranked, written, takesDescriptors));
  call.erase();
  for (Operation *cast : casts)
    if (cast->use_empty())
      cast->erase();
  return success();
}

namespace {

struct BindExternalCalls
    : tile::impl::BindExternalCallsPassBase<BindExternalCalls> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    SmallVector<func::CallOp> calls;
    module.walk([&](func::CallOp call) { calls.push_back(call); });
    for (func::CallOp call : calls) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (!callee || !callee.isExternal())
        continue;
      // The function around it may be one that nothing calls.
      auto caller = call->getParentOfType<func::FuncOp>();
      if (caller && caller.isPrivate() && caller.symbolKnownUseEmpty(module))
        continue;
      if (failed(bind(call, callee)))
        return signalPassFailure();
    }
    for (auto function :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (function.isExternal() && function.symbolKnownUseEmpty(module))
        function.erase();
  }
};

} // namespace
