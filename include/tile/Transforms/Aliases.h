// Which ops touch which buffers. Different roots never overlap: the C interface
// promises that of the arguments, once all calls are inlined.

#ifndef TILE_TRANSFORMS_ALIASES_H
#define TILE_TRANSFORMS_ALIASES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"
#include "tile/Namespace.h"

namespace tile {

/// The buffer that `view` is a view of, through any number of view ops.
Value rootOf(Value view);

/// Whether `root` is memory of its own, and not a name for one of several
/// buffers.
bool isOrigin(Value root);

/// Whether the two are known to be the same elements in the same order.
bool isSameView(Value lhs, Value rhs);

/// Whether two of the view's elements may be one in memory, as with a stride of
/// zero. The C interface promises otherwise of an argument's dynamic strides.
bool mayRepeatElements(Value view);

/// Of dimensions that a collapse merges, the one whose stride the result takes:
/// the last that is not a static 1.
int64_t steppingDim(MemRefType source, ArrayRef<int64_t> merged);

/// Whether the two views may be of one buffer.
bool mayShareRoot(Value lhs, Value rhs);

/// Whether `op` may run with `read` and `written` in the same memory: it takes
/// each element of the one only where it sets that element of the other. Their
/// elements must not repeat.
bool worksInPlace(Operation *op, Value read, Value written);

struct BufferUse {
  OpOperand *operand;
  bool writes;

  Operation *op() const { return operand->getOwner(); }
};

struct BufferUses {
  /// Every read or write that may reach the buffer.
  SmallVector<BufferUse> accesses;
  /// The branches, loops and selects through which it takes other names.
  SmallVector<Operation *> escapes;

  static BufferUses of(Value root);

  bool isWritten() const {
    return llvm::any_of(accesses, [](BufferUse use) { return use.writes; });
  }
};

/// The accesses by `op` and the ops in it to a buffer that does not escape.
SmallVector<BufferUse> accessesWithin(Operation *op, Value root);

} // namespace tile

#endif // TILE_TRANSFORMS_ALIASES_H
