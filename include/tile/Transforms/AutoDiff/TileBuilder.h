// A terse builder for the tile ops that derivatives are made of.

#ifndef TILE_TRANSFORMS_AUTODIFF_TILEBUILDER_H
#define TILE_TRANSFORMS_AUTODIFF_TILEBUILDER_H

#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// Operands are tiles or scalars, and broadcast.
class TileBuilder : public ScalarBuilder {
public:
  using ScalarBuilder::ScalarBuilder;

  Value plus(Value a, Value b) { return make<AddOp>(a, b); }
  Value minus(Value a, Value b) { return make<SubOp>(a, b); }
  Value times(Value a, Value b) { return make<MulOp>(a, b); }
  Value over(Value a, Value b) { return make<DivOp>(a, b); }
  Value negated(Value a) { return times(a, constant(a, -1)); }
  /// `a` where `mask` holds, and zero elsewhere.
  Value where(Value mask, Value a) {
    return make<SelectOp>(mask, a, constant(a, 0));
  }

  /// A scalar of `like`'s element type.
  Value constant(Value like, double value);
  /// Zeros in the shape of a scalar, a tile or a buffer.
  Value zerosLike(Value like);
  /// `a` with `like`'s element type.
  Value castLike(Value a, Value like);
  /// Static extents are attributes, and only they.
  SmallVector<OpFoldResult> extentsOf(Value array);
  /// `a` with a static one for its new dimension `axis`.
  Value insertAxis(Value a, int64_t axis);

  /// Gives `a` the type of `like`: sums it over the dimensions that `like`
  /// would stretch along, and stretches it along those that only `like` has.
  Value fit(Value a, Value like);

  /// As `forLoop` and `ifElse`, but the op is in place while its regions are
  /// built, so that a rule can look at what is around it.
  Values loop(Value from, Value to, Value step, ValueRange inits,
              function_ref<Values(Value, ValueRange)> body);
  Values branch(Value condition, TypeRange types,
                function_ref<Values(bool isThen)> body);

  /// Fails the call with `message` unless the arrays have the same extents.
  void requireSameShape(Value a, Value b, const Twine &message);

  /// Fails the call if a stride of zero names one element many times, since an
  /// adjoint would keep only one of the terms.
  void requireDistinctElements(OffsetSizeAndStrideOpInterface slice);
};

} // namespace tile

#endif // TILE_TRANSFORMS_AUTODIFF_TILEBUILDER_H
