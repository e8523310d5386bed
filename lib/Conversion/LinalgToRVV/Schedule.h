// The decisions that the emitters follow.

#ifndef TILE_LIB_CONVERSION_LINALGTORVV_SCHEDULE_H
#define TILE_LIB_CONVERSION_LINALGTORVV_SCHEDULE_H

#include "Strip.h"
#include "tile/Conversion/Passes.h"

namespace tile::rvv {

struct Schedule {
  Vectors vectors;
  /// The widest element in any register, for reporting the LMUL.
  unsigned widestBits = 0;
  /// Iterations in one turn of the innermost loop.
  unsigned unroll = 1;
  /// Whether an elementwise loop loads the next strip before it stores one.
  bool loadsAhead = false;
  /// The loop whose iterations share a reduction's vector loads.
  std::optional<unsigned> rowLoop;
  /// The rows of a register block, then of those that take what is left.
  SmallVector<unsigned, 4> rows{1};
  /// Whether a last strip that fits half the lanes gets blocks of that width.
  bool narrowEdge = false;
};

/// On failure, sets `objection` to the reason why the nest has no vector form.
std::optional<Schedule>
chooseSchedule(const Layout &layout,
               const ConvertLinalgToRVVPassOptions &options,
               std::string &objection);

std::string describe(const Schedule &schedule, const Layout &layout);

void emitElementwise(ScalarBuilder &b, const Layout &layout,
                     const Schedule &schedule);
/// A reduction in loop order.
void emitRegisterBlocks(ScalarBuilder &b, const Layout &layout,
                        const Schedule &schedule);
void emitLaneReduction(ScalarBuilder &b, Operation *op, const Layout &layout,
                       const Schedule &schedule);

} // namespace tile::rvv

#endif // TILE_LIB_CONVERSION_LINALGTORVV_SCHEDULE_H
