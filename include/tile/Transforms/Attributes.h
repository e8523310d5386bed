// The attributes through which passes describe a function's C interface.

#ifndef TILE_TRANSFORMS_ATTRIBUTES_H
#define TILE_TRANSFORMS_ATTRIBUTES_H

#include "llvm/ADT/StringRef.h"

namespace tile {

/// On a function: its type in the source.
constexpr llvm::StringLiteral kSignatureAttr = "tile.signature";
/// On a function: its arguments' names in the source, empty where unknown.
constexpr llvm::StringLiteral kNamesAttr = "tile.names";
/// On a function: the positions of the memref arguments that it may write.
constexpr llvm::StringLiteral kWrittenAttr = "tile.written";
/// On a function: pairs of a result and an argument that may be one buffer.
constexpr llvm::StringLiteral kInPlaceAttr = "tile.in_place";
/// On a function: the message and location of each error code, from 1.
constexpr llvm::StringLiteral kErrorsAttr = "tile.errors";
/// On a function: it returns the dynamic result extents of the one it is named
/// after.
constexpr llvm::StringLiteral kShapesAttr = "tile.shapes";
/// On a function: its last parameter is a CUDA stream.
constexpr llvm::StringLiteral kStreamAttr = "tile.stream";
/// On a function: it holds loops of a kernel, and has no C interface.
constexpr llvm::StringLiteral kOutlinedAttr = "tile.outlined";
/// On an argument or result: its integers are unsigned in the C interface.
constexpr llvm::StringLiteral kUnsignedAttr = "tile.unsigned";
constexpr llvm::StringLiteral kShapesSuffix = "_shapes";

} // namespace tile

#endif // TILE_TRANSFORMS_ATTRIBUTES_H
