// `maximumf` and `minimumf` for machines whose own instructions pass over a
// NaN.

#ifndef TILE_LIB_TRANSFORMS_NUMERICS_NANTRACKERS_H
#define TILE_LIB_TRANSFORMS_NUMERICS_NANTRACKERS_H

#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// Builds `nest` with `maxnumf` or `minnumf` for accumulator `position`, and
/// one more accumulator that notices NaNs. Returns false, having built nothing,
/// if that one is no such extreme. After a NaN the step sees other values in
/// it, which must not matter.
bool createWithNaNTracker(ScalarBuilder &b, const Nest &nest, size_t position);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_NUMERICS_NANTRACKERS_H
