// Modelled cycles: llvm-mca replays the instructions that QEMU executed.

#ifndef TILE_LIB_RUNNER_QEMU_CYCLES_H
#define TILE_LIB_RUNNER_QEMU_CYCLES_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace tile {

/// `trace` is the executed addresses of the program at `path`, 8 bytes each.
llvm::Expected<uint64_t> modelCycles(const std::string &path,
                                     llvm::StringRef trace,
                                     llvm::StringRef core);

} // namespace tile

#endif // TILE_LIB_RUNNER_QEMU_CYCLES_H
