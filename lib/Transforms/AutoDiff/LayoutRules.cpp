// Rules for the ops that only move elements: an adjoint moves them back.

#include "Rules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

static void transposeAdjoint(TransposeOp op, Sweep &sweep) {
  sweep.add(op.getInput(), sweep.builder().make<TransposeOp>(sweep.get(op)));
}

static void expandAdjoint(tensor::ExpandShapeOp op, Sweep &sweep) {
  sweep.add(op.getSrc(), sweep.builder().make<tensor::CollapseShapeOp>(
                             sweep.get(op), op.getReassociationIndices()));
}

static void collapseAdjoint(tensor::CollapseShapeOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  sweep.add(op.getSrc(),
            b.make<tensor::ExpandShapeOp>(op.getSrcType(), sweep.get(op),
                                          op.getReassociationIndices(),
                                          b.extentsOf(op.getSrc())));
}

static void reshapeAdjoint(tensor::ReshapeOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value source = op.getSource();
  Values extents;
  for (int64_t dim : llvm::seq<int64_t>(shapeOf(source.getType()).size()))
    extents.push_back(createExtent(b, b.getLoc(), source, dim));
  Value shape = b.make<tensor::FromElementsOp>(
      RankedTensorType::get(static_cast<int64_t>(extents.size()),
                            b.getIndexType()),
      extents);
  sweep.add(source,
            b.make<tensor::ReshapeOp>(source.getType(), sweep.get(op), shape));
}

static void extractAdjoint(tensor::ExtractOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value sum = sweep.getOrZeros(op.getTensor());
  Value old = b.make<tensor::ExtractOp>(sum, op.getIndices());
  sweep.set(op.getTensor(), b.make<tensor::InsertOp>(b.plus(old, sweep.get(op)),
                                                     sum, op.getIndices()));
}

static void insertAdjoints(tensor::InsertOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value seed = sweep.get(op);
  sweep.add(op.getScalar(), b.make<tensor::ExtractOp>(seed, op.getIndices()));
  sweep.add(op.getDest(),
            b.make<tensor::InsertOp>(b.constant(op, 0), seed, op.getIndices()));
}

static Value extractSlice(TileBuilder &b, RankedTensorType type, Value whole,
                          OffsetSizeAndStrideOpInterface slice) {
  return b.make<tensor::ExtractSliceOp>(type, whole, slice.getMixedOffsets(),
                                        slice.getMixedSizes(),
                                        slice.getMixedStrides());
}

static Value insertSlice(TileBuilder &b, Value part, Value whole,
                         OffsetSizeAndStrideOpInterface slice) {
  return b.make<tensor::InsertSliceOp>(part, whole, slice.getMixedOffsets(),
                                       slice.getMixedSizes(),
                                       slice.getMixedStrides());
}

static void extractSliceAdjoint(tensor::ExtractSliceOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  b.requireDistinctElements(op);
  Value part = sweep.get(op), source = op.getSource();
  if (Value sum = sweep.get(source))
    part = b.plus(extractSlice(b, op.getType(), sum, op), part);
  sweep.set(source, insertSlice(b, part, sweep.getOrZeros(source), op));
}

static void insertSliceAdjoints(tensor::InsertSliceOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  b.requireDistinctElements(op);
  Value seed = sweep.get(op), source = op.getSource();
  sweep.add(source, extractSlice(b, op.getSourceType(), seed, op));
  sweep.add(op.getDest(), insertSlice(b, b.zerosLike(source), seed, op));
}

static void fromElementsAdjoints(tensor::FromElementsOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  ArrayRef<int64_t> shape = op.getType().getShape();
  for (auto [position, element] : llvm::enumerate(op.getElements())) {
    Values indices(shape.size());
    auto rest = static_cast<int64_t>(position);
    for (auto [index, extent] : llvm::reverse(llvm::zip(indices, shape))) {
      index = b.index(rest % extent);
      rest /= extent;
    }
    sweep.add(element, b.make<tensor::ExtractOp>(sweep.get(op), indices));
  }
}

static void concatAdjoints(tensor::ConcatOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  SmallVector<OpFoldResult> offsets(op.getRank(), b.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(op.getRank(), b.getIndexAttr(1));
  auto axis = static_cast<int64_t>(op.getDim());
  Value start = b.index(0);
  for (Value part : op.getInputs()) {
    offsets[axis] = start;
    sweep.add(part, b.make<tensor::ExtractSliceOp>(sweep.get(op), offsets,
                                                   b.extentsOf(part), strides));
    start = b.add(start, createExtent(b, b.getLoc(), part, axis));
  }
}

template <auto Adjoints, typename Op>
static void attach(MLIRContext &context) {
  attachRules<linearTangent, Adjoints, Op>(context);
}

void tile::attachLayoutRules(MLIRContext &context) {
  attach<transposeAdjoint, TransposeOp>(context);
  attach<expandAdjoint, tensor::ExpandShapeOp>(context);
  attach<collapseAdjoint, tensor::CollapseShapeOp>(context);
  attach<reshapeAdjoint, tensor::ReshapeOp>(context);
  attach<extractAdjoint, tensor::ExtractOp>(context);
  attach<insertAdjoints, tensor::InsertOp>(context);
  attach<extractSliceAdjoint, tensor::ExtractSliceOp>(context);
  attach<insertSliceAdjoints, tensor::InsertSliceOp>(context);
  attach<fromElementsAdjoints, tensor::FromElementsOp>(context);
  attach<concatAdjoints, tensor::ConcatOp>(context);
}
