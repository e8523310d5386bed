// The reshapes that front ends put between a matmul and its epilogue.

#ifndef TILE_LIB_TRANSFORMS_RESHAPES_H
#define TILE_LIB_TRANSFORMS_RESHAPES_H

#include "mlir/IR/PatternMatch.h"
#include "tile/Namespace.h"

namespace tile {

/// If `op` ends a chain of reshapes of a linalg result, tries to replace it by
/// indexing maps, which fusion sees through. Returns whether it did.
bool convertReshapeToMaps(RewriterBase &rewriter, Operation *op);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_RESHAPES_H
