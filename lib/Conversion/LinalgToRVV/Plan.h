// The forms that a nest takes, and the extents for which each is run.

#ifndef TILE_LIB_CONVERSION_LINALGTORVV_PLAN_H
#define TILE_LIB_CONVERSION_LINALGTORVV_PLAN_H

#include "Operands.h"
#include "Schedule.h"
#include "Unroll.h"
#include "Weights.h"

namespace tile::rvv {

/// A lane-order sum of more terms is quicker along its row.
constexpr int64_t kShortRow = 32;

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
  /// The steps of a panel.
  int64_t depth;
  /// The rows whose accumulators wait in scratch memory for the next steps.
  int64_t groupRows;
  /// The rows that cross a whole panel before the next ones start.
  int64_t chunkRows;
  std::shared_ptr<SplitStep> split;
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

/// The last variant takes whatever the others leave. `weights` may be null. If
/// there is no variant, `objection` says why the nest has no vector form.
std::deque<Variant> plan(ScalarBuilder &b, Layout layout,
                         const ConvertLinalgToRVVPassOptions &options,
                         WeightPacker *weights, std::string &objection);

std::string describe(const Variant &variant);

} // namespace tile::rvv

#endif // TILE_LIB_CONVERSION_LINALGTORVV_PLAN_H
