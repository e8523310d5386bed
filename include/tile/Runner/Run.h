// Compiling a kernel and running it on arrays. Errors go to the context.

#ifndef TILE_RUNNER_RUN_H
#define TILE_RUNNER_RUN_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Compiler/Options.h"
#include "tile/Runner/Array.h"

#include <vector>

namespace tile {

struct RunOptions {
  CompileOptions compile;
  /// For QEMU: a power of two from 128 to 1024.
  unsigned vlen = 256;
  bool collectStats = false;
  /// Whether `tile.print` is kept from standard output, on an emulated target.
  bool quiet = false;
  /// For rvv: the path of an object file whose function is called in place of
  /// the compiled one. It has the same name and C interface.
  std::string object = {};
  /// On the host or a GPU: whether to call the kernel again and again, and add
  /// its times to the stats.
  bool benchmark = false;
  /// The paths of libraries with the functions that the source only declares.
  /// Each target takes those for its own architecture.
  std::vector<std::string> sharedLibraries = {};
};

struct RunResult {
  /// The results, then each memref argument that the kernel may write.
  std::vector<Array> outputs;
  /// Where the kernel ran, in words.
  std::string place;
  /// Named counts, with `collectStats`.
  std::vector<std::pair<std::string, uint64_t>> stats;
  /// Why a count is missing, if one is.
  std::string statsNote;
  /// With `compile.profile`: each unit and its nanoseconds, the longest first.
  std::vector<std::pair<std::string, uint64_t>> profile = {};
};

/// The function called `name`, or the module's only public one if that is
/// empty.
FailureOr<func::FuncOp> findEntry(ModuleOp module, StringRef name);

/// The shortest VLEN that code for this `--march` may run at.
unsigned minimumVLEN(StringRef march);

/// Why this machine cannot run code with these options; empty if it can.
std::string whyNotRunnable(const CompileOptions &options);

/// Every buffer ends at an unmapped page, only those that the kernel may write
/// are writable, and results start as garbage.
FailureOr<RunResult> run(func::FuncOp entry, ArrayRef<Array> inputs,
                         const RunOptions &options);

/// Compiles once, and gives `take` the result of a `run` at each of `vlens`.
LogicalResult runAtEach(ArrayRef<unsigned> vlens, func::FuncOp entry,
                        ArrayRef<Array> inputs, const RunOptions &options,
                        function_ref<LogicalResult(RunResult)> take);

} // namespace tile

#endif // TILE_RUNNER_RUN_H
