// The readers' errors about other programs' files, with a cause and a cure.

#ifndef TILE_LIB_COMPILER_SOURCE_EXPLANATIONS_H
#define TILE_LIB_COMPILER_SOURCE_EXPLANATIONS_H

#include "mlir/IR/Diagnostics.h"
#include "tile/Namespace.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace tile {

/// What to say in place of an error from reading `source`, if the cause is a
/// front end's dialect or a newer MLIR. Otherwise it is empty.
std::string explain(Diagnostic &error, llvm::MemoryBufferRef source);

/// What to say if `source` is bytecode from a newer MLIR, or an empty string.
std::string explainNewerBytecode(llvm::MemoryBufferRef source);

/// While it lives, errors from reading `source` come with their explanations.
class ExplainedErrors : ScopedDiagnosticHandler {
public:
  ExplainedErrors(MLIRContext &context, llvm::MemoryBufferRef source);
};

} // namespace tile

#endif // TILE_LIB_COMPILER_SOURCE_EXPLANATIONS_H
