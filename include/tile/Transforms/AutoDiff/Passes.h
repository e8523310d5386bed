// Passes that add a function's derivative to its module.

#ifndef TILE_TRANSFORMS_AUTODIFF_PASSES_H
#define TILE_TRANSFORMS_AUTODIFF_PASSES_H

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "tile/Dialect/Tile/TileOps.h"

namespace tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Transforms/AutoDiff/Passes.h.inc"

/// Attaches DifferentiableOpInterface to the tile ops and to upstream's.
void registerDerivativeRules(DialectRegistry &registry);

} // namespace tile

#endif // TILE_TRANSFORMS_AUTODIFF_PASSES_H
