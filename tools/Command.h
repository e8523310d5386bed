// What tile-compile and tile-run share: their options, source and diagnostics.

#ifndef TILE_TOOLS_COMMAND_H
#define TILE_TOOLS_COMMAND_H

#include "mlir/IR/BuiltinOps.h"
#include "tile/Compiler/Options.h"
#include "tile/Namespace.h"
#include "llvm/Support/CommandLine.h"

namespace tile {

llvm::cl::OptionCategory &optionCategory();

/// Parses the command line and the source, and returns the exit status.
int runCommand(int argc, char **argv, StringRef overview,
               function_ref<LogicalResult(ModuleOp, CompileOptions)> command);

/// Reports `error`, if there is one, without a location.
LogicalResult report(MLIRContext *context, llvm::Error error);

/// Fails if writing `output` would replace the source or one of `inputs`.
LogicalResult checkNotAnInput(MLIRContext *context, StringRef output,
                              ArrayRef<std::string> inputs = {});

} // namespace tile

#endif // TILE_TOOLS_COMMAND_H
