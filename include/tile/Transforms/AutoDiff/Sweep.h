// One pass over a function that gives each active value a derivative: its
// tangent going forward, or its adjoint going back.

#ifndef TILE_TRANSFORMS_AUTODIFF_SWEEP_H
#define TILE_TRANSFORMS_AUTODIFF_SWEEP_H

#include "tile/Transforms/AutoDiff/Activity.h"
#include "tile/Transforms/AutoDiff/TileBuilder.h"

namespace tile {

class Sweep {
public:
  Sweep(Location loc, Activity activity, bool allowsAtomics = false)
      : b(loc, loc.getContext()), activity(std::move(activity)),
        atomics(allowsAtomics) {}

  /// Inserts where the current op's rule belongs.
  TileBuilder &builder() { return b; }
  bool isActive(Value value) const { return activity.isActive(value); }
  bool isActive(Operation *op) const { return activity.isActive(op); }
  /// Whether the user lets gradients be added in any order.
  bool allowsAtomics() const { return atomics; }

  /// The derivative so far, which has `value`'s type. Null stands for zero.
  Value get(Value value) const { return derivatives.lookup(value); }
  Value getOrZeros(Value value);
  Values getOrZeros(ValueRange values);
  void set(Value value, Value derivative) { derivatives[value] = derivative; }
  void set(ValueRange values, ValueRange derivatives);
  /// Fits `term` to `value` and adds it to the derivative, if `value` is active
  /// and `term` is not null.
  void add(Value value, Value term);

  /// For a value that is about to be erased.
  void forget(Value value) {
    derivatives.erase(value);
    activity.inherit(Value(), value);
  }

  /// The buffer that holds the derivative of an active buffer's contents.
  Value shadow(Value buffer);

  /// Builds the tangents of `block`, each after its op.
  LogicalResult forward(Block &block);

  /// Builds the adjoints of `ops`, from the last to the first.
  LogicalResult reverse(ArrayRef<Operation *> ops);

  /// Computes `body` again on `arguments`, without its stores, and then its
  /// adjoints, from `seeds` (null for zero) for the values that it yields.
  /// Afterwards `arguments` and the values that it captures have theirs.
  LogicalResult replayAndReverse(Block &body, ValueRange arguments,
                                 ArrayRef<Value> seeds);

  /// Replaces `op` by one whose first results are the same.
  void replace(Operation *op, Operation *longer);

private:
  TileBuilder b;
  Activity activity;
  bool atomics;
  DenseMap<Value, Value> derivatives;
};

} // namespace tile

#endif // TILE_TRANSFORMS_AUTODIFF_SWEEP_H
