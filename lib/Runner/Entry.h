// Compiling one function of a module, for a runner to call.

#ifndef TILE_LIB_RUNNER_ENTRY_H
#define TILE_LIB_RUNNER_ENTRY_H

#include "tile/Compiler/Compiler.h"
#include "tile/Runner/Run.h"

namespace tile {

/// Whether its kernels run in a process of their own architecture.
bool isForeign(Target target);

bool prints(func::FuncOp entry);

/// Fills in what the options leave to the machine at hand: its processor, and
/// the emulator if it has no GPU.
void settleForThisMachine(RunOptions &options);

llvm::Error checkRunOptions(const RunOptions &options);

/// Compiles `entry` and its shape function, and no other public function.
std::unique_ptr<Compilation> compileEntry(func::FuncOp entry,
                                          const RunOptions &run);

/// An object with `kernel` alone, behind the packed entry.
FailureOr<std::string> emitPacked(const Compilation &compilation,
                                  const KernelInterface &kernel,
                                  const RunOptions &options);

} // namespace tile

#endif // TILE_LIB_RUNNER_ENTRY_H
