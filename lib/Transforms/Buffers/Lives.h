// When each temporary of a function is in use.

#ifndef TILE_LIB_TRANSFORMS_BUFFERS_LIVES_H
#define TILE_LIB_TRANSFORMS_BUFFERS_LIVES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Namespace.h"

namespace tile {

/// Positions in a walk of the function; an op's span covers its regions.
struct Span {
  size_t begin, end;

  bool overlaps(Span other) const {
    return begin <= other.end && other.begin <= end;
  }
};

DenseMap<Operation *, Span> numberOps(func::FuncOp function);

Span lifeOf(Operation *allocation, const DenseMap<Operation *, Span> &spans);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_BUFFERS_LIVES_H
