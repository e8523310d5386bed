// What every tool's process needs before it starts work.

#ifndef TILE_TOOLS_TOOLPROCESS_H
#define TILE_TOOLS_TOOLPROCESS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/InitLLVM.h"

#include <csignal>
#include <optional>

namespace tile {

/// LLVM's signal handlers, but not for the signals that nohup or a shell has
/// set to be ignored: LLVM would remove the temporary files and carry on.
class ToolProcess {
public:
  ToolProcess(int &argc, char **&argv) {
    // A write past the limit on file sizes then fails like any other.
    llvm::SmallVector<int> ignored{SIGXFSZ};
    for (int number : {SIGINT, SIGQUIT, SIGHUP}) {
      struct sigaction action{};
      if (sigaction(number, nullptr, &action) == 0 &&
          action.sa_handler == SIG_IGN)
        ignored.push_back(number);
    }
    init.emplace(argc, argv);
    for (int number : ignored)
      std::signal(number, SIG_IGN);
  }

private:
  std::optional<llvm::InitLLVM> init;
};

} // namespace tile

#endif // TILE_TOOLS_TOOLPROCESS_H
