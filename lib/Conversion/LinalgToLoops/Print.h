// tile.print as calls of printf.

#ifndef TILE_LIB_CONVERSION_LINALGTOLOOPS_PRINT_H
#define TILE_LIB_CONVERSION_LINALGTOLOOPS_PRINT_H

#include "tile/Dialect/Tile/TileOps.h"

namespace tile {

/// Replaces a print of a buffer. `symbols` is its module's table.
void lowerPrint(PrintOp print, SymbolTable &symbols);

} // namespace tile

#endif // TILE_LIB_CONVERSION_LINALGTOLOOPS_PRINT_H
