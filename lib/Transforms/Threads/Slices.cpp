#include "Slices.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Threads.h"

using namespace tile;

/// How far `access` moves, in elements, in one iteration of `loop`. Past the
/// last loop, this gives the offset of the first iteration.
static Value strideOf(ScalarBuilder &b, const Access &access,
                      memref::ExtractStridedMetadataOp layout, unsigned loop) {
  Value sum = b.index(0);
  for (auto [expr, stride] :
       llvm::zip(access.map.getResults(), layout.getConstifiedMixedStrides())) {
    std::optional<int64_t> known = getConstantIntValue(stride);
    int64_t factor = (*linearCoefficients(expr, access.map.getNumDims()))[loop];
    sum = b.add(sum, b.mul(known ? b.index(*known) : cast<Value>(stride),
                           b.index(factor)));
  }
  return sum;
}

static Value sliceOf(ScalarBuilder &b, const Access &access, unsigned loop,
                     Value begin, Value length) {
  auto whole = cast<MemRefType>(access.array.getType());
  auto layout = b.make<memref::ExtractStridedMetadataOp>(access.array);
  SmallVector<OpFoldResult> sizes = layout.getConstifiedMixedSizes();
  bool isContiguous = whole.getLayout().isIdentity();
  for (auto [dim, expr] : llvm::enumerate(access.map.getResults())) {
    if (!expr.isFunctionOfDim(loop))
      continue;
    // A dimension that several loops move along gives none its extent.
    if (isa<AffineDimExpr>(expr))
      sizes[dim] = length;
    isContiguous &= llvm::all_of(whole.getShape().take_front(dim),
                                 [](int64_t size) { return size == 1; });
  }
  Value offset = b.add(layout.getOffset(),
                       b.mul(begin, strideOf(b, access, layout, loop)));
  auto slice = b.make<memref::ReinterpretCastOp>(
      layout.getBaseBuffer(), OpFoldResult(offset), sizes,
      layout.getConstifiedMixedStrides());
  if (!isContiguous)
    return slice;
  // Back ends merge loops only where the types show that they can.
  auto rebased = b.make<UnrealizedConversionCastOp>(
      MemRefType::get(slice.getType().getShape(), whole.getElementType()),
      slice.getResult());
  rebased->setAttr(kRebaseAttr, b.getUnitAttr());
  return rebased.getResult(0);
}

void tile::shiftIndices(Operation *op, unsigned loop, Value begin) {
  op->walk([&](linalg::IndexOp index) {
    if (index.getDim() != loop)
      return;
    ScalarBuilder b(index->getNextNode());
    auto shifted = b.make<arith::AddIOp>(index, begin);
    index.getResult().replaceAllUsesExcept(shifted, shifted);
  });
}

void tile::createSlice(ScalarBuilder &b, Nest nest, unsigned loop, Value begin,
                       Value length) {
  DenseMap<std::pair<Value, AffineMap>, Value> slices;
  for (Access &access :
       llvm::concat<Access>(nest.start.reads, nest.step.reads,
                            nest.finish.reads, nest.finish.writes)) {
    if (!access.isArray() || !access.map.isFunctionOfDim(loop))
      continue;
    Value &slice = slices[{access.array, access.map}];
    if (!slice)
      slice = sliceOf(b, access, loop, begin, length);
    access.array = slice;
  }
  shiftIndices(nest.create(b, b.getLoc()), loop, begin);
}

Value tile::createRun(ScalarBuilder &b, const Access &access,
                      ValueRange indices, Value length) {
  auto layout = b.make<memref::ExtractStridedMetadataOp>(access.array);
  Value offset =
      b.add(layout.getOffset(), strideOf(b, access, layout, indices.size()));
  Value stride;
  for (auto [loop, index] : llvm::enumerate(indices)) {
    stride = strideOf(b, access, layout, loop);
    offset = b.add(offset, b.mul(index, stride));
  }
  return b.make<memref::ReinterpretCastOp>(
      layout.getBaseBuffer(), OpFoldResult(offset),
      ArrayRef{OpFoldResult(length)}, ArrayRef{getAsOpFoldResult(stride)});
}
