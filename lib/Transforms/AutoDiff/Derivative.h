// What the two modes share: making, finishing and naming the new function.

#ifndef TILE_LIB_TRANSFORMS_AUTODIFF_DERIVATIVE_H
#define TILE_LIB_TRANSFORMS_AUTODIFF_DERIVATIVE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "tile/Transforms/AutoDiff/Sweep.h"

namespace tile {

/// A copy of a function, with its calls inlined, on its way to a derivative.
struct Derivative {
  func::FuncOp function;
  /// The arguments to differentiate by, in order.
  Values inputs;
  /// The float results, then the float buffers that the function writes.
  Values outputs;

  Block &body() { return function.front(); }

  /// Adds an argument for the derivative of `value`, and checks its extents.
  Value addArgumentLike(Value value, TileBuilder &b, const Twine &role);
};

struct DerivativeRequest {
  StringRef function, name, suffix;
  ArrayRef<int64_t> positions;
  bool isReversed;
};

/// Adds the function that `build` makes of a copy of the requested one.
LogicalResult addDerivative(
    ModuleOp module, const DerivativeRequest &request,
    function_ref<LogicalResult(OpPassManager &, Operation *)> runPipeline,
    function_ref<LogicalResult(Derivative &, Activity)> build);

/// Removes what no result needs. That includes the stores to a local buffer, or
/// to one of `scratch`, that nothing reads.
void removeDeadWork(func::FuncOp function, ValueRange scratch = {});

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_AUTODIFF_DERIVATIVE_H
