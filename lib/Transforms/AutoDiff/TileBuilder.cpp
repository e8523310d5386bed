#include "tile/Transforms/AutoDiff/TileBuilder.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

Value TileBuilder::constant(Value like, double value) {
  return real(getElementTypeOrSelf(like), value);
}

Value TileBuilder::zerosLike(Value like) {
  Value zero = constant(like, 0);
  if (!isa<ShapedType>(like.getType()))
    return zero;
  return make<BroadcastOp>(zero, extentsOf(like));
}

Value TileBuilder::castLike(Value a, Value like) {
  Type element = getElementTypeOrSelf(like);
  return getElementTypeOrSelf(a) == element ? a : make<CastOp>(a, element);
}

SmallVector<OpFoldResult> TileBuilder::extentsOf(Value array) {
  return mixedExtentsOf(*this, getLoc(), array);
}

Value TileBuilder::insertAxis(Value a, int64_t axis) {
  Shape shape(shapeOf(a.getType()));
  if (shape.empty())
    return make<BroadcastOp>(a, ArrayRef<OpFoldResult>(getIndexAttr(1)));
  SmallVector<ReassociationIndices> groups(shape.size());
  for (int64_t dim : llvm::seq<int64_t>(shape.size() + 1))
    groups[dim > 0 && dim >= axis ? dim - 1 : dim].push_back(dim);
  SmallVector<OpFoldResult> extents = extentsOf(a);
  extents.insert(extents.begin() + axis, getIndexAttr(1));
  shape.insert(shape.begin() + axis, 1);
  return make<tensor::ExpandShapeOp>(
      RankedTensorType::get(shape, getElementTypeOrSelf(a)), a, groups,
      extents);
}

/// Sums `a` until it can be stretched to `target`.
static Value sumDownTo(TileBuilder &b, Value a, ArrayRef<int64_t> target) {
  ArrayRef<int64_t> shape = shapeOf(a.getType());
  auto isKept = [&](size_t dim) {
    size_t back = shape.size() - dim;
    return back <= target.size() &&
           (target[target.size() - back] != 1 || shape[dim] == 1);
  };
  size_t firstKept = 0;
  while (firstKept < shape.size() && !isKept(firstKept))
    ++firstKept;
  if (firstKept == shape.size())
    return shape.empty() ? a : b.make<SumOp>(a);
  for (size_t i = 0; i < firstKept; ++i)
    a = b.make<SumOp>(a, 0);
  for (size_t dim : llvm::seq(firstKept, shape.size()))
    if (auto axis = static_cast<int64_t>(dim - firstKept); !isKept(dim))
      a = b.insertAxis(b.make<SumOp>(a, axis), axis);
  return a;
}

Value TileBuilder::fit(Value a, Value like) {
  a = castLike(sumDownTo(*this, a, shapeOf(like.getType())), like);
  if (a.getType() == like.getType())
    return a;
  if (!isa<TensorType>(like.getType()))
    return make<tensor::ExtractOp>(a, ValueRange());
  return make<BroadcastOp>(a, extentsOf(like));
}

Values TileBuilder::loop(Value from, Value to, Value step, ValueRange inits,
                         function_ref<Values(Value, ValueRange)> body) {
  auto op = make<scf::ForOp>(from, to, step, inits,
                             [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(op.getBody());
  make<scf::YieldOp>(body(op.getInductionVar(), op.getRegionIterArgs()));
  return op.getResults();
}

Values TileBuilder::branch(Value condition, TypeRange types,
                           function_ref<Values(bool)> body) {
  auto op = make<scf::IfOp>(types, condition, /*addThenBlock=*/true,
                            /*addElseBlock=*/true);
  InsertionGuard guard(*this);
  for (bool isThen : {true, false}) {
    setInsertionPointToEnd(isThen ? op.thenBlock() : op.elseBlock());
    make<scf::YieldOp>(body(isThen));
  }
  return op.getResults();
}

void TileBuilder::requireSameShape(Value a, Value b, const Twine &message) {
  for (auto [x, y] : llvm::zip_equal(createDynamicExtents(*this, getLoc(), a),
                                     createDynamicExtents(*this, getLoc(), b)))
    make<RequireOp>(equal(x, y), message.str(), ValueRange{x, y});
}

void TileBuilder::requireDistinctElements(
    OffsetSizeAndStrideOpInterface slice) {
  auto valueOf = [&](OpFoldResult number) {
    return materialize(*this, getLoc(), traceExtent(number));
  };
  for (auto [size, stride] :
       llvm::zip(slice.getMixedSizes(), slice.getMixedStrides())) {
    if (getConstantIntValue(stride).value_or(0) != 0)
      continue;
    Value moves = negate(equal(valueOf(stride), index(0)));
    make<RequireOp>(either(moves, lessEqual(valueOf(size), index(1))),
                    "cannot differentiate a slice of stride 0", ValueRange());
  }
}
