// The reshapes that front ends put between a matmul and its epilogue.

#ifndef TILE_LIB_TRANSFORMS_INPUT_RESHAPES_H
#define TILE_LIB_TRANSFORMS_INPUT_RESHAPES_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"
#include "tile/Namespace.h"

namespace tile {

/// If `op` ends a chain of reshapes of a linalg result, tries to replace it by
/// indexing maps, which fusion sees through. Returns whether it did.
bool convertReshapeToMaps(RewriterBase &rewriter, Operation *op);

/// Replaces `op`, whose checks are in place, by a collapse and an expansion.
/// Its extents are then values, where they were the elements of a tensor.
void decomposeReshape(tensor::ReshapeOp op);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_INPUT_RESHAPES_H
