// The shared libraries that a kernel's external calls go to.

#ifndef TILE_LIB_RUNNER_SYSTEM_LIBRARIES_H
#define TILE_LIB_RUNNER_SYSTEM_LIBRARIES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <vector>

namespace tile {

/// The absolute paths of those among `paths` that are for `architecture`.
llvm::Expected<std::vector<std::string>>
librariesFor(llvm::Triple::ArchType architecture,
             llvm::ArrayRef<std::string> paths);

/// Loads those for this process, for as long as it lives.
llvm::Error loadLibraries(llvm::ArrayRef<std::string> paths);

} // namespace tile

#endif // TILE_LIB_RUNNER_SYSTEM_LIBRARIES_H
