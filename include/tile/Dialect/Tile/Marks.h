// What remains of tile.shared and tile.atomic_add once they are bufferized.

#ifndef TILE_DIALECT_TILE_MARKS_H
#define TILE_DIALECT_TILE_MARKS_H

#include "llvm/ADT/StringRef.h"

namespace tile {

/// On a memref.alloc: the buffer is in a GPU block's shared memory.
constexpr llvm::StringLiteral kSharedAttr = "tile.shared";
/// On a linalg.generic that adds its input to its output: it does so
/// atomically.
constexpr llvm::StringLiteral kAtomicAttr = "tile.atomic";

} // namespace tile

#endif // TILE_DIALECT_TILE_MARKS_H
