// The one definition of each math function, in basic arithmetic.

#ifndef TILE_LIB_TRANSFORMS_MATHFUNCTIONS_H
#define TILE_LIB_TRANSFORMS_MATHFUNCTIONS_H

#include "mlir/IR/Operation.h"
#include "tile/Namespace.h"

namespace tile {

/// Replaces `op` if it is a math op on scalars. Only `absf`, `absi`,
/// `copysign`, `fma` and `sqrt` stay, which every target computes alike.
/// `isQuick` prefers a short formula to an accurate one.
void expandMathFunction(Operation *op, bool isQuick);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_MATHFUNCTIONS_H
