// Loops whose counter could pass the limit of its type.

#ifndef TILE_LIB_TRANSFORMS_CHECKS_COUNTLOOPS_H
#define TILE_LIB_TRANSFORMS_CHECKS_COUNTLOOPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Namespace.h"

namespace tile {

/// Makes such a loop run from zero by one. Its step must have been checked.
void countIterations(scf::ForOp loop);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_CHECKS_COUNTLOOPS_H
