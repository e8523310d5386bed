// Finding the files that MLIR's readers would not survive.

#ifndef TILE_LIB_COMPILER_SCREENING_H
#define TILE_LIB_COMPILER_SCREENING_H

#include "mlir/IR/MLIRContext.h"
#include "tile/Namespace.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <optional>

namespace tile {

/// The offset at which MLIR text first nests deeper than kMaxSourceDepth.
std::optional<size_t> findExcessiveNesting(StringRef text);

/// Whether a child process can read the bytecode, or refuse it, without
/// crashing or taking undue time or memory, and finds no excessive nesting.
bool isSafeToRead(llvm::MemoryBufferRef bytecode, MLIRContext &context);

} // namespace tile

#endif // TILE_LIB_COMPILER_SCREENING_H
