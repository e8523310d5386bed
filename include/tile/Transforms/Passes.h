// Passes that stay within the tile, linalg and buffer dialects.

#ifndef TILE_TRANSFORMS_PASSES_H
#define TILE_TRANSFORMS_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "tile/Dialect/Tile/TileOps.h"

namespace tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Transforms/Passes.h.inc"

/// What tile-expand-arith does, to the ops inside `root`.
void expandArith(Operation *root, const ExpandArithPassOptions &options);

} // namespace tile

#endif // TILE_TRANSFORMS_PASSES_H
