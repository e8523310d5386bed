// The run-time checks of upstream ops.

#ifndef TILE_LIB_TRANSFORMS_GUARDS_H
#define TILE_LIB_TRANSFORMS_GUARDS_H

#include "mlir/IR/Operation.h"
#include "tile/Namespace.h"

namespace tile {

/// Puts the checks that `op` needs before it. Reports an error if its extents
/// can never agree.
LogicalResult guard(Operation *op);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_GUARDS_H
