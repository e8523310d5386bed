// The loops around a back end's strips. Each follows a plan and decides
// nothing.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_EMITTERS_H
#define TILE_LIB_CONVERSION_VECTORIZE_EMITTERS_H

#include "Plan.h"
#include "tile/Dialect/Tile/TileOps.h"

namespace tile::cpu {

inline void emitElementwise(ScalarBuilder &b, const Layout &layout,
                            const Schedule &schedule) {
  schedule.vectors.backEnd->emitElementwise(b, layout, schedule);
}

void emitRepeatedRows(ScalarBuilder &b, Operation *op, const Variant &variant,
                      const Repetition &rows);

/// A reduction in loop order, whose last loop is not empty unless statically.
void emitRegisterBlocks(ScalarBuilder &b, const Layout &layout,
                        const Schedule &schedule, const Carry *carry = nullptr);

/// Reserves what a blocked variant needs in a slot of scratch memory.
Value reserveScratch(ScalarBuilder &b, const Variant &variant, unsigned slot);

/// A reduction in loop order, in the variant's panels.
void emitPanels(ScalarBuilder &b, const Variant &variant, Value scratch);

/// Lane-order sums of one block, with a row in each vector lane.
void emitShortRows(ScalarBuilder &b, Operation *op, const Layout &layout,
                   const Schedule &schedule);

/// `layout` is that of the scan's `createNest`.
void emitScan(ScalarBuilder &b, ScanOp scan, const Layout &layout,
              const BackEnd &backEnd);

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_EMITTERS_H
