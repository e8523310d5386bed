// linalg.pack and linalg.unpack, as simpler ops on tensors.

#ifndef TILE_LIB_TRANSFORMS_INPUT_PACKING_H
#define TILE_LIB_TRANSFORMS_INPUT_PACKING_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "tile/Namespace.h"

namespace tile {

LogicalResult decomposePacking(linalg::PackOp pack);
LogicalResult decomposePacking(linalg::UnPackOp unpack);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_INPUT_PACKING_H
