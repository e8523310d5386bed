// The one pass that needs a code generator, and so lives beside the pipelines.

#ifndef TILE_LIB_COMPILER_FOLDCONSTANTS_H
#define TILE_LIB_COMPILER_FOLDCONSTANTS_H

#include "mlir/Pass/Pass.h"
#include "tile/Namespace.h"

namespace tile {

/// Replaces what depends only on constants by its value.
std::unique_ptr<Pass> createFoldConstantsPass(llvm::StringRef tensorCores = "");

} // namespace tile

#endif // TILE_LIB_COMPILER_FOLDCONSTANTS_H
