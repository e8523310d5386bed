// How a layer above the dialect gives upstream's bufferization plain ops for
// those of Tile's that no other upstream pass would take.

#ifndef TILE_DIALECT_TILE_EXPANSION_H
#define TILE_DIALECT_TILE_EXPANSION_H

#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/PatternMatch.h"
#include "tile/Namespace.h"

namespace tile {

struct ExpansionInterface : DialectInterface::Base<ExpansionInterface> {
  explicit ExpansionInterface(Dialect *dialect) : Base(dialect) {}

  /// Replaces a tile.fused on buffers, or a tile.window, by upstream ops.
  virtual void expand(RewriterBase &rewriter, Operation *op) const = 0;
};

} // namespace tile

#endif // TILE_DIALECT_TILE_EXPANSION_H
