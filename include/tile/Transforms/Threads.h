// How work for several threads is held in the IR.

#ifndef TILE_TRANSFORMS_THREADS_H
#define TILE_TRANSFORMS_THREADS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Namespace.h"

namespace tile {

/// On a module, and then on its C functions: the threads to use by default.
/// Zero is one for each processor.
constexpr llvm::StringLiteral kThreadsAttr = "tile.threads";
/// On a private function: it does a range of independent units of work, so a
/// call of it may become calls for parts of the range, on several threads.
constexpr llvm::StringLiteral kTaskAttr = "tile.task";
/// On an unrealized cast: it gives a contiguous view the identity layout, which
/// starts at the view's first element.
constexpr llvm::StringLiteral kRebaseAttr = "tile.rebase";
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
