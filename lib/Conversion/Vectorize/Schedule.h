// The decisions that the emitters follow.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_SCHEDULE_H
#define TILE_LIB_CONVERSION_VECTORIZE_SCHEDULE_H

#include "Strip.h"

namespace tile::cpu {

/// A longer body is bound by its arithmetic, and gains nothing by unrolling.
constexpr size_t kMaxUnrolledBody = 12;

/// Vectors that hold exactly all or half of the lane order's 64 lanes.
struct WholeLanes {
  /// In their type, and on the core that they are for.
  int64_t lanes, capacity;
};

struct Schedule {
  Vectors vectors;
  /// The widest element in any register, for reporting the group.
  unsigned widestBits = 0;
  /// Whether an elementwise body needs more registers than there are.
  bool spills = false;
  /// Iterations in one turn of the innermost loop.
  unsigned unroll = 1;
  /// Whether an elementwise loop loads the next strip, or row, before it stores
  /// one.
  bool loadsAhead = false;
  /// The loop whose iterations share a reduction's vector loads, or in the lane
  /// order its last levels and its epilogue. In an elementwise nest, the one
  /// that runs inside a strip.
  std::optional<unsigned> rowLoop;
  /// The rows of a register block, then of those that take what is left.
  SmallVector<unsigned, 8> rows{1};
  /// Whether `vectors` take only whole strips, and leave the rest to the edges.
  bool takesWholeStrips = false;
  /// Whether a block's outer loop of steps is unrolled too.
  bool unrollsWindow = false;
  /// Whether a block's rows take turns in one copy of a long epilogue.
  bool rollsEpilogue = false;
  /// Whether a block's steps, or an elementwise nest's rows, take the reads
  /// that lie across the lanes in transposed squares, or in segments. `unroll`
  /// is then their side.
  bool stepsInSquares = false;
  /// Narrower vectors, widest first, for a last strip that fits in them.
  SmallVector<int64_t, 3> edgeLanes;
  /// What `rows` is for those. Fewer heights make less code.
  SmallVector<unsigned, 8> edgeRows{1};
  /// For the lane order: the vectors for each known core.
  SmallVector<WholeLanes, 2> wholeLanes;
  /// Whether `vectors` are the first of those, and the sum has one block.
  bool staysInRegisters = false;
  /// For the lane order across rows: those of its 64 lanes that may have a
  /// term.
  int64_t lanesInUse = kLanes;
};

/// The loop that runs along the lanes, and the row loop.
struct Axes {
  unsigned vector;
  std::optional<unsigned> row;
};

/// Whether a stream is contiguous along `across`, and strided `along` the
/// lanes.
inline bool liesAcross(const Stream &stream, unsigned along, unsigned across) {
  return stream.spacing(along) == Spacing::Strided &&
         stream.spacing(across) == Spacing::Unit;
}

/// `canPack` tells whether a read of the step can be made contiguous along a
/// loop at no cost.
Axes chooseAxes(const Layout &layout, const VectorMachine &machine,
                function_ref<bool(const Stream &, unsigned)> canPack);

/// On failure, sets `objection` to the reason why the nest has no vector form.
std::optional<Schedule> chooseSchedule(const Layout &layout,
                                       const BackEnd &backEnd, const Axes &axes,
                                       std::string &objection);

/// Leaves a register block one width, which takes strips of any length.
void dropEdges(Schedule &schedule);

/// Makes a register block one square wide, with its steps in squares.
void stepInSquares(Schedule &schedule, const Layout &layout);

/// Has `fields` iterations of the row loop, or steps, share one segment load of
/// `read`. Returns false if the registers would not do.
bool takeSegments(Schedule &schedule, const Stream &read, unsigned fields);

/// Gives a schedule one register block for each count of rows up to `most`.
void coverEveryHeight(Schedule &schedule, unsigned most);

/// Fits an elementwise schedule to rows of a few strips of `lanes`.
void shortenStrips(Schedule &schedule, int64_t lanes);

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_SCHEDULE_H
