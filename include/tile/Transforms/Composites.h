// The tile ops that are defined by simpler ops.

#ifndef TILE_TRANSFORMS_COMPOSITES_H
#define TILE_TRANSFORMS_COMPOSITES_H

#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// Replaces an extreme, its place, a cumsum, a gather or a padded load, and
/// leaves any other op.
/// Two short passes find a place sooner than one, unless each is a launch.
void decomposeTileOp(Operation *op, bool placesInOnePass = false);

/// A linalg.generic that makes a tile. `element` gets the map of all its loops.
Value createTile(
    ScalarBuilder &b, ArrayRef<OpFoldResult> extents,
    function_ref<Value(ScalarBuilder &, StageBuilder &, AffineMap)> element);

} // namespace tile

#endif // TILE_TRANSFORMS_COMPOSITES_H
