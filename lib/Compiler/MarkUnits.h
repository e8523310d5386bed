// What `tile-run --profile` adds to a kernel.

#ifndef TILE_LIB_COMPILER_MARKUNITS_H
#define TILE_LIB_COMPILER_MARKUNITS_H

#include "mlir/Pass/Pass.h"

namespace tile {

/// Calls `kEnterUnitSymbol` before each nest, copy and grid on buffers.
std::unique_ptr<mlir::Pass> createMarkUnitsPass();

} // namespace tile

#endif // TILE_LIB_COMPILER_MARKUNITS_H
