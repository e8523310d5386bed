// The emitters, each of which follows a schedule.

#ifndef TILE_LIB_CONVERSION_LINALGTORVV_EMITTERS_H
#define TILE_LIB_CONVERSION_LINALGTORVV_EMITTERS_H

#include "Plan.h"

namespace tile::rvv {

void emitElementwise(ScalarBuilder &b, const Layout &layout,
                     const Schedule &schedule);

void emitRepeatedRows(ScalarBuilder &b, Operation *op, const Variant &variant,
                      const Repetition &rows);

/// For a part of a reduction's steps: where the accumulators wait between
/// parts.
struct Carry {
  Value isFirst, isLast;
  Stream accumulators;
};

/// A reduction in loop order, whose last loop is not empty unless statically.
void emitRegisterBlocks(ScalarBuilder &b, const Layout &layout,
                        const Schedule &schedule, const Carry *carry = nullptr);

/// Reserves what a blocked variant needs in a slot of scratch memory.
Value reserveScratch(ScalarBuilder &b, const Variant &variant, unsigned slot);

/// A reduction in loop order, in the variant's panels.
void emitPanels(ScalarBuilder &b, const Variant &variant, Value scratch);

void emitLaneReduction(ScalarBuilder &b, Operation *op, const Layout &layout,
                       const Schedule &schedule);

/// Lane-order sums of 1 to `kShortRow` terms, with a row in each vector lane.
void emitShortRows(ScalarBuilder &b, Operation *op, const Layout &layout,
                   const Schedule &schedule);

} // namespace tile::rvv

#endif // TILE_LIB_CONVERSION_LINALGTORVV_EMITTERS_H
