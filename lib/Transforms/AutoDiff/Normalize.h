// Rewrites that leave fewer forms for the derivative rules to know.

#ifndef TILE_LIB_TRANSFORMS_AUTODIFF_NORMALIZE_H
#define TILE_LIB_TRANSFORMS_AUTODIFF_NORMALIZE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Namespace.h"
#include "tile/Transforms/AutoDiff/Activity.h"

namespace tile {

/// Afterwards no grid has results, and no buffer is copied or freed.
void normalizeForDifferentiation(func::FuncOp function);

/// Makes an scf.for of each active scf.while that can be run twice.
void countWhileLoops(func::FuncOp function, const Activity &activity);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_AUTODIFF_NORMALIZE_H
