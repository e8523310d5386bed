// The grid, atomics and storage, for targets that run some of them in sequence.

#ifndef TILE_TRANSFORMS_GRID_H
#define TILE_TRANSFORMS_GRID_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Dialect/Tile/TileOps.h"

namespace tile {

bool hasSharedStorage(Value tile);

/// Marks `print` with its tile's storage, which lowering goes on to lose.
void recordStorage(PrintOp print);

/// Replaces an scf.forall, tile.atomic_add or tile.shared by what it means to
/// one thread, and leaves any other op.
void serializeOp(Operation *op);

/// Replaces a grid with `shared_outs` by one that stores its slices to new
/// buffers. Unless it `worksInPlace`, it never reads those.
void buildResultsInBuffers(scf::ForallOp grid, bool worksInPlace = true);

/// The most that an extent can be, if the IR shows that.
std::optional<int64_t> upperBoundOf(Value extent);

/// Whether one block of a GPU does `nest` in about the time of a launch.
bool isWorkOfOneBlock(const Nest &nest);

} // namespace tile

#endif // TILE_TRANSFORMS_GRID_H
