// The form of a narrow image's windows that no matmul takes.

#ifndef TILE_LIB_TRANSFORMS_FUSION_WIDENWINDOWS_H
#define TILE_LIB_TRANSFORMS_FUSION_WIDENWINDOWS_H

#include "tile/Dialect/Tile/Nest.h"

namespace tile {

/// Replaces `op` if its windows slide by one over such an image.
void widenWindows(Operation *op, const Nest &nest);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_FUSION_WIDENWINDOWS_H
