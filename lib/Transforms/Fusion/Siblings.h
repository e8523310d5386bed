// Elementwise ops that read the same array share one loop.

#ifndef TILE_LIB_TRANSFORMS_FUSION_SIBLINGS_H
#define TILE_LIB_TRANSFORMS_FUSION_SIBLINGS_H

#include "tile/Dialect/Tile/Nest.h"

namespace tile {

/// Null unless `op` is a nest on tensors with no effects.
std::optional<Nest> readFusable(Operation *op);

/// Moves each such op into a later one, if nothing needs its results sooner.
void fuseSiblings(Block &block);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_FUSION_SIBLINGS_H
