#include "tile/Conversion/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_LOWERVIEWSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Upstream's pattern crashes if a dimension expands into several dynamic ones.
static void lowerExpansion(memref::ExpandShapeOp expand) {
  ScalarBuilder b(expand);
  MemRefType type = expand.getResultType();
  auto source = b.make<memref::ExtractStridedMetadataOp>(expand.getSrc());
  auto [declaredStrides, declaredOffset] = type.getStridesAndOffset();
  auto declaredOr = [&](int64_t declared, Value actual) {
    return ShapedType::isStatic(declared)
               ? OpFoldResult(b.getIndexAttr(declared))
               : OpFoldResult(actual);
  };
  Values extents = llvm::map_to_vector(
      expand.getMixedOutputShape(), [&](OpFoldResult extent) {
        std::optional<int64_t> known = getConstantIntValue(extent);
        return known ? b.index(*known) : cast<Value>(extent);
      });
  SmallVector<OpFoldResult> sizes, strides;
  for (auto [declared, extent] : llvm::zip(type.getShape(), extents))
    sizes.push_back(declaredOr(declared, extent));
  for (int64_t declared : declaredStrides)
    strides.push_back(declaredOr(declared, b.index(1)));
  for (auto [group, innermost] :
       llvm::zip(expand.getReassociationIndices(), source.getStrides())) {
    Value stride = innermost;
    for (int64_t dim : llvm::reverse(group)) {
      strides[dim] = declaredOr(declaredStrides[dim], stride);
      stride = b.mul(stride, extents[dim]);
    }
  }
  expand->replaceAllUsesWith(b.make<memref::ReinterpretCastOp>(
      type, source.getBaseBuffer(),
      declaredOr(declaredOffset, source.getOffset()), sizes, strides));
  expand.erase();
}

namespace {

struct LowerViews : tile::impl::LowerViewsPassBase<LowerViews> {
  void runOnOperation() override {
    getOperation().walk(lowerExpansion);
    RewritePatternSet patterns(&getContext());
    memref::populateExpandStridedMetadataPatterns(patterns);
    // A view that is left would fail the conversion that follows.
    (void)applyPatternsGreedily(getOperation(), std::move(patterns));
  }
};

} // namespace
