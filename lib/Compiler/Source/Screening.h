// Finding the files that MLIR's readers would not survive.

#ifndef TILE_LIB_COMPILER_SOURCE_SCREENING_H
#define TILE_LIB_COMPILER_SOURCE_SCREENING_H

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

/// The same lines, but with only the first digits of each blob in the resource
/// section, since the rest are just data. Nothing, if there is no such section.
std::optional<std::string> shortenResources(StringRef text);

/// How a child process fared with a file.
enum class Verdict : uint8_t {
  /// It read the file, or said why not.
  Safe,
  /// It crashed, or took undue time or memory.
  Fatal,
  /// It stopped at an error that `explain` knows the cause of.
  Foreign
};

/// Excessive nesting and negative extents are fatal too.
Verdict tryBytecode(llvm::MemoryBufferRef bytecode, MLIRContext &context);

/// `text` is the start of a null-terminated string. `separator`, unless it is
/// empty, parts it into modules.
Verdict tryText(StringRef text, StringRef separator, MLIRContext &context);

/// The offset of the first line that a child process cannot get past, in text
/// that is fatal.
size_t findFatalLine(StringRef text, StringRef separator, MLIRContext &context);

} // namespace tile

#endif // TILE_LIB_COMPILER_SOURCE_SCREENING_H
