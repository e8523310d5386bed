// Updating a carried tile where it lies.

#ifndef TILE_LIB_TRANSFORMS_BUFFERS_INPLACE_H
#define TILE_LIB_TRANSFORMS_BUFFERS_INPLACE_H

#include "tile/Dialect/Tile/TileOps.h"

namespace tile {

/// The load of a whole buffer that `tile` comes from, through any number of
/// insertions, or null.
LoadOp loadBehindInsertions(Value tile);

/// For a buffer that is only loaded and stored whole: a part that is extracted
/// from a load is loaded alone, and a part that is inserted into a load and
/// stored back is stored alone.
void touchOnlyParts(Value buffer);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_BUFFERS_INPLACE_H
