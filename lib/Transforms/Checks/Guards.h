// The run-time checks of upstream ops.

#ifndef TILE_LIB_TRANSFORMS_CHECKS_GUARDS_H
#define TILE_LIB_TRANSFORMS_CHECKS_GUARDS_H

#include "tile/Transforms/Scalars.h"

namespace tile {

/// Puts the checks that `op` needs before it. Reports an error if its extents
/// can never agree.
LogicalResult guard(Operation *op);

/// The part of that which concerns a buffer's strides, and writes to constants.
LogicalResult guardView(Operation *op);

/// Fails the call, in the name of `op`, unless `condition` holds.
void requireOf(ScalarBuilder &b, Operation *op, Value condition,
               const Twine &message, ValueRange extents = {});

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_CHECKS_GUARDS_H
