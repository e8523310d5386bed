// Reading through transposes, broadcasts and splats.

#ifndef TILE_TRANSFORMS_VIEWS_H
#define TILE_TRANSFORMS_VIEWS_H

#include "mlir/Interfaces/ViewLikeInterface.h"
#include "tile/Dialect/Tile/Nest.h"

namespace tile {

/// Redirects each read of a tensor that only rearranges or repeats other values
/// to those values. Returns whether any read changed.
bool readThroughViews(OpBuilder &builder, Nest &nest);

/// The loops of the op that makes `write`, at the element that `read` takes.
AffineMap writerLoops(AffineMap write, AffineMap read);

/// The part of `buffer` that a tensor's `slice` op names, as an array of
/// `shape`.
Value createSliceView(OpBuilder &builder, OffsetSizeAndStrideOpInterface slice,
                      Value buffer, ArrayRef<int64_t> shape);

/// Erases the ops under `root` that nothing observes.
void eraseDeadOps(Operation *root);

} // namespace tile

#endif // TILE_TRANSFORMS_VIEWS_H
