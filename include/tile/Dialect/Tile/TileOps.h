// The tile dialect and its ops.

#ifndef TILE_DIALECT_TILE_TILEOPS_H
#define TILE_DIALECT_TILE_TILEOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "tile/Dialect/Tile/Shapes.h"

#include "tile/Dialect/Tile/TileDialect.h.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/Tile/TileOps.h.inc"

namespace tile {

/// Lets one-shot bufferization handle the ops that outlive tile-to-linalg.
void registerBufferizationModels(DialectRegistry &registry);

} // namespace tile

#endif // TILE_DIALECT_TILE_TILEOPS_H
