// The steps that give upstream's arithmetic one meaning on every target.

#ifndef TILE_LIB_TRANSFORMS_NUMERICS_RULES_H
#define TILE_LIB_TRANSFORMS_NUMERICS_RULES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "tile/Namespace.h"

namespace tile {

/// Drops the flags that would let a compiler round otherwise, or assume that
/// nothing overflows.
void dropLicences(Operation *op);

/// Makes one FMA of a sum or difference and a product that nothing else uses.
void contract(Operation *op);

/// Gives a scalar shift, division or cast to an integer one value for the
/// operands on which upstream leaves it undefined.
void definePoison(Operation *op);

/// Lets a scalar copysign or bitcast see the same bits in any computed NaN.
void hideNaNBits(Operation *op);

/// Gives the float sums of `op` the lane order, where they run along the last
/// dimensions and are no matmul, and lets narrow ones accumulate in f32.
void applyTileSums(linalg::GenericOp op);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_NUMERICS_RULES_H
