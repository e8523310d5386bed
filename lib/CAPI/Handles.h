// What the files of the C API share.

#ifndef TILE_LIB_CAPI_HANDLES_H
#define TILE_LIB_CAPI_HANDLES_H

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "tile-c/Compiler.h"
#include "tile/Compiler/Options.h"

DEFINE_C_API_PTR_METHODS(TileOptions, tile::CompileOptions)

namespace tile {

/// A C caller builds ops unchecked, and may have loaded only their dialects.
mlir::LogicalResult prepare(mlir::ModuleOp source);

} // namespace tile

#endif // TILE_LIB_CAPI_HANDLES_H
