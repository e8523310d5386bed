// A program as bytes: a line of JSON, and then its functions' objects.

#ifndef TILE_LIB_RUNNER_PROGRAM_STORED_H
#define TILE_LIB_RUNNER_PROGRAM_STORED_H

#include "tile/Compiler/Interface.h"
#include "tile/Compiler/Options.h"
#include "llvm/Support/Error.h"

namespace tile {

struct StoredProgram {
  struct Function {
    KernelInterface kernel;
    StringRef object;
  };

  std::string name, machine;
  /// Only what a call needs is kept: `target`, `march`, `chip` and `emulate`.
  CompileOptions options;
  bool prints = false;
  /// The kernel, and then its shape function if it has one.
  std::vector<Function> functions;

  void write(function_ref<void(StringRef)> take) const;
  /// The objects stay in `bytes`, and the types and locations go to `context`.
  static llvm::Expected<StoredProgram> read(StringRef bytes,
                                            MLIRContext &context);
};

} // namespace tile

#endif // TILE_LIB_RUNNER_PROGRAM_STORED_H
