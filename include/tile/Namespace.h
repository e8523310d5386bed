// Tile's namespace is not inside MLIR's, where a function already has the name.

#ifndef TILE_NAMESPACE_H
#define TILE_NAMESPACE_H

#include "mlir/Support/LLVM.h"

namespace tile {
using namespace mlir;
} // namespace tile

#endif // TILE_NAMESPACE_H
