// What a compilation may be asked for.

#ifndef TILE_COMPILER_OPTIONS_H
#define TILE_COMPILER_OPTIONS_H

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace mlir {
class PassManager;
} // namespace mlir

namespace tile {

/// `Host` is SIMD code for the compiler's own architecture, and `Neon` for
/// AArch64. `Reference` is plain loops for the host, which share no planning
/// with the others and so check them.
enum class Target : uint8_t { RVV, Host, NVVM, Neon, Reference };

/// Whose rules round the upstream ops. Either gives the same bits on every
/// target.
enum class Numerics : uint8_t { Upstream, Tile };

/// The parts of the pipeline, in order. docs/architecture.md says what holds
/// after each.
enum class Phase : uint8_t { Input, Linalg, Fusion, Buffers, Target, LLVM };

/// Zero leaves a choice to the compiler. No schedule changes a result's bits.
struct ScheduleOverride {
  unsigned lmul = 0;
  unsigned rows = 0;
  unsigned unroll = 0;
};

struct CompileOptions {
  Target target = Target::RVV;
  /// For rvv, an ISA string; empty is rv64gcv. For the other CPU targets, a CPU
  /// name or "native"; empty runs on any processor of the architecture.
  std::string march;
  /// The RISC-V core to schedule for. It never changes where an object runs.
  std::string mtune;
  /// The oldest GPU to run on.
  std::string chip = "sm_80";
  /// Gives an nvvm object its kernels for the emulator, in place of their PTX.
  bool emulate = false;
  bool fuse = true;
  /// Starts a matmul's accumulator from its bias, which changes the bits.
  bool seedBias = false;
  /// Lets a multiply and an add in upstream ops become one FMA, which changes
  /// the bits in the same way on every target.
  bool fpContract = false;
  /// Goes before the name of each C function.
  std::string symbolPrefix;
  ScheduleOverride schedule;
  /// Reports each op's schedule as a remark.
  bool printSchedule = false;
  /// Leaves a failed check's extents in a global, for a runner to report.
  bool recordExtents = false;
  /// For the CPU targets: if set, grids and large ops run on this many
  /// threads, or for zero on one for each processor. The bits stay the same.
  std::optional<unsigned> threads;
  /// The fewest element operations that are worth a task. Zero is the default.
  uint64_t threadGrain = 0;
  /// Tile's imply `fpContract`, and give sums the lane order and f32.
  Numerics numerics = Numerics::Upstream;
  /// Whether what depends only on constants is computed while compiling. The
  /// bits stay the same.
  bool foldConstants = true;
  /// Renames the only public function, or as "OLD=NEW" one of several, before
  /// `symbolPrefix` is added. A pipeline alone does not; see `nameKernels`.
  std::string name;
  /// The object will be loaded alone, as the JIT does, and not linked into a
  /// program. Its kernels may then have the names of the C library's functions.
  bool isLoadedAlone = false;
  /// If set, it is told of each stage as it starts, and gets an empty string
  /// when the work pauses. Passes may call it from several threads at once.
  std::function<void(const std::string &stage)> onProgress;
  /// If set, the module has been through this phase with these options already.
  std::optional<Phase> compileFrom;
  /// If set, it may add timing, printing and the like before the passes run.
  /// It returns false after reporting an error.
  std::function<bool(mlir::PassManager &)> instrument;
  /// Says in remarks why a fusion or a form of loop was turned down.
  bool explain = false;
  /// Has a CPU kernel announce each fused unit, for a runner to time.
  bool profile = false;
  /// "ampere" or "hopper" gives f16 and bf16 matmuls the arithmetic of those
  /// tensor cores, which changes the bits in the same way on every target.
  std::string tensorCores;
};

} // namespace tile

#endif // TILE_COMPILER_OPTIONS_H
