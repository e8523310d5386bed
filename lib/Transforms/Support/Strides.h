// Run-time facts about where a view's elements lie.

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_STRIDES_H
#define TILE_LIB_TRANSFORMS_SUPPORT_STRIDES_H

#include "mlir/Interfaces/ViewLikeInterface.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// The least and the greatest of some positions.
struct Reach {
  Value low, high;
};

/// A view's offset, extents and strides, in elements.
struct Strides {
  static Strides of(ScalarBuilder &b, Value view);
  /// Those that a subview or a reinterpret_cast names.
  static Strides namedBy(ScalarBuilder &b, OffsetSizeAndStrideOpInterface op,
                         size_t firstDim, size_t numDims);

  Value isEmpty(ScalarBuilder &b) const;
  /// Of a view that is not empty.
  Reach reach(ScalarBuilder &b) const;
  /// Whether these dimensions step through memory as one would, by `step`.
  Value areContiguous(ScalarBuilder &b, ArrayRef<int64_t> dims,
                      Value step) const;
  /// Whether each stride steps past all that the smaller ones reach, so that no
  /// two elements coincide.
  Value areNested(ScalarBuilder &b) const;

  Value offset;
  Values extents, strides;
};

/// The address of the buffer that `view` is a view of.
Value baseAddress(ScalarBuilder &b, Value view);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_STRIDES_H
