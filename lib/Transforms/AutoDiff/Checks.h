// Refuses what would get a wrong derivative, before any is built.

#ifndef TILE_LIB_TRANSFORMS_AUTODIFF_CHECKS_H
#define TILE_LIB_TRANSFORMS_AUTODIFF_CHECKS_H

#include "tile/Transforms/AutoDiff/Activity.h"

namespace tile {

/// Whether tile ops can compute on, or load from, a value of this type.
bool isDifferentiableType(Type type);

/// Every active op has rules, and every buffer is known at compile time.
LogicalResult checkDifferentiable(Block &body, const Activity &activity);

/// The way back finds each buffer as the way forward read it.
LogicalResult checkReversible(Block &body, const Activity &activity);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_AUTODIFF_CHECKS_H
