// tile.cumsum in simpler ops.

#ifndef TILE_LIB_TRANSFORMS_INPUT_SCAN_H
#define TILE_LIB_TRANSFORMS_INPUT_SCAN_H

#include "tile/Transforms/Scalars.h"

namespace tile {

/// The inclusive sums of a tile whose elements have their accumulator's type.
Value createScan(ScalarBuilder &b, Value terms, int64_t axis);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_INPUT_SCAN_H
