// All that the planner knows of a processor. Tuning changes these numbers.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_MACHINE_H
#define TILE_LIB_CONVERSION_VECTORIZE_MACHINE_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace tile::cpu {

constexpr int64_t kCacheLine = 64;

/// How a reduction is cut to fit the caches. A panel is `depth` lines of the
/// columns' operand, each of `lineBytes` for a 32-bit accumulator.
struct Panels {
  int64_t depth, lineBytes;
  /// The panels that are packed together fill this much, and each register
  /// block of rows crosses them all. Zero takes one panel at a time.
  int64_t bandBytes = 0;
  /// Up to this many rows read a large operand where it is, a few whole lines
  /// at a time.
  int64_t streamedRows = 0;
};

/// A group is the registers that one value of a strip takes: RVV's LMUL.
struct VectorMachine {
  /// Starts a report of a schedule; empty if the target has only one machine.
  llvm::StringRef name;
  int64_t registers = 0;
  /// The bits of a register that vector types count, and how many times more
  /// the processor is expected to have.
  int64_t registerBits = 0, scale = 1;
  /// The largest group, and the best for a register block, for a loop that
  /// mostly loads and stores, and for a long body.
  int64_t maxGroup = 1, blockGroup = 1, streamGroup = 1, longBodyGroup = 1;
  /// The most rows of a register block.
  int64_t maxRows = 1;
  /// Up to this many terms, the lane order is quicker with a row in each lane.
  int64_t shortRow = 0;
  Panels panels{};

  /// Whether a strip of any length costs no more than a whole one. Otherwise
  /// whole strips have code of their own, and masked ones take the rest.
  bool hasVectorLength = false;
  /// Whether one instruction loads elements that lie apart. Otherwise they are
  /// worth transposing first.
  bool hasStridedAccess = false;
  /// Whether one instruction loads a few neighbours of each such element too,
  /// and whether that is quicker than a strided load for each.
  bool hasSegments = false, hasQuickSegments = false;
  /// Whether an f32 division takes longer than a few products in f64.
  bool dividesSlowly = false;
  /// Whether instructions run as they are written. A loop must then load ahead
  /// of its arithmetic, and no stage can afford to spill.
  bool isInOrder = false;
  /// Whether loads, arithmetic and stores overlap without being reordered.
  bool chains = false;
  /// Whether speed is worth any code beyond one form for each nest.
  bool specializes = true;
  /// Whether instructions convert these to and from f32.
  bool convertsF16 = false, convertsBF16 = false;

  /// Whether `scale` is that of the processor in use, and not a guess.
  bool isScaleKnown = true;
  /// The scales at which the lane order gets a form for exactly 64 lanes.
  llvm::SmallVector<int64_t, 2> exactScales;
  /// The user's choices. Zero leaves one to the planner.
  struct {
    unsigned group = 0, rows = 0, unroll = 0;
  } forced;

  int64_t registersOf(int64_t bits, int64_t lanes) const {
    return (bits * lanes + registerBits - 1) / registerBits;
  }
};

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_MACHINE_H
