// The values that cross the regions of a loop or a branch.

#ifndef TILE_TRANSFORMS_CHANNELS_H
#define TILE_TRANSFORMS_CHANNELS_H

#include "mlir/IR/Operation.h"
#include "tile/Namespace.h"

namespace tile {

/// One carried value: the operands that set it and the values that name it. One
/// buffer can stand for it, if regions load it first and store it last.
struct Channel {
  SmallVector<OpOperand *, 3> sources;
  SmallVector<Value, 3> sinks;
};

/// Those of an scf.for, scf.while or scf.if.
SmallVector<Channel> findChannels(Operation *op);

} // namespace tile

#endif // TILE_TRANSFORMS_CHANNELS_H
