// The one definition of each math function, in basic arithmetic.

#ifndef TILE_LIB_TRANSFORMS_MATHFUNCTIONS_H
#define TILE_LIB_TRANSFORMS_MATHFUNCTIONS_H

#include "mlir/IR/Operation.h"
#include "tile/Namespace.h"

namespace tile {

/// Replaces `op` if it is a scalar exp, log, tanh, erf or rsqrt, or rounds a
/// scalar to an integer.
void expandMathFunction(Operation *op);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_MATHFUNCTIONS_H
