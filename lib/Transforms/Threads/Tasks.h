// Weighing work, and moving it into functions that threads can share.

#ifndef TILE_LIB_TRANSFORMS_THREADS_TASKS_H
#define TILE_LIB_TRANSFORMS_THREADS_TASKS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// With more tasks than threads, one that runs late holds up the others less.
constexpr int64_t kTasksPerThread = 4;

/// Work is a rough count of the operations on elements. It only chooses among
/// ways to compute the same thing, so it may be wrong, or even overflow.
Value workOf(ScalarBuilder &b, const Nest &nest, ValueRange extents);

class TaskBuilder {
public:
  /// `grain` is the least work that is worth a task, or zero for the default.
  TaskBuilder(ModuleOp module, uint64_t grain);

  bool isKnownToBeSmall(Value work) const;

  /// One for small work, which is told apart without a call.
  Value countTasks(ScalarBuilder &b, Value work, int64_t tasksPerThread);

  /// Calls a new task function, which `body` fills, on the `units` of work that
  /// `op` is cut into. Values that `body` takes from the caller become its
  /// arguments.
  void launch(ScalarBuilder &b, Operation *op, Value units, Value tasks,
              function_ref<void(Value first, Value end)> body);

private:
  Value countThreads(ScalarBuilder &b);

  SymbolTable symbols;
  int64_t grain;
  unsigned numTasks = 0;
};

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_THREADS_TASKS_H
