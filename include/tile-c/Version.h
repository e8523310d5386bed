/* The version of Tile's C API. */

#ifndef TILE_C_VERSION_H
#define TILE_C_VERSION_H

#include "mlir-c/Support.h"

/* The major version goes up when a function changes or goes, and the minor one
 * when a function or an enumerator is added. */
#define TILE_C_API_VERSION_MAJOR 1
#define TILE_C_API_VERSION_MINOR 4

#ifdef __cplusplus
extern "C" {
#endif

/** Whether the linked library serves a caller that was written for the given
 * version. Pass the two macros above. */
MLIR_CAPI_EXPORTED bool tileSupportsAPIVersion(unsigned major, unsigned minor);

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_VERSION_H */
