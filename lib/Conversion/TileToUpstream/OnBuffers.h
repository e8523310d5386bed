// Tile's ops on buffers, spelled out in upstream's.

#ifndef TILE_LIB_CONVERSION_TILETOUPSTREAM_ONBUFFERS_H
#define TILE_LIB_CONVERSION_TILETOUPSTREAM_ONBUFFERS_H

#include "mlir/IR/PatternMatch.h"
#include "tile/Dialect/Tile/TileOps.h"

namespace tile {

/// These allocate and never free, as upstream's bufferization does, and leave
/// that to its deallocation pipeline.
void spellOut(RewriterBase &rewriter, FusedOp fused);
void spellOut(RewriterBase &rewriter, WindowOp window);

} // namespace tile

#endif // TILE_LIB_CONVERSION_TILETOUPSTREAM_ONBUFFERS_H
