// Which values a derivative flows through.

#ifndef TILE_TRANSFORMS_AUTODIFF_ACTIVITY_H
#define TILE_TRANSFORMS_AUTODIFF_ACTIVITY_H

#include "mlir/IR/Operation.h"
#include "tile/Namespace.h"
#include "llvm/ADT/DenseSet.h"

namespace tile {

/// Whether `value` is a float, or an array of them.
bool holdsFloats(Value value);

/// Whether the operand is a buffer that its op may write.
bool isWrittenBuffer(OpOperand &operand);

/// A value is active if it depends on an input and an output depends on it. A
/// buffer counts as one value, with all its views and for all its life.
class Activity {
public:
  Activity(Block &body, ValueRange inputs, ValueRange outputs);

  bool isActive(Value value) const;

  /// Whether `op`, or one inside it, computes or stores an active value.
  bool isActive(Operation *op) const;

  /// Makes `copy` as active as `original`.
  void inherit(Value original, Value copy);

private:
  DenseSet<Value> active;
};

} // namespace tile

#endif // TILE_TRANSFORMS_AUTODIFF_ACTIVITY_H
