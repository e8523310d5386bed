// Every op of the tile dialect.

include "tile/Dialect/Tile/TileLoweringOps.td"
include "tile/Dialect/Tile/TileMemoryOps.td"
include "tile/Dialect/Tile/TileValueOps.td"
