// How work for several threads is held in the IR.

#ifndef TILE_TRANSFORMS_THREADS_H
#define TILE_TRANSFORMS_THREADS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Namespace.h"

namespace tile {

/// Returns the number of threads to divide work for.
constexpr llvm::StringLiteral kCountThreadsSymbol = "__tile_count_threads";

/// The indices that a task takes first: its range, and into how many parts the
/// call may cut that.
enum TaskArgument : uint8_t { TaskFirst, TaskEnd, TaskCount, NumTaskArguments };

inline bool isTask(func::FuncOp function) {
  ArrayRef<Type> inputs = function.getArgumentTypes();
  return function->hasAttr(kTaskAttr) && function.isPrivate() &&
         !function.isExternal() && function.getNumResults() == 0 &&
         inputs.size() >= NumTaskArguments &&
         llvm::all_of(inputs.take_front(NumTaskArguments),
                      llvm::IsaPred<IndexType>);
}

} // namespace tile

#endif // TILE_TRANSFORMS_THREADS_H
