// A temporary that only holds a padded copy of an array, for one op to read.

#ifndef TILE_LIB_TRANSFORMS_FUSION_PADDING_H
#define TILE_LIB_TRANSFORMS_FUSION_PADDING_H

#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

struct Padding {
  /// Null unless `reader` could read the source instead, so far as the ops
  /// before it go. Its own writes are for the caller to judge.
  static std::optional<Padding> of(Value buffer, Operation *reader);

  /// Removes the copy, once nothing reads it.
  void erase() const;

  Value source;
  /// The scalar around it.
  Value border;
  /// The elements before it in each dimension.
  SmallVector<int64_t> low;
  /// From the last to the first.
  SmallVector<Operation *, 4> ops;
};

/// Whether a call may pass one array for the two: they have one root, or are
/// an argument and a result.
bool mayBeOneArray(Value lhs, Value rhs);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_FUSION_PADDING_H
