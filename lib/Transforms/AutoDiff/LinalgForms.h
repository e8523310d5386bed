// The few forms of linalg op that the derivative rules take.

#ifndef TILE_LIB_TRANSFORMS_AUTODIFF_LINALGFORMS_H
#define TILE_LIB_TRANSFORMS_AUTODIFF_LINALGFORMS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "tile/Transforms/AutoDiff/Activity.h"

namespace tile {

/// How an output's element comes about over the iterations that visit it.
enum class Fold : uint8_t {
  /// There is one such iteration.
  Once,
  /// Each adds a term that does not depend on the element.
  Sum,
  /// Each takes the greater, or the lesser, of it and such a term.
  Extreme,
  Other
};

Fold foldOf(linalg::GenericOp op, OpOperand &output);

/// Makes each active linalg op a linalg.generic on tensors, whose body reads
/// floats only through its operands. With `isReversed`, no active output's fold
/// is left `Other`. `analyze` is called again after each change.
void simplifyLinalgOps(func::FuncOp function, bool isReversed,
                       function_ref<Activity()> analyze);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_AUTODIFF_LINALGFORMS_H
