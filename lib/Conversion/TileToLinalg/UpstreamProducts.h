// Upstream's matmuls under --tensor-cores.

#ifndef TILE_LIB_CONVERSION_TILETOLINALG_UPSTREAMPRODUCTS_H
#define TILE_LIB_CONVERSION_TILETOLINALG_UPSTREAMPRODUCTS_H

#include "mlir/IR/Operation.h"
#include "tile/Namespace.h"

namespace tile {

/// Gives `op` the arithmetic of `family`, if it adds products of rows and
/// columns of f16 or bf16 to an f32, along one loop.
void moveToTensorCores(Operation *op, StringRef family);

} // namespace tile

#endif // TILE_LIB_CONVERSION_TILETOLINALG_UPSTREAMPRODUCTS_H
