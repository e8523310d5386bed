// The heap slots behind tile.scratch.

#ifndef TILE_LIB_CONVERSION_KERNELTOLLVM_SCRATCHRUNTIME_H
#define TILE_LIB_CONVERSION_KERNELTOLLVM_SCRATCHRUNTIME_H

#include "mlir/IR/BuiltinOps.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// A table in a function's frame: a block and its size for each slot. It stays
/// in memory, so that the error paths need no list of what is allocated.
class ScratchSlots {
public:
  /// With a `stream`, the blocks are device memory.
  ScratchSlots(ScalarBuilder &b, ModuleOp module, unsigned count, Value stream);

  /// A block of `bytes` times all `factors`, or null if there is none to have.
  Value reserve(ScalarBuilder &b, unsigned slot, Value bytes,
                ValueRange factors);

  /// The builder must be at the end of its block, and may be left in another.
  void releaseAll(ScalarBuilder &b);

private:
  Value address(ScalarBuilder &b, unsigned slot);

  unsigned count;
  Value stream, table;
};

/// Adds the declarations in `source` to `module`, unless `symbol` is there
/// already.
void declareOnce(ModuleOp module, StringRef symbol, StringRef source);

/// The product of two i64 sizes, or all ones if it overflows.
Value multiplyWords(ScalarBuilder &b, Value lhs, Value rhs);

} // namespace tile

#endif // TILE_LIB_CONVERSION_KERNELTOLLVM_SCRATCHRUNTIME_H
