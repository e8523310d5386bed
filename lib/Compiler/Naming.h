// The names that a module's kernels take in C.

#ifndef TILE_LIB_COMPILER_NAMING_H
#define TILE_LIB_COMPILER_NAMING_H

#include "tile/Compiler/Compiler.h"

namespace tile {

/// Fails if an object could not define a public function's symbol safely.
LogicalResult checkSymbols(ModuleOp module, const CompileOptions &options);

/// Fails if a header could not declare these kernels.
LogicalResult checkHeaderNames(ArrayRef<KernelInterface> kernels, Location loc);

} // namespace tile

#endif // TILE_LIB_COMPILER_NAMING_H
