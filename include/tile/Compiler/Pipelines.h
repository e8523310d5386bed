// Tile's dialects, passes and pipelines, for a context and a pass manager.

#ifndef TILE_COMPILER_PIPELINES_H
#define TILE_COMPILER_PIPELINES_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"
#include "tile/Compiler/Options.h"
#include "tile/Namespace.h"
#include "llvm/Support/CommandLine.h"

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

/// From a source module to upstream's ops alone, with the same bits and the
/// same signatures. The options' target plays no part.
void buildUpstreamPipeline(OpPassManager &module,
                           const CompileOptions &options);

/// The passes of one phase. `buildPipeline` is these in order.
void buildPhase(OpPassManager &module, Phase phase,
                const CompileOptions &options);

/// As flags spell them.
StringRef nameOf(Phase phase);
StringRef nameOf(Target target);

/// Reads the value of a flag like `--threads[=N]`, which is zero if left out.
struct OptionalCountParser : llvm::cl::parser<unsigned> {
  using parser::parser;

  llvm::cl::ValueExpected getValueExpectedFlagDefault() const {
    return llvm::cl::ValueOptional;
  }
  bool parse(llvm::cl::Option &option, StringRef name, StringRef text,
             unsigned &count) {
    return parser::parse(option, name, text.empty() ? "0" : text, count);
  }
};

} // namespace tile

#endif // TILE_COMPILER_PIPELINES_H
