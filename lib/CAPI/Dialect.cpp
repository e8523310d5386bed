#include "tile-c/Dialect.h"

#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Registration.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Transforms/Passes.h"

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Tile, tile, tile::TileDialect)

bool tileSupportsAPIVersion(unsigned major, unsigned minor) {
  return major == TILE_C_API_VERSION_MAJOR && minor <= TILE_C_API_VERSION_MINOR;
}

void tileRegisterDialects(MlirDialectRegistry registry) {
  tile::registerDialects(*unwrap(registry));
}

void tileRegisterPasses() { tile::registerPasses(); }

MlirPass tileCreateFuseEpiloguePass() {
  return wrap(tile::createFuseEpiloguePass().release());
}
