// A dot or sum of everything, with its blocks shared among threads.

#ifndef TILE_LIB_TRANSFORMS_THREADS_LANEBLOCKS_H
#define TILE_LIB_TRANSFORMS_THREADS_LANEBLOCKS_H

#include "Tasks.h"

namespace tile {

bool canSplitIntoBlocks(const Nest &nest);

Value countLaneBlocks(ScalarBuilder &b, ValueRange extents);

/// `count` tasks sum whole blocks, and the caller then sums their results,
/// which is the lane order itself. There must be several blocks.
void splitIntoBlocks(ScalarBuilder &b, TaskBuilder &tasks, Operation *op,
                     const Nest &nest, ValueRange extents, Value count);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_THREADS_LANEBLOCKS_H
