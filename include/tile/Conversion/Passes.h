// Passes from one dialect to a lower one.

#ifndef TILE_CONVERSION_PASSES_H
#define TILE_CONVERSION_PASSES_H

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "tile/Conversion/Targets.h"
#include "tile/Dialect/RVV/RVVOps.h"
#include "tile/Dialect/Tile/TileOps.h"

namespace tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/Passes.h.inc"

/// Makes upstream's bufferization leave only upstream ops for tile.fused,
/// tile.load and tile.store. registerDialects includes this.
void registerExpansions(DialectRegistry &registry);

} // namespace tile

#endif // TILE_CONVERSION_PASSES_H
