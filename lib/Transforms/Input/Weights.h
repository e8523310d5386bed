// Constant arrays, as front ends write them.

#ifndef TILE_LIB_TRANSFORMS_INPUT_WEIGHTS_H
#define TILE_LIB_TRANSFORMS_INPUT_WEIGHTS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "tile/Namespace.h"

namespace tile {

/// Reports each dense_resource of `op` whose data is missing or does not fit
/// its type, and any other kind of array that is not dense.
LogicalResult checkWeights(Operation *op);

/// Transposes a constant now, so that a matmul loads rows and not columns.
/// Returns whether it replaced `transpose`.
bool foldIntoWeights(RewriterBase &rewriter, linalg::TransposeOp transpose);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_INPUT_WEIGHTS_H
