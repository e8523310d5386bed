// The loops and branches of other dialects, as scf.for, scf.forall and scf.if.

#ifndef TILE_LIB_TRANSFORMS_INPUT_LOOPS_H
#define TILE_LIB_TRANSFORMS_INPUT_LOOPS_H

#include "mlir/IR/Operation.h"
#include "tile/Namespace.h"

namespace tile {

/// Also replaces the atomic updates of memref, which then run in loop order.
LogicalResult decomposeLoops(Operation *root);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_INPUT_LOOPS_H
