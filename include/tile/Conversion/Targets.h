// The cores and chips that code is made for, and the symbols that it leaves.

#ifndef TILE_CONVERSION_TARGETS_H
#define TILE_CONVERSION_TARGETS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace tile {

/// With `record-extents`: two i64 that a failed check sets.
constexpr llvm::StringLiteral kFailedExtentsSymbol = "__tile_failed_extents";

/// What the runtime loads into the driver: compilation defines it.
constexpr llvm::StringLiteral kDeviceImageSymbol = "__tile_device_image";

/// The runtime's TileGpuModule for that image.
constexpr llvm::StringLiteral kDeviceModuleSymbol = "__tile_device_module";

/// Returns 0, 1 or 2 on a processor whose best is SSE2, AVX2 or AVX-512.
constexpr llvm::StringLiteral kX86LevelSymbol = "__tile_x86_level";

/// Ends the workers of an object's own thread pool, before it is unloaded.
constexpr llvm::StringLiteral kStopThreadsSymbol = "__tile_stop_threads";

/// With `profile`: a CPU kernel calls this before each of its units, with the
/// unit's description as a C string.
constexpr llvm::StringLiteral kEnterUnitSymbol = "__tile_enter_unit";

/// The message of the error code for any failure of the driver.
constexpr llvm::StringLiteral kDriverFailure =
    "the CUDA driver failed; tileGpuLastError says why";

struct Chip {
  llvm::StringLiteral name;
  /// The least PTX version that has it, as an LLVM feature.
  llvm::StringLiteral ptx;
  /// The most that one block may ask for on this very chip.
  int64_t sharedBytes;
  /// The number in its name.
  int capability = 0;
};

/// The shared memory that a block can count on. The PTX for any chip also runs
/// on sm_120, which has no more than this.
constexpr int64_t kPortableSharedBytes = int64_t{99} * 1024;

/// Null if `--chip` may not name it.
const Chip *findChip(llvm::StringRef name);
std::string listKnownChips();

/// Whether `--mtune` may name `core`.
bool isKnownCore(llvm::StringRef core);
/// The VLEN of a known core.
unsigned vlenOf(llvm::StringRef core);
std::string listKnownCores();

/// The `isa` of convert-linalg-to-simd that picks its code when called.
constexpr llvm::StringLiteral kAnyX86ISA = "x86-64";
/// The best single `isa` for a processor, given a test for LLVM's features.
llvm::StringRef
bestX86ISA(llvm::function_ref<bool(llvm::StringRef features)> hasFeatures);

} // namespace tile

#endif // TILE_CONVERSION_TARGETS_H
