// Depthwise convolutions and poolings, whose windows each lie in one plane.

#ifndef TILE_LIB_TRANSFORMS_FUSION_PLANES_H
#define TILE_LIB_TRANSFORMS_FUSION_PLANES_H

#include "../Support/Slices.h"

namespace tile {

/// How the windows move along one of a plane's two dimensions.
struct Sliding {
  int64_t outputs, stride, taps, dilation;
  /// The elements of padding before the image's, and of those.
  int64_t low, size;
};

/// A block of planes, and what a nest does with it.
struct PlaneBlock {
  const Nest &nest;
  ArrayRef<LoopRange> ranges;
  Sliding down, across;
  /// Without its padding, which is `border`, or null for none.
  Value image, border;
};

/// Returns whether it has replaced `op`.
bool runByPlanes(Operation *op, const Nest &nest, bool mayUseGrid,
                 bool scansForNaNs);

/// Whether a step takes the greater or the lesser of `image` and its one
/// accumulator.
bool isExtreme(const Nest &nest, const Access &image);

/// `rows` has an output's rows at the padded image's width, with the border in
/// place.
void poolSeparately(ScalarBuilder &b, const PlaneBlock &block, Value rows,
                    bool scansForNaNs);

/// A view of all the planes of `buffer`, with `count` rows that are `step`
/// apart from `first`, and `width` columns from `left`.
Value viewOfPlanes(ScalarBuilder &b, Value buffer, int64_t first, int64_t count,
                   int64_t step, int64_t left, int64_t width);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_FUSION_PLANES_H
