// A grid that builds tensors, as one that stores to buffers.

#include "tile/Transforms/Grid.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Interface.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Views.h"

using namespace tile;

/// An iteration reads the slice that it will write from the buffer, so that it
/// can work there. All else comes from the initial tile, which none changes.
static void storeSlice(tensor::ParallelInsertSliceOp insert, Value buffer,
                       bool worksInPlace) {
  ScalarBuilder b(insert.getLoc(), insert->getParentOp());
  ArrayRef<int64_t> shape = insert.getSourceType().getShape();
  b.make<StoreOp>(insert.getSource(), createSliceView(b, insert, buffer, shape),
                  ValueRange());
  for (Operation *user : llvm::to_vector(insert.getDest().getUsers())) {
    auto slice = dyn_cast<tensor::ExtractSliceOp>(user);
    if (!worksInPlace || !slice || slice.getType() != insert.getSourceType() ||
        !slice.isSameAs(insert, isEqualConstantIntOrValue))
      continue;
    b.setInsertionPoint(slice);
    slice->replaceAllUsesWith(
        b.make<LoadOp>(createSliceView(b, slice, buffer, shape)));
    slice.erase();
  }
  insert.erase();
}

void tile::buildResultsInBuffers(scf::ForallOp grid, bool worksInPlace) {
  if (grid.getNumResults() == 0)
    return;
  ScalarBuilder b(grid), after(grid);
  after.setInsertionPointAfter(grid);
  for (auto [initial, shared, result] : llvm::zip(
           grid.getOutputs(), grid.getRegionIterArgs(), grid.getResults())) {
    Value buffer =
        b.make<memref::AllocOp>(bufferFor(initial.getType()),
                                createDynamicExtents(b, b.getLoc(), initial));
    b.make<StoreOp>(initial, buffer, ValueRange());
    for (auto insert :
         llvm::to_vector(grid.getTerminator()
                             .getBody()
                             ->getOps<tensor::ParallelInsertSliceOp>()))
      if (insert.getDest() == shared)
        storeSlice(insert, buffer, worksInPlace);
    shared.replaceAllUsesWith(initial);
    result.replaceAllUsesWith(after.make<LoadOp>(buffer));
  }
  auto plain = b.make<scf::ForallOp>(
      grid.getMixedLowerBound(), grid.getMixedUpperBound(), grid.getMixedStep(),
      ValueRange(), grid.getMapping());
  grid.getBody()->eraseArguments(grid.getRank(), grid.getNumResults());
  plain.getRegion().takeBody(grid.getRegion());
  grid.erase();
}
