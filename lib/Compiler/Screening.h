// Finding the files that MLIR's readers would not survive.

#ifndef TILE_LIB_COMPILER_SCREENING_H
#define TILE_LIB_COMPILER_SCREENING_H

#include "mlir/IR/MLIRContext.h"
#include "tile/Namespace.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <optional>

namespace tile {

struct Excess {
  size_t offset;
  /// Whether the text is too deep there, or else an alias too large.
  bool isDepth;
};

/// The offset at which MLIR text first nests deeper than kMaxSourceDepth.
std::optional<Excess> findExcessiveNesting(StringRef text);

/// Whether a child process can read the bytecode, or say why not, without
/// crashing or taking undue time or memory, and finds no excessive nesting or
/// negative extent.
bool isSafeToRead(llvm::MemoryBufferRef bytecode, MLIRContext &context);

/// The offset of the first line that a child process cannot get past in that
/// way. `separator`, unless it is empty, parts the text into modules.
std::optional<size_t> findFatalLine(StringRef text, StringRef separator,
                                    MLIRContext &context);

} // namespace tile

#endif // TILE_LIB_COMPILER_SCREENING_H
