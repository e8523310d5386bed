// Tile's dialects, passes and pipelines, for a context and a pass manager.

#ifndef TILE_COMPILER_PIPELINES_H
#define TILE_COMPILER_PIPELINES_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"
#include "tile/Compiler/Options.h"
#include "tile/Namespace.h"

namespace tile {

/// Adds Tile's dialects, and the upstream ones that its input and pipelines
/// use.
void registerDialects(DialectRegistry &registry);

/// Makes the passes and pipelines known by name, as tile-opt's flags.
void registerPasses();

/// From a source module to linalg.generic and tile.fused on buffers.
void buildBufferPipeline(OpPassManager &module, const CompileOptions &options);

/// From a source module to the LLVM dialect, for the options' target.
void buildPipeline(OpPassManager &module, const CompileOptions &options);

} // namespace tile

#endif // TILE_COMPILER_PIPELINES_H
