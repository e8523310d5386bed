// The ways to spread a nest over threads. Each adds to the `block` of a grid,
// or makes kernels of its own if that is null.

#ifndef TILE_LIB_CONVERSION_LINALGTOGPU_EMITTERS_H
#define TILE_LIB_CONVERSION_LINALGTOGPU_EMITTERS_H

#include "Kernel.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include "tile/Conversion/Targets.h"

namespace tile::nvvm {

/// Replaces `op` by the first of the forms below that suits it.
void spread(Operation *op, const GridBlock *block, bool explain);

/// For a nest that bufferizing tile.atomic_add made.
void emitAtomicAdds(ScalarBuilder &b, const Layout &layout,
                    const GridBlock *block);
/// In a grid each warp reduces whole rows. Otherwise each takes one block of
/// terms, and a second kernel combines those of a long row.
void emitLaneOrder(ScalarBuilder &b, const Layout &layout,
                   const GridBlock *block);
/// Returns why not, having made nothing, or else an empty string.
StringRef emitMatmul(ScalarBuilder &b, const Layout &layout,
                     const GridBlock *block);
/// Each thread computes whole outputs. Thread t of n takes the row-major
/// positions t, t + n, ... if the nest touches a register tile.
void emitPointwise(ScalarBuilder &b, const Layout &layout,
                   const GridBlock *block);

/// Finishes the outputs from `first` along `loop`, up to `length` of them, with
/// wide accesses if it can. A reduction passes an accumulator for each.
void finishRun(const Point &first, unsigned loop, int64_t length,
               ValueRange accumulators);

/// The most that an extent can be, if the IR shows that.
std::optional<int64_t> upperBoundOf(Value extent);

/// Makes a grid of one block of each loop that does only scalar or tiny work.
void gatherSmallLoops(func::FuncOp function);

/// Why one kernel cannot run `grid`, or an empty string.
StringRef objectionToKernel(scf::ForallOp grid);
/// `isCountedOnDevice` says that only the device knows the grid's bounds.
LogicalResult launchGrid(scf::ForallOp grid, bool isCountedOnDevice,
                         const Chip &chip, bool explain);

/// Orders the accesses in a grid's body to the memory that its threads share.
void insertBarriers(Block &body, const DenseSet<Value> &registerTiles);

/// The scalars outside kernels that come from device memory.
DenseSet<Value> findDeviceScalars(func::FuncOp function);
/// Leaves each such scalar a function of memory that does not change while it
/// is used.
void stabilizeDeviceScalars(func::FuncOp function);
/// Lets each kernel compute the ones that it uses.
void sinkDeviceScalars(func::FuncOp function);

void expandRemainder(arith::RemFOp op);

/// Makes a failed check in `launch` fail the call.
void reportFailures(gpu::LaunchOp launch);

} // namespace tile::nvvm

#endif // TILE_LIB_CONVERSION_LINALGTOGPU_EMITTERS_H
