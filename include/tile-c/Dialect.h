/* The tile dialect and its passes, for C and for other languages' bindings. */

#ifndef TILE_C_DIALECT_H
#define TILE_C_DIALECT_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"
#include "tile-c/Version.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The dialect alone, which is enough to build and print its ops. */
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Tile, tile);

/** Adds Tile's dialects, and the upstream ones that its input and its passes
 * use. A context that runs those passes needs this. */
MLIR_CAPI_EXPORTED void tileRegisterDialects(MlirDialectRegistry registry);

/** Makes the passes and pipelines known to mlirParsePassPipeline. */
MLIR_CAPI_EXPORTED void tileRegisterPasses(void);

/** --tile-fuse-epilogue, which runs on func.func. The caller owns the pass. */
MLIR_CAPI_EXPORTED MlirPass tileCreateFuseEpiloguePass(void);

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_DIALECT_H */
