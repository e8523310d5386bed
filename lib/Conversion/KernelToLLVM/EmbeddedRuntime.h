// Copies the parts of lib/Runtime/Embedded into the modules that call them.

#ifndef TILE_LIB_CONVERSION_KERNELTOLLVM_EMBEDDEDRUNTIME_H
#define TILE_LIB_CONVERSION_KERNELTOLLVM_EMBEDDEDRUNTIME_H

#include "mlir/IR/BuiltinOps.h"
#include "tile/Namespace.h"

namespace tile {

/// Takes a task's function, its context, a range of units, the number of parts
/// to cut that into, and where a failed check's extents go, if anywhere.
/// Returns the code of the first part in the range that fails, or 0.
///
/// The function takes the context, a part's range, the number of parts and a
/// place for the extents, and returns a code.
constexpr llvm::StringLiteral kRunTasksSymbol = "__tile_run_tasks";

/// Defines that function, the one that counts threads, and tileSetThreads.
/// Fails if the module has taken a name that they need.
LogicalResult addThreadRuntime(ModuleOp module, int64_t defaultCount);

/// Defines the function that tells x86 processors apart, if it is declared.
LogicalResult addProcessorTest(ModuleOp module);

} // namespace tile

#endif // TILE_LIB_CONVERSION_KERNELTOLLVM_EMBEDDEDRUNTIME_H
