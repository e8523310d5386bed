// What each tile op does to one element, in upstream arithmetic.

#ifndef TILE_LIB_CONVERSION_TILETOLINALG_BODIES_H
#define TILE_LIB_CONVERSION_TILETOLINALG_BODIES_H

#include "tile/Transforms/Scalars.h"

namespace tile {

/// `tile.cast`.
Value emitCast(ScalarBuilder &b, Value x, Type to);

/// `acc + lhs * rhs` in `acc`'s type, rounded once.
Value emitMultiplyAdd(ScalarBuilder &b, Value lhs, Value rhs, Value acc);

/// One element of an elementwise op, from one of each operand.
Value emitElementwise(ScalarBuilder &b, Operation *op, ValueRange operands);

/// The type that arithmetic on `element` is done in.
Type computeType(Type element);

} // namespace tile

#endif // TILE_LIB_CONVERSION_TILETOLINALG_BODIES_H
