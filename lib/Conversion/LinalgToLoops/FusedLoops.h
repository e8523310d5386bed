// tile.fused as plain loops.

#ifndef TILE_LIB_CONVERSION_LINALGTOLOOPS_FUSEDLOOPS_H
#define TILE_LIB_CONVERSION_LINALGTOLOOPS_FUSEDLOOPS_H

#include "tile/Dialect/Tile/Nest.h"

namespace tile {

/// Emits the loops before `op`, which is on buffers, and leaves it to be
/// erased.
void emitFusedLoops(Operation *op, const Nest &nest);

} // namespace tile

#endif // TILE_LIB_CONVERSION_LINALGTOLOOPS_FUSEDLOOPS_H
