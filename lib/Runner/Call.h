// One call of a kernel, in a form that any target can carry out.

#ifndef TILE_LIB_RUNNER_CALL_H
#define TILE_LIB_RUNNER_CALL_H

#include "tile/Compiler/Compiler.h"
#include "tile/Runner/Run.h"

#include <list>

namespace tile {

/// `int (const uint64_t *words)`: calls the kernel with a word a parameter.
constexpr llvm::StringLiteral kPackedEntry = "__tile_call";

struct Call {
  struct Buffer {
    /// The array's own bytes, unless it has to be spread out by its strides.
    MutableArrayRef<char> bytes;
    bool isWritable;
    /// The argument or result that it holds, as in Parameter.
    unsigned operand;
  };
  struct Word {
    /// The bits of a scalar, or an offset in bytes into `buffer`.
    uint64_t value;
    /// Negative for a scalar.
    int64_t buffer = -1;
  };

  /// `outputs` has the results, then a copy of each argument that the kernel
  /// may write. The call works on these arrays, so they must outlive it.
  Call(const KernelInterface &kernel, ArrayRef<Array> inputs,
       MutableArrayRef<Array> outputs);

  /// Whether `array` still does when it is spread out by the strides of `type`.
  static bool fitsInMemory(Type type, const Array &array);

  /// The parameters, with the buffers at `addresses`.
  std::vector<uint64_t> wordsAt(ArrayRef<char *> addresses) const;

  /// Brings what the kernel wrote to spread-out buffers into the outputs.
  void collect();

  const KernelInterface &kernel;
  std::vector<Buffer> buffers;
  std::vector<Word> words;

  /// What the call returned, and the extents of the check that failed.
  int64_t code = 0;
  std::array<int64_t, 2> extents{};

private:
  /// The arguments, then the results.
  std::vector<Array *> operands;
  std::list<std::string> spreadOut;
};

/// Adds the packed entry of `kernel`, and drops the module's other kernels and
/// their constants.
void keepOnlyPackedEntry(llvm::Module &module, const KernelInterface &kernel);

/// Calls `once` for about a second, and adds its times to the stats.
void timeCalls(function_ref<void()> once, RunResult &result);

llvm::Error callOnHost(StringRef object, Call &call, const RunOptions &options,
                       RunResult &result);
/// Why this processor cannot run code for a host `--march`; empty if it can.
std::string whyNotOnHost(StringRef march);
/// Whether a call on nvvm will go to the emulator, and not to a GPU.
bool usesEmulator(const RunOptions &options);
llvm::Error callOnGpu(StringRef object, Call &call, const RunOptions &options,
                      RunResult &result);
/// For rvv and neon.
llvm::Error callUnderQemu(StringRef object, Call &call,
                          const RunOptions &options, RunResult &result);
/// The program that is missing for that, in words; empty if none is.
std::string whyNotUnderQemu(Target target);

} // namespace tile

#endif // TILE_LIB_RUNNER_CALL_H
