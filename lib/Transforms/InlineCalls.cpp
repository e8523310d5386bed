#include "tile/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

namespace tile {
#define GEN_PASS_DEF_INLINECALLSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Calls can double a program at each level; this stops that in good time.
static constexpr size_t kMaxInlinedOps = 1'000'000;

static void replaceByBody(func::CallOp call, func::FuncOp callee) {
  OpBuilder builder(call);
  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getOperands());
  for (Operation &op : callee.front().without_terminator())
    builder.clone(op, mapping);
  for (auto [result, returned] :
       llvm::zip(call.getResults(), callee.front().back().getOperands()))
    result.replaceAllUsesWith(mapping.lookup(returned));
  call.erase();
}

namespace {

struct InlineCalls : tile::impl::InlineCallsPassBase<InlineCalls> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    auto functions = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    sizes.clear();
    inlinedOps = 0;
    for (func::FuncOp function : functions)
      if (function.isPublic() && failed(flatten(function, symbols)))
        return signalPassFailure();
    for (func::FuncOp function : functions)
      if (!function.isPublic())
        function.erase();
  }

private:
  struct Frame {
    func::FuncOp function;
    SmallVector<func::CallOp> calls;
  };

  /// Inlines callees before their callers, without recursing itself.
  LogicalResult flatten(func::FuncOp root, SymbolTable &symbols) {
    SmallVector<Frame> stack;
    DenseSet<Operation *> active;
    auto enter = [&](func::FuncOp function) {
      Frame &frame = stack.emplace_back(Frame{function, {}});
      function.walk([&](func::CallOp call) { frame.calls.push_back(call); });
      active.insert(function);
    };
    enter(root);
    while (!stack.empty()) {
      if (stack.back().calls.empty()) {
        func::FuncOp done = stack.pop_back_val().function;
        size_t &size = sizes[done] = 0;
        done.walk([&](Operation *) { ++size; });
        active.erase(done);
        continue;
      }
      func::CallOp call = stack.back().calls.back();
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (!callee.getBody().hasOneBlock())
        return call.emitError("cannot call '")
               << call.getCallee() << "', which has no body in this module";
      if (active.contains(callee))
        return call.emitError("'")
               << call.getCallee() << "' is recursive; use a loop";
      if (!sizes.contains(callee)) {
        enter(callee);
        continue;
      }
      inlinedOps += sizes[callee];
      if (inlinedOps > kMaxInlinedOps)
        return call.emitError("inlining this call makes more than ")
               << kMaxInlinedOps << " ops";
      replaceByBody(stack.back().calls.pop_back_val(), callee);
    }
    return success();
  }

  /// The number of ops in each function that has no calls left.
  DenseMap<Operation *, size_t> sizes;
  size_t inlinedOps = 0;
};

} // namespace
