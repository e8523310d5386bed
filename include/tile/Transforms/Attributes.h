// The attributes through which passes describe a function's C interface.

#ifndef TILE_TRANSFORMS_ATTRIBUTES_H
#define TILE_TRANSFORMS_ATTRIBUTES_H

#include "tile/Dialect/Tile/Marks.h"

namespace tile {

/// Ends the name of a function that has `kShapesAttr`.
constexpr llvm::StringLiteral kShapesSuffix = "_shapes";

} // namespace tile

#endif // TILE_TRANSFORMS_ATTRIBUTES_H
