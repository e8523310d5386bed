// Rewrites kernels so that a CPU runs each as one thread of the emulator.

#ifndef TILE_LIB_COMPILER_CODEGEN_INSTRUMENTER_H
#define TILE_LIB_COMPILER_CODEGEN_INSTRUMENTER_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace tile {

/// Has each function report its accesses, and call the emulator in place of the
/// GPU's instructions.
llvm::Error instrumentKernels(llvm::Module &kernels);

} // namespace tile

#endif // TILE_LIB_COMPILER_CODEGEN_INSTRUMENTER_H
