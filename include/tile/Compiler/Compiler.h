// From a module to an object. Errors go to the module's context.

#ifndef TILE_COMPILER_COMPILER_H
#define TILE_COMPILER_COMPILER_H

#include "tile/Compiler/Interface.h"
#include "tile/Compiler/Options.h"

#include <memory>

namespace llvm {
class LLVMContext;
class MemoryBufferRef;
class Module;
class SourceMgr;
class TargetMachine;
} // namespace llvm

namespace tile {

/// For nvvm, LLVM and Assembly are the kernels (the latter as PTX), and Object
/// is the host code with those built in.
enum class Output : uint8_t { LLVM, Assembly, Object, Header };

/// MLIR's readers crash on some invalid text and damaged bytecode. A program
/// that has only one thread can have a child process try the file first.
enum class ReaderTrial : uint8_t { None, InChildProcess };

/// Adds a file, or standard input for "-", to `sources` in the form that MLIR
/// reads, unless MLIR would not survive it. If there is a `separator`, the text
/// holds several modules.
LogicalResult readSource(StringRef path, llvm::SourceMgr &sources,
                         MLIRContext &context, ReaderTrial trial,
                         StringRef separator = "");

/// Reads and parses MLIR text or bytecode.
OwningOpRef<ModuleOp> loadSource(StringRef path, llvm::SourceMgr &sources,
                                 MLIRContext &context,
                                 ReaderTrial trial = ReaderTrial::None);

/// The same for a source in memory, whose identifier is its name in errors.
OwningOpRef<ModuleOp> parseSource(llvm::MemoryBufferRef source,
                                  MLIRContext &context, ReaderTrial trial);

/// Renames a function as `CompileOptions::name` says, unless `name` is empty,
/// and fails if a public function is left with a name that C cannot take.
LogicalResult nameKernels(ModuleOp module, StringRef name);

/// A copy of `source` as it stands after `last`, or null after an error. With
/// `CompileOptions::compileFrom`, compiling that goes on where this stopped.
OwningOpRef<ModuleOp> compileTo(ModuleOp source, Phase last,
                                const CompileOptions &options);

/// A module's kernels, lowered for one target.
class Compilation {
public:
  /// Leaves `source` as it is. Returns null after an error.
  static std::unique_ptr<Compilation> create(ModuleOp source,
                                             const CompileOptions &options);
  ~Compilation();

  ArrayRef<KernelInterface> kernels() const { return interfaces; }
  /// Null if there is no such C function.
  const KernelInterface *kernel(StringRef symbol) const;

  /// `adjust` may first change a copy of the optimized LLVM IR of the C
  /// functions.
  FailureOr<std::string>
  emit(Output output, function_ref<void(llvm::Module &)> adjust = {}) const;

private:
  explicit Compilation(Location loc);
  void announce(const std::string &stage) const;

  Location loc;
  std::vector<KernelInterface> interfaces;
  std::unique_ptr<llvm::LLVMContext> llvmContext;
  std::unique_ptr<llvm::Module> module;
  std::unique_ptr<llvm::TargetMachine> machine;
  /// Null, except for nvvm.
  std::unique_ptr<llvm::Module> deviceModule;
  std::unique_ptr<llvm::TargetMachine> deviceMachine;
  bool emulate = false;
  decltype(CompileOptions::onProgress) onProgress;
};

} // namespace tile

#endif // TILE_COMPILER_COMPILER_H
