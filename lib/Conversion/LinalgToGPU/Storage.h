// Where the temporaries of one iteration of a grid live.

#ifndef TILE_LIB_CONVERSION_LINALGTOGPU_STORAGE_H
#define TILE_LIB_CONVERSION_LINALGTOGPU_STORAGE_H

#include "Kernel.h"
#include "tile/Conversion/Targets.h"

namespace tile::nvvm {

struct Storage {
  /// With no arrays yet.
  Registers registerTiles;
  /// With each one's offset in bytes.
  SmallVector<std::pair<Operation *, int64_t>> shared;
  int64_t sharedBytes = 0;
  /// Those with a part of global memory for each block.
  SmallVector<Operation *> workspace;
};

FailureOr<Storage> planStorage(scf::ForallOp grid, const Chip &chip);

SmallVector<Operation *> allocationsIn(scf::ForallOp grid);

inline MemRefType typeOf(Operation *allocation) {
  return cast<MemRefType>(allocation->getResult(0).getType());
}

/// The elements of a register tile that a thread has room for.
int64_t shareOf(MemRefType tile, const std::optional<Arrangement> &arrangement);

} // namespace tile::nvvm

#endif // TILE_LIB_CONVERSION_LINALGTOGPU_STORAGE_H
