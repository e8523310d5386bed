// Output files that appear whole or not at all.

#ifndef TILE_RUNNER_FILES_H
#define TILE_RUNNER_FILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace tile {

/// Writes all the files before it gives any of them its name. The path "-" is
/// standard output.
llvm::Error writeFiles(llvm::ArrayRef<std::string> paths,
                       llvm::ArrayRef<std::string> contents);

} // namespace tile

#endif // TILE_RUNNER_FILES_H
