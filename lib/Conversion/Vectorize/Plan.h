// The forms that a nest takes, and the extents for which each is run.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_PLAN_H
#define TILE_LIB_CONVERSION_VECTORIZE_PLAN_H

#include "BackEnd.h"
#include "Operands.h"
#include "Unroll.h"
#include "Weights.h"

namespace tile::cpu {

/// The copy of an operand in scratch memory.
struct Packing {
  /// The loop along which the copy is contiguous.
  unsigned unitLoop;
  /// Whether to copy, once the reduction is blocked. Unless that is always so,
  /// the operand is a plain read that is contiguous along the same loop.
  Value when;
  Schedule schedule;
};

/// How a reduction with rows and columns is cut to fit the cache.
struct Blocking {
  /// Whether to cut it at all.
  Value when;
  /// The steps of a panel, and the columns of the band of panels that rows
  /// cross together.
  Value depth, bandWidth;
  /// Whether a narrow first band lets the others start on a cache line; null
  /// for never. A load across two lines that miss the first cache takes twice
  /// as long.
  Value alignsBands;
  /// The rows whose accumulators wait in scratch memory for the next steps.
  int64_t groupRows = 0;
  /// The rows that cross a whole band before the next ones start.
  Value chunkRows;
  std::shared_ptr<SplitStep> split;
  /// If the outputs lie across the vectors: the epilogue as a pass of its own,
  /// which transposes a group's accumulators instead of scattering them.
  std::optional<Schedule> epilogue;
  /// One for each operand; null if it is read where it is.
  SmallVector<std::optional<Packing>, 2> packings;
};

/// For a matrix that is run through as one line: the reads that start again
/// with each of its rows.
struct Repetition {
  Value length;
  /// A read's position, and its stream along one row.
  SmallVector<std::pair<size_t, Stream>, 1> reads;
};

struct Variant {
  /// The extents that it is for, in words; empty if not worth reporting.
  StringRef purpose;
  /// Whether to run this one, if none before it ran.
  Value when;
  Layout layout;
  /// With blocking, this is for the product that remains of the step.
  Schedule schedule;
  /// The columns of a panel.
  int64_t panelWidth = 0;
  /// The step's reads that are constants in panels.
  SmallVector<size_t> panelled = {};
  std::optional<Blocking> blocking = std::nullopt;
  std::optional<Repetition> repetition = std::nullopt;
  /// Whether it is only for cores or sizes on which a call's cost is lost.
  bool isFallback = false;
  /// The owner of the layout's nest, if that is not the op's own.
  std::shared_ptr<Unrolled> unrolled = nullptr;
};

struct Plan {
  /// The last takes whatever the others leave.
  std::deque<Variant> variants;
  /// If there is none: why the nest has no vector form.
  std::string objection;
  /// Each form that was turned down, with the reason.
  SmallVector<std::string, 0> declined;
};

/// `weights` may be null.
Plan plan(ScalarBuilder &b, Layout layout, const BackEnd &backEnd,
          WeightPacker *weights);

std::string describe(const Variant &variant);

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_PLAN_H
