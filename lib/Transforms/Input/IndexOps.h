// The index dialect, as arith ops on the index type.

#ifndef TILE_LIB_TRANSFORMS_INPUT_INDEXOPS_H
#define TILE_LIB_TRANSFORMS_INPUT_INDEXOPS_H

#include "tile/Transforms/Scalars.h"

namespace tile {

/// The value of an op of that dialect, for an index of 64 bits.
Value emitIndexOp(ScalarBuilder &b, Operation *op);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_INPUT_INDEXOPS_H
