// Where the extents of tiles and buffers come from, and checks on them.

#ifndef TILE_TRANSFORMS_EXTENTS_H
#define TILE_TRANSFORMS_EXTENTS_H

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/ShapedOpInterfaces.h"
#include "tile/Namespace.h"

namespace tile {

struct Nest;

/// An extent, named without building IR: a constant (`first` is null), an index
/// value, or dimension `second` of an array that nothing more is known about.
using Extent = std::pair<Value, int64_t>;

Extent traceExtent(Value array, int64_t dim);
Extent traceExtent(OpFoldResult index);

Value materialize(OpBuilder &builder, Location loc, Extent extent);

inline Value createExtent(OpBuilder &builder, Location loc, Value array,
                          int64_t dim) {
  return materialize(builder, loc, traceExtent(array, dim));
}

/// The iterations of one of a nest's loops, and of each.
Value createExtent(ImplicitLocOpBuilder &builder, const Nest &nest,
                   unsigned loop);
SmallVector<Value> createExtents(ImplicitLocOpBuilder &builder,
                                 const Nest &nest);

/// `array`'s extent in each dimension that is dynamic in its type.
SmallVector<Value> createDynamicExtents(OpBuilder &builder, Location loc,
                                        Value array);

/// Every extent; the static ones are attributes, and only they.
SmallVector<OpFoldResult> mixedExtentsOf(OpBuilder &builder, Location loc,
                                         Value array);

/// Fails the call unless the two extents are equal; `what` names them in the
/// message. If both are constants that differ, reports an error on `op`.
LogicalResult requireEqual(OpBuilder &builder, Operation *op, Extent lhs,
                           Extent rhs, const Twine &what);

/// Folds, resolves `dim` ops to their sources and removes dead and repeated
/// ops. Unlike canonicalization it never changes a type or a rounding.
void simplify(Operation *op);

/// Replaces a `dim` op by what its extent comes from, where that is known.
void resolveDim(ShapedDimOpInterface dim);

/// Moves the speculatable ops that compute `value` before `point`, and returns
/// whether `value` is then defined there. It moves nothing if it cannot be.
bool hoistBefore(Value value, Operation *point);

struct Skipping {
  /// If this holds, the op does not run.
  Value condition;
  /// Whether it runs otherwise, barring a failure.
  bool isExact;
};

/// What the branches and loops around `op` show of it before `point`, which is
/// an op of a block that holds `op`.
Skipping whenSkipped(Operation *op, Operation *point);

} // namespace tile

#endif // TILE_TRANSFORMS_EXTENTS_H
