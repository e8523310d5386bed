#include "tile/Conversion/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_LOWERVIEWSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Replaces a reshape by a view with these extents and strides, of which its
/// type may know some.
static void replaceByView(ScalarBuilder &b, Operation *reshape,
                          memref::ExtractStridedMetadataOp source,
                          ValueRange extents, ValueRange strides) {
  auto type = cast<MemRefType>(reshape->getResultTypes()[0]);
  auto declaredOr = [&](ArrayRef<int64_t> declared, ValueRange actual) {
    SmallVector<OpFoldResult> mixed;
    for (auto [number, value] : llvm::zip(declared, actual))
      mixed.push_back(ShapedType::isStatic(number)
                          ? OpFoldResult(b.getIndexAttr(number))
                          : OpFoldResult(value));
    return mixed;
  };
  auto [declaredStrides, declaredOffset] = type.getStridesAndOffset();
  reshape->replaceAllUsesWith(b.make<memref::ReinterpretCastOp>(
      type, source.getBaseBuffer(),
      declaredOr(declaredOffset, source.getOffset())[0],
      declaredOr(type.getShape(), extents),
      declaredOr(declaredStrides, strides)));
  reshape->erase();
}

/// Upstream's pattern crashes if a dimension expands into several dynamic ones.
static void lowerExpansion(memref::ExpandShapeOp expand) {
  ScalarBuilder b(expand);
  auto source = b.make<memref::ExtractStridedMetadataOp>(expand.getSrc());
  Values extents = llvm::map_to_vector(
      expand.getMixedOutputShape(), [&](OpFoldResult extent) {
        std::optional<int64_t> known = getConstantIntValue(extent);
        return known ? b.index(*known) : cast<Value>(extent);
      });
  Values strides(extents.size(), b.index(1));
  for (auto [group, innermost] :
       llvm::zip(expand.getReassociationIndices(), source.getStrides())) {
    Value stride = innermost;
    for (int64_t dim : llvm::reverse(group)) {
      strides[dim] = stride;
      stride = b.mul(stride, extents[dim]);
    }
  }
  replaceByView(b, expand, source, extents, strides);
}

/// This takes the stride that the collapse's run-time check has vouched for.
static void lowerCollapse(memref::CollapseShapeOp collapse) {
  ScalarBuilder b(collapse);
  auto source = b.make<memref::ExtractStridedMetadataOp>(collapse.getSrc());
  Values extents, strides;
  for (const ReassociationIndices &group : collapse.getReassociationIndices()) {
    extents.push_back(
        productOf(b, source.getSizes().slice(group.front(), group.size())));
    strides.push_back(
        source.getStrides()[steppingDim(collapse.getSrcType(), group)]);
  }
  replaceByView(b, collapse, source, extents, strides);
}

namespace {

struct LowerViews : tile::impl::LowerViewsPassBase<LowerViews> {
  void runOnOperation() override {
    getOperation().walk(lowerExpansion);
    getOperation().walk(lowerCollapse);
    RewritePatternSet patterns(&getContext());
    memref::populateExpandStridedMetadataPatterns(patterns);
    // A view that is left would fail the conversion that follows.
    (void)applyPatternsGreedily(getOperation(), std::move(patterns));
  }
};

} // namespace
