#include "Strides.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace tile;

static Values valuesOf(ScalarBuilder &b, ArrayRef<OpFoldResult> indices) {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), indices);
}

Strides Strides::of(ScalarBuilder &b, Value view) {
  auto layout = b.make<memref::ExtractStridedMetadataOp>(view);
  return {valuesOf(b, layout.getConstifiedMixedOffset())[0],
          valuesOf(b, layout.getConstifiedMixedSizes()),
          valuesOf(b, layout.getConstifiedMixedStrides())};
}

Strides Strides::namedBy(ScalarBuilder &b, OffsetSizeAndStrideOpInterface op,
                         size_t firstDim, size_t numDims) {
  auto part = [&](ArrayRef<OpFoldResult> all) {
    return valuesOf(b, all.slice(firstDim, numDims));
  };
  return {valuesOf(b, op.getMixedOffsets()[firstDim])[0],
          part(op.getMixedSizes()), part(op.getMixedStrides())};
}

Value Strides::isEmpty(ScalarBuilder &b) const {
  Value any = b.integer(b.getI1Type(), 0);
  for (Value extent : extents)
    any = b.either(b.equal(extent, b.index(0)), any);
  return any;
}

Reach Strides::reach(ScalarBuilder &b) const {
  Reach all{offset, offset};
  for (auto [extent, stride] : llvm::zip(extents, strides)) {
    Value span = b.mul(b.sub(extent, b.index(1)), stride);
    all = {b.add(all.low, b.min(span, b.index(0))),
           b.add(all.high, b.max(span, b.index(0)))};
  }
  return all;
}

Value Strides::areContiguous(ScalarBuilder &b, ArrayRef<int64_t> dims,
                             Value step) const {
  Value all = b.integer(b.getI1Type(), 1);
  for (int64_t dim : llvm::reverse(dims)) {
    all = b.both(b.either(b.equal(strides[dim], step),
                          b.equal(extents[dim], b.index(1))),
                 all);
    step = b.mul(step, extents[dim]);
  }
  return b.either(isEmpty(b), all);
}

Value Strides::areNested(ScalarBuilder &b) const {
  Values steps = llvm::map_to_vector(strides, [&](Value stride) {
    return b.max(stride, b.sub(b.index(0), stride));
  });
  Value all = b.integer(b.getI1Type(), 1);
  for (auto [dim, step] : llvm::enumerate(steps)) {
    Value below = b.index(0);
    for (auto [other, smaller] : llvm::enumerate(steps))
      if (other != dim)
        below = b.add(
            below, b.select(b.lessEqual(smaller, step),
                            b.mul(smaller, b.sub(extents[other], b.index(1))),
                            b.index(0)));
    all = b.both(
        b.either(b.less(below, step), b.lessEqual(extents[dim], b.index(1))),
        all);
  }
  return all;
}

Value tile::baseAddress(ScalarBuilder &b, Value view) {
  return b.make<memref::ExtractAlignedPointerAsIndexOp>(view);
}
