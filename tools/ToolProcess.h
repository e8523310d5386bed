// What every tool's process needs before it starts work.

#ifndef TILE_TOOLS_TOOLPROCESS_H
#define TILE_TOOLS_TOOLPROCESS_H

#include "llvm/Support/InitLLVM.h"

#include <optional>

namespace tile {

/// LLVM's signal handlers, but not for the signals that nohup or a shell has
/// set to be ignored: LLVM would remove the temporary files and carry on.
/// Merely linking this makes a lack of memory an ordinary error.
class ToolProcess {
public:
  ToolProcess(int &argc, char **&argv);

private:
  std::optional<llvm::InitLLVM> init;
};

} // namespace tile

#endif // TILE_TOOLS_TOOLPROCESS_H
