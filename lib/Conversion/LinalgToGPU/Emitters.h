// The ways to spread a nest over threads. Each adds to the `block` of a grid,
// or makes kernels of its own if that is null.

#ifndef TILE_LIB_CONVERSION_LINALGTOGPU_EMITTERS_H
#define TILE_LIB_CONVERSION_LINALGTOGPU_EMITTERS_H

#include "Kernel.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include "tile/Conversion/Targets.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Grid.h"

namespace tile::nvvm {

/// Whether `op` is work for threads, and not for the host or for all alike.
bool isSpread(Operation *op);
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
/// Each thread computes whole outputs: its own, if the nest touches a register
/// tile.
void emitPointwise(ScalarBuilder &b, const Layout &layout,
                   const GridBlock *block);

/// Launches one kernel, or three for a few long rows.
void emitScan(ScanOp scan, const GridBlock *block);

/// The most shared memory that `emitMatmul` takes in a grid.
constexpr int64_t kMostStagingBytes = 32 * 1024;

/// What else it needs there.
struct StagingNeeds {
  /// Whether no other form has the same bits.
  bool isRequired;
  /// Of its outputs, if the block holds them all at once.
  std::optional<Arrangement> arrangement;
};
std::optional<StagingNeeds> stagingNeedsOf(Operation *op);

/// Finishes the outputs from `first` along `loop`, up to `length` of them, with
/// wide accesses if it can. A reduction passes an accumulator for each. A run
/// that `isSkewed` may start before zero, and fills 16 bytes of every array.
void finishRun(const Point &first, unsigned loop, int64_t length,
               ValueRange accumulators, bool isSkewed = false);

/// Makes a grid of one block of each loop that does only scalar or tiny work,
/// and of each sequence of tiny ops.
void gatherSmallWork(func::FuncOp function);

/// Why one kernel cannot run `grid`, or an empty string.
StringRef objectionToKernel(scf::ForallOp grid);
/// `isCountedOnDevice` says that only the device knows the grid's bounds.
LogicalResult launchGrid(scf::ForallOp grid, bool isCountedOnDevice,
                         const Chip &chip, bool explain);

/// Orders the accesses in a grid's body to the memory that its threads share.
void insertBarriers(Block &body, const Registers &registerTiles);

/// The scalars outside kernels that come from device memory.
DenseSet<Value> findDeviceScalars(func::FuncOp function);
/// Leaves each such scalar a function of memory that does not change while it
/// is used.
void stabilizeDeviceScalars(func::FuncOp function);
/// Lets each kernel compute the ones that it uses.
void sinkDeviceScalars(func::FuncOp function);

void expandRemainder(arith::RemFOp op);

/// Makes a failed check in a kernel fail the call.
void reportFailures(func::FuncOp function);

} // namespace tile::nvvm

#endif // TILE_LIB_CONVERSION_LINALGTOGPU_EMITTERS_H
