// The kernels, built into the host's module for the runtime to load.

#ifndef TILE_LIB_COMPILER_CODEGEN_DEVICEIMAGE_H
#define TILE_LIB_COMPILER_CODEGEN_DEVICEIMAGE_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace tile {

llvm::Error addPtxImage(llvm::Module &host, llvm::Module &kernels,
                        llvm::TargetMachine &machine);

/// The same IR that would become PTX, with its NVVM intrinsics and its memory
/// accesses reported to the emulator, and a table of its kernels and their
/// limits.
llvm::Error addEmulatedImage(llvm::Module &host,
                             std::unique_ptr<llvm::Module> kernels);

} // namespace tile

#endif // TILE_LIB_COMPILER_CODEGEN_DEVICEIMAGE_H
