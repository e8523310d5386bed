#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Transforms/CNames.h"
#include "tile/Transforms/Limits.h"
#include "llvm/ADT/StringExtras.h"

namespace tile {
#define GEN_PASS_DEF_INLINECALLSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Returns the calls that the body brings with it.
static SmallVector<func::CallOp> replaceByBody(func::CallOp call,
                                               func::FuncOp callee) {
  OpBuilder builder(call);
  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getOperands());
  SmallVector<func::CallOp> calls;
  for (Operation &op : callee.front().without_terminator())
    builder.clone(op, mapping)->walk([&](func::CallOp inner) {
      calls.push_back(inner);
    });
  for (auto [result, returned] :
       llvm::zip(call.getResults(), callee.front().back().getOperands()))
    result.replaceAllUsesWith(mapping.lookup(returned));
  call.erase();
  return calls;
}

/// A constant's name reaches the linker, beside those that generated code uses.
static void renameAwkwardConstants(ModuleOp module, SymbolTable &symbols) {
  DenseMap<StringAttr, StringAttr> renamed;
  for (auto constant : module.getOps<memref::GlobalOp>()) {
    StringAttr name = constant.getSymNameAttr();
    if (!name.empty() && !isRuntimeName(name) &&
        llvm::all_of(name, llvm::isPrint))
      continue;
    symbols.remove(constant);
    constant.setSymName("__renamed_constant");
    constant.setPrivate();
    renamed[name] = symbols.insert(constant);
  }
  module.walk([&](memref::GetGlobalOp use) {
    if (StringAttr name = renamed.lookup(use.getNameAttr().getAttr()))
      use.setName(name);
  });
}

namespace {

/// What a function would hold once its calls were inlined.
struct Size {
  size_t ops = 0, depth = 0;
};

/// A function whose size is known but for some of its calls.
struct Frame {
  explicit Frame(func::FuncOp function) : function(function) {
    size_t depth = 0;
    function->walk([&](Operation *op, const WalkStage &stage) {
      if (op == function)
        return;
      if (auto call = dyn_cast<func::CallOp>(op))
        calls.emplace_back(call, depth);
      if (stage.isBeforeAllRegions()) {
        ++size.ops;
        size.depth = std::max(size.depth, depth++);
      }
      if (stage.isAfterAllRegions())
        --depth;
    });
  }

  func::FuncOp function;
  Size size;
  /// Each with the number of regions around it.
  SmallVector<std::pair<func::CallOp, size_t>> calls;
};

struct InlineCalls : tile::impl::InlineCallsPassBase<InlineCalls> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    auto functions = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    sizes.clear();
    inlinedOps = 0;
    for (func::FuncOp function : functions)
      if (function.isPublic() && failed(measure(function, symbols)))
        return signalPassFailure();
    // From the top down, so that each op is copied only to where it ends up.
    for (func::FuncOp function : functions) {
      SmallVector<func::CallOp> calls;
      if (function.isPublic())
        function.walk([&](func::CallOp call) { calls.push_back(call); });
      while (!calls.empty()) {
        func::CallOp call = calls.pop_back_val();
        calls.append(replaceByBody(
            call, symbols.lookup<func::FuncOp>(call.getCallee())));
      }
    }
    for (func::FuncOp function : functions)
      if (!function.isPublic())
        symbols.erase(function);
    renameAwkwardConstants(getOperation(), symbols);
  }

private:
  /// Refuses the calls under `root` that cannot be inlined, before any is.
  LogicalResult measure(func::FuncOp root, SymbolTable &symbols) {
    SmallVector<Frame> stack{Frame(root)};
    DenseSet<Operation *> active{root};
    while (!stack.empty()) {
      Frame &frame = stack.back();
      if (frame.calls.empty()) {
        sizes[frame.function] = frame.size;
        active.erase(stack.pop_back_val().function);
        continue;
      }
      auto [call, depth] = frame.calls.back();
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (!callee || !callee.getBody().hasOneBlock())
        return call.emitError("cannot call '")
               << call.getCallee() << "', which has no body in this module";
      if (active.contains(callee))
        return call.emitError("'")
               << call.getCallee() << "' is recursive; use a loop";
      if (!sizes.contains(callee)) {
        stack.emplace_back(callee);
        active.insert(callee);
        continue;
      }
      Size added = sizes[callee];
      frame.size.ops += added.ops;
      frame.size.depth = std::max(frame.size.depth, depth + added.depth);
      inlinedOps += stack.size() == 1 ? added.ops : 0;
      if (std::max(inlinedOps, frame.size.ops) > kMaxInlinedOps)
        return call.emitError("inlining this call makes more than ")
               << kMaxInlinedOps << " ops";
      if (frame.size.depth > kMaxRegionDepth)
        return call.emitError("inlining this call nests regions more than ")
               << kMaxRegionDepth << " deep";
      frame.calls.pop_back();
    }
    return success();
  }

  DenseMap<Operation *, Size> sizes;
  size_t inlinedOps = 0;
};

} // namespace
