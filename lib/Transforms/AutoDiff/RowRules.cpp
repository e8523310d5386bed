// Rules for extremes, scans and gathers. Elements that tie for an extreme share
// its derivative equally.

#include "Rules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/Composites.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

/// A value in the shape of the result, as one that broadcasts over the input.
template <typename Op>
static Value alongAxis(TileBuilder &b, Op op, Value reduced) {
  auto axis = static_cast<int64_t>(op.getAxis().value_or(0));
  return axis == 0 || keepsAxis(op) ? reduced : b.insertAxis(reduced, axis);
}

template <typename Op>
static Value sumLike(TileBuilder &b, Op op, Value terms) {
  Type wide = accumulatorType(getElementTypeOrSelf(terms));
  auto tile = dyn_cast<ShapedType>(op.getType());
  return b.make<SumOp>(tile ? tile.clone(wide) : wide, terms, op.getAxisAttr());
}

/// Which elements equal the result, and how many do.
template <typename Op>
static std::pair<Value, Value> findTies(TileBuilder &b, Op op) {
  Value mask = b.make<CompareOp>("eq", op.getInput(), alongAxis(b, op, op));
  Value count = sumLike(b, op, b.where(mask, b.constant(op, 1)));
  return {mask, b.make<MaxOp>(count, b.constant(count, 1))};
}

template <typename Op>
static void extremeTangent(Op op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  auto [mask, count] = findTies(b, op);
  sweep.add(
      op, b.over(sumLike(b, op, b.where(mask, sweep.getOrZeros(op.getInput()))),
                 count));
}

template <typename Op>
static void extremeAdjoint(Op op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  auto [mask, count] = findTies(b, op);
  Value share = b.over(b.castLike(sweep.get(op), count), count);
  sweep.add(op.getInput(), b.where(mask, alongAxis(b, op, share)));
}

static void cumsumAdjoint(CumsumOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value seed = sweep.get(op);
  int64_t axis = op.getAxisAttr().getInt();
  Value last = b.sub(createExtent(b, b.getLoc(), seed, axis), b.index(1));
  Value backwards = createTile(
      b, b.extentsOf(seed)[axis],
      [&](ScalarBuilder &inside, StageBuilder &stage, AffineMap all) -> Value {
        return inside.make<arith::IndexCastOp>(
            b.getI64Type(), inside.sub(last, stage.read(nullptr, all)));
      });
  auto reversed = [&](Value tile) -> Value {
    return b.make<GatherOp>(tile.getType(), tile, backwards, axis);
  };
  sweep.add(op.getInput(),
            reversed(b.make<CumsumOp>(seed.getType(), reversed(seed), axis)));
}

/// Adds the slices of `seed` to `sums`, for all the indices that start with
/// `at`.
static Value scatter(TileBuilder &b, GatherOp op, Value seed, Value sums,
                     Values at) {
  Value indices = op.getIndices();
  if (auto dim = static_cast<int64_t>(at.size());
      dim < op.getIndices().getType().getRank())
    return b.loop(b.index(0), createExtent(b, b.getLoc(), indices, dim),
                  b.index(1), sums, [&](Value i, ValueRange carried) {
                    at.push_back(i);
                    return Values{scatter(b, op, seed, carried[0], at)};
                  })[0];

  using Numbers = SmallVector<OpFoldResult>;
  int64_t axis = op.getAxisAttr().getInt();
  Numbers extents = b.extentsOf(sums);
  extents.erase(extents.begin() + axis);
  auto type = RankedTensorType::get(decomposeMixedValues(extents).first,
                                    getElementTypeOrSelf(sums));
  auto sliceOf = [&](Value whole, ValueRange place) {
    Numbers offsets(extents.size(), b.getIndexAttr(0)), sizes = extents;
    offsets.insert(offsets.begin() + axis, place.begin(), place.end());
    sizes.insert(sizes.begin() + axis, place.size(), b.getIndexAttr(1));
    return b.make<tensor::ExtractSliceOp>(
        type, whole, offsets, sizes, Numbers(sizes.size(), b.getIndexAttr(1)));
  };
  Value index = b.make<arith::IndexCastOp>(
      b.getIndexType(), b.make<tensor::ExtractOp>(indices, at));
  tensor::ExtractSliceOp old = sliceOf(sums, index);
  return b.make<tensor::InsertSliceOp>(
      b.plus(old, sliceOf(seed, at)), sums, old.getMixedOffsets(),
      old.getMixedSizes(), old.getMixedStrides());
}

static void gatherAdjoint(GatherOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value table = op.getTable();
  // The declared type may be more or less static than the operands make it.
  Shape shape(shapeOf(table.getType()));
  llvm::ArrayRef<int64_t> named = op.getIndices().getType().getShape();
  shape.insert(shape.erase(shape.begin() + op.getAxis()), named.begin(),
               named.end());
  Value seed = b.fold<tensor::CastOp>(op.getType().clone(shape), sweep.get(op));
  sweep.set(table, scatter(b, op, seed, sweep.getOrZeros(table), {}));
}

void tile::attachRowRules(MLIRContext &context) {
  attachRules<extremeTangent<AmaxOp>, extremeAdjoint<AmaxOp>, AmaxOp>(context);
  attachRules<extremeTangent<AminOp>, extremeAdjoint<AminOp>, AminOp>(context);
  attachRules<linearTangent, cumsumAdjoint, CumsumOp>(context);
  attachRules<linearTangent, gatherAdjoint, GatherOp>(context);
}
