// With static tiles, upstream gives a pad, a reshape and a transpose. It has no
// decomposition for dynamic ones, so there each element finds its own source.

#include "Packing.h"

#include "../Checks/Guards.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

namespace {

/// Where one dimension of the plain array lies in the packed one.
struct Axis {
  int64_t outer;
  /// Null if the dimension is not tiled.
  std::optional<int64_t> inner;
  Value tile;
};

} // namespace

/// Also checks that the packed array holds just the tiles that it takes.
template <typename Op>
static FailureOr<SmallVector<Axis>> findAxes(ScalarBuilder &b, Op op,
                                             Value plain, Value packed) {
  if (!op.hasPureTensorSemantics())
    return op.emitOpError("is supported only on tensors");
  auto rank = static_cast<int64_t>(shapeOf(plain.getType()).size());
  SmallVector<Axis> axes(rank);
  ArrayRef<int64_t> order = op.getOuterDimsPerm();
  for (int64_t outer : llvm::seq(rank))
    axes[order.empty() ? outer : order[outer]] = {outer, std::nullopt,
                                                  b.index(1)};
  for (auto [position, dim, tile] :
       llvm::enumerate(op.getInnerDimsPos(), op.getMixedTiles())) {
    axes[dim].inner = rank + position;
    axes[dim].tile = getValueOrCreateConstantIndexOp(b, b.getLoc(), tile);
  }
  for (auto [dim, axis] : llvm::enumerate(axes)) {
    requireOf(b, op, b.less(b.index(0), axis.tile), "tile is not positive");
    Value extent = createExtent(b, b.getLoc(), plain, dim);
    Value count = countTrips(b, b.index(0), extent, axis.tile);
    if (failed(requireEqual(
            b, op, traceExtent(count), traceExtent(packed, axis.outer),
            "the needed and given tiles of dimension " + Twine(dim))) ||
        (axis.inner &&
         failed(requireEqual(b, op, traceExtent(axis.tile),
                             traceExtent(packed, *axis.inner),
                             "the tile sizes of dimension " + Twine(dim)))))
      return failure();
  }
  return axes;
}

static void replaceByElements(ScalarBuilder &b, Operation *op, Value dest,
                              function_ref<Value(ValueRange)> element) {
  op->replaceAllUsesWith(b.make<tensor::GenerateOp>(
      dest.getType(), createDynamicExtents(b, b.getLoc(), dest),
      [&](OpBuilder &, Location, ValueRange indices) {
        b.make<tensor::YieldOp>(element(indices));
      }));
  op->erase();
}

LogicalResult tile::decomposePacking(linalg::PackOp pack) {
  ScalarBuilder b(pack);
  Value plain = pack.getSource();
  FailureOr<SmallVector<Axis>> axes = findAxes(b, pack, plain, pack.getDest());
  if (failed(axes))
    return failure();
  IRRewriter rewriter(pack);
  if (pack.getInnerTiles().empty() &&
      succeeded(linalg::lowerPack(rewriter, pack,
                                  /*lowerPadLikeWithInsertSlice=*/false)))
    return success();
  Value padding = pack.getPaddingValue();
  if (!padding)
    padding = b.zero(pack.getSourceType().getElementType());
  replaceByElements(b, pack, pack.getDest(), [&](ValueRange at) {
    Values indices;
    Value isInside = b.integer(b.getI1Type(), 1);
    for (auto [dim, axis] : llvm::enumerate(*axes)) {
      indices.push_back(b.add(b.mul(at[axis.outer], axis.tile),
                              axis.inner ? at[*axis.inner] : b.index(0)));
      isInside = b.both(
          b.less(indices.back(), createExtent(b, b.getLoc(), plain, dim)),
          isInside);
    }
    return b.ifElse(
        isInside,
        [&] { return Values{b.make<tensor::ExtractOp>(plain, indices)}; },
        [&] { return Values{padding}; })[0];
  });
  return success();
}

LogicalResult tile::decomposePacking(linalg::UnPackOp unpack) {
  ScalarBuilder b(unpack);
  Value packed = unpack.getSource();
  FailureOr<SmallVector<Axis>> axes =
      findAxes(b, unpack, unpack.getDest(), packed);
  if (failed(axes))
    return failure();
  IRRewriter rewriter(unpack);
  if (unpack.getInnerTiles().empty() &&
      succeeded(linalg::lowerUnPack(rewriter, unpack,
                                    /*lowerUnpadLikeWithExtractSlice=*/false)))
    return success();
  replaceByElements(b, unpack, unpack.getDest(), [&](ValueRange at) -> Value {
    Values indices(shapeOf(packed.getType()).size());
    for (auto [index, axis] : llvm::zip(at, *axes)) {
      indices[axis.outer] = b.div(index, axis.tile);
      if (axis.inner)
        indices[*axis.inner] = b.rem(index, axis.tile);
    }
    return b.make<tensor::ExtractOp>(packed, indices);
  });
  return success();
}
