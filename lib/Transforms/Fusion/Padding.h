// A temporary that only holds a padded copy of an array, for one op to read.

#ifndef TILE_LIB_TRANSFORMS_FUSION_PADDING_H
#define TILE_LIB_TRANSFORMS_FUSION_PADDING_H

#include "../Support/Slices.h"

namespace tile {

struct Padding {
  /// Null unless `reader` could take the source for `read` instead, so far as
  /// the ops before it go. Its own writes are for the caller to judge.
  static std::optional<Padding> of(Operation *reader, const Nest &nest,
                                   const Access &read);

  /// Pads only what `read` takes in those iterations, whose lengths are static,
  /// and counts from their first. Its indices have no negative term.
  Value createPart(ScalarBuilder &b, const Nest &nest, const Access &read,
                   ArrayRef<LoopRange> ranges) const;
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
/// twins.
bool mayBeOneArray(Value lhs, Value rhs);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_FUSION_PADDING_H
