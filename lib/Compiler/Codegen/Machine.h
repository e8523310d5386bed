// LLVM's side of a compilation: the target machine and its passes.

#ifndef TILE_LIB_COMPILER_CODEGEN_MACHINE_H
#define TILE_LIB_COMPILER_CODEGEN_MACHINE_H

#include "tile/Compiler/Options.h"
#include "llvm/Support/CodeGen.h"
#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace tile {

/// LLVM's features for an rvv `--march`, with all that it implies.
llvm::Expected<std::vector<std::string>> riscvFeatures(llvm::StringRef march);

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(const CompileOptions &options);

/// The `isa` of convert-linalg-to-simd; empty if the target has none.
llvm::StringRef simdISA(const CompileOptions &options);

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createDeviceMachine(llvm::StringRef chip);

/// Gives `module` the machine's triple and layout, and optimizes it.
void optimize(llvm::Module &module, llvm::TargetMachine &machine,
              const CompileOptions &options);

llvm::Expected<std::string> generateCode(llvm::Module &module,
                                         llvm::TargetMachine &machine,
                                         llvm::CodeGenFileType type);

} // namespace tile

#endif // TILE_LIB_COMPILER_CODEGEN_MACHINE_H
