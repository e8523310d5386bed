// Host kernels, loaded into this process.

#ifndef TILE_RUNNER_JIT_H
#define TILE_RUNNER_JIT_H

#include "tile/Compiler/Compiler.h"
#include "llvm/Support/Error.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace tile {

class Jit {
public:
  /// Compiles for the host, whatever the options' target. Returns null after an
  /// error, which goes to the module's context.
  static std::unique_ptr<Jit> compile(ModuleOp source,
                                      CompileOptions options = {});
  /// Links a host object that defines `symbol`. It may call the GPU runtime.
  static llvm::Expected<std::unique_ptr<Jit>> load(StringRef object,
                                                   StringRef symbol);
  ~Jit();

  /// A kernel as a pointer of its C type, or null if there is no such symbol.
  template <typename Function>
  Function *lookup(StringRef symbol) const {
    return reinterpret_cast<Function *>(address(symbol));
  }

private:
  explicit Jit(std::unique_ptr<llvm::orc::LLJIT> engine);
  void *address(StringRef symbol) const;

  std::unique_ptr<llvm::orc::LLJIT> engine;
};

} // namespace tile

#endif // TILE_RUNNER_JIT_H
