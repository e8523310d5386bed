// The attributes that the tile dialect puts on other dialects' ops. Each has a
// row in Marks.cpp, and the dialect's verifier checks it wherever it stands.

#ifndef TILE_DIALECT_TILE_MARKS_H
#define TILE_DIALECT_TILE_MARKS_H

#include "llvm/ADT/StringRef.h"

namespace tile {

/// On a memref.alloc: the buffer is in a GPU block's shared memory.
constexpr llvm::StringLiteral kSharedAttr = "tile.shared";
/// On a linalg.generic that adds its input to its output: it does so
/// atomically.
constexpr llvm::StringLiteral kAtomicAttr = "tile.atomic";
/// On a memref.alloca: nests take turns in it, and it holds nothing between
/// two.
constexpr llvm::StringLiteral kLanesAttr = "tile.lanes";
/// On a module, while --tile-bufferize runs: Tile's back ends will follow, so
/// its ops stay as they are.
constexpr llvm::StringLiteral kOwnBufferizationAttr = "tile.own_bufferization";
/// On a module: the flags with which a compilation that stopped early goes on.
constexpr llvm::StringLiteral kStoppedAttr = "tile.stopped_after";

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
/// On a function: its GPU kernels need tensor cores of this family.
constexpr llvm::StringLiteral kTensorCoresAttr = "tile.tensor_cores";
/// On a function: it holds loops of a kernel, and has no C interface.
constexpr llvm::StringLiteral kOutlinedAttr = "tile.outlined";
/// On an argument or result: its integers are unsigned in the C interface.
constexpr llvm::StringLiteral kUnsignedAttr = "tile.unsigned";

/// On a module, and then on its C functions: the threads to use by default.
/// Zero is one for each processor.
constexpr llvm::StringLiteral kThreadsAttr = "tile.threads";
/// On a private function: it does a range of independent units of work, so a
/// call of it may become calls for parts of the range, on several threads.
constexpr llvm::StringLiteral kTaskAttr = "tile.task";
/// On an unrealized cast: it gives a contiguous view the identity layout, which
/// starts at the view's first element.
constexpr llvm::StringLiteral kRebaseAttr = "tile.rebase";

} // namespace tile

#endif // TILE_DIALECT_TILE_MARKS_H
