// Each of these becomes what a user could have written with upstream's ops, and
// so gets the same checks, fusion and vector forms.

#include "tile/Transforms/Composites.h"

#include "Scan.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Extents.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tile;

Value tile::createTile(
    ScalarBuilder &b, ArrayRef<OpFoldResult> extents,
    function_ref<Value(ScalarBuilder &, StageBuilder &, AffineMap)> element) {
  StageBuilder stage(b.getContext(), b.getLoc());
  ScalarBuilder inside(b.getLoc(), stage.builder());
  AffineMap all = b.getMultiDimIdentityMap(extents.size());
  Value value = element(inside, stage, all);
  stage.write(b.make<tensor::EmptyOp>(extents, value.getType()), all, value);
  Nest nest;
  nest.numParallel = extents.size();
  nest.finish = stage.stage();
  return nest.create(b, b.getLoc())->getResult(0);
}

static Value filledWith(ScalarBuilder &b, ArrayRef<OpFoldResult> extents,
                        Value value) {
  return createTile(
      b, extents,
      [&](ScalarBuilder &, StageBuilder &, AffineMap) { return value; });
}

/// Reduces `input` along `axis`, or all of it, into tiles that start as
/// `starts`. `step` gets an element, its place, and the accumulators, after the
/// elements of the `earlier` results of such reductions.
static Values reduce(ScalarBuilder &b, Operation *op, ValueRange starts,
                     function_ref<Values(Value, Value, ValueRange)> step,
                     ValueRange earlier = {}) {
  Value input = op->getOperand(0);
  auto rank = static_cast<int64_t>(shapeOf(input.getType()).size());
  auto given = op->getAttrOfType<IntegerAttr>("axis");
  if (!given && rank == 0)
    input =
        b.make<BroadcastOp>(input, ArrayRef<OpFoldResult>(b.getIndexAttr(1)));
  if (!given && rank > 1)
    input = b.make<tensor::CollapseShapeOp>(
        input,
        ArrayRef<ReassociationIndices>(llvm::to_vector<2>(llvm::seq(rank))));
  int64_t axis = given ? given.getInt() : 0;
  SmallVector<OpFoldResult> extents = mixedExtentsOf(b, b.getLoc(), input);
  SmallVector<utils::IteratorType> kinds(extents.size(),
                                         utils::IteratorType::parallel);
  kinds[axis] = utils::IteratorType::reduction;
  AffineMap all = b.getMultiDimIdentityMap(extents.size()),
            kept = all.dropResult(axis);
  extents.erase(extents.begin() + axis);
  if (keepsAxis(op)) {
    extents.insert(extents.begin() + axis, b.getIndexAttr(1));
    kept = kept.insertResult(b.getAffineConstantExpr(0), axis);
  }
  Values inputs{input};
  llvm::append_range(inputs, earlier);
  SmallVector<AffineMap> maps(inputs.size() + starts.size(), kept);
  maps.front() = all;
  Values outputs = llvm::map_to_vector(
      starts, [&](Value start) { return filledWith(b, extents, start); });
  return b
      .make<linalg::GenericOp>(
          ValueRange(outputs).getTypes(), inputs, outputs, maps, kinds,
          [&](OpBuilder &, Location, ValueRange elements) {
            Value place;
            if (elements.size() > 2)
              place = b.make<arith::IndexCastOp>(b.getI64Type(),
                                                 b.make<linalg::IndexOp>(axis));
            b.make<linalg::YieldOp>(
                step(elements[0], place, elements.drop_front()));
          })
      .getResults();
}

static Value hasTerms(ScalarBuilder &b, Operation *op) {
  Value input = op->getOperand(0), all = b.integer(b.getI1Type(), 1);
  auto axis = op->getAttrOfType<IntegerAttr>("axis");
  for (int64_t dim : llvm::seq<int64_t>(shapeOf(input.getType()).size()))
    if (!axis || axis.getInt() == dim)
      all = b.both(b.less(b.index(0), createExtent(b, b.getLoc(), input, dim)),
                   all);
  return all;
}

static Value extreme(ScalarBuilder &b, Operation *op, bool isMax) {
  Type type = getElementTypeOrSelf(op->getOperand(0));
  unsigned bits = type.getIntOrFloatBitWidth();
  // Any number beats a NaN.
  Value start =
      type.isInteger()
          ? b.integer(type, isMax ? llvm::minIntN(bits) : llvm::maxIntN(bits))
          : b.select(hasTerms(b, op), b.real(type, NAN),
                     b.real(type, isMax ? -INFINITY : INFINITY));
  return reduce(b, op, start, [&](Value x, Value, ValueRange best) -> Values {
    if (type.isInteger())
      return {isMax ? b.max(best[0], x) : b.min(best[0], x)};
    if (isMax)
      return {b.make<arith::MaxNumFOp>(best[0], x)};
    return {b.make<arith::MinNumFOp>(best[0], x)};
  })[0];
}

/// Ranks the elements as integers, in which -0 is below +0, and a NaN is last.
static Value placeByRank(ScalarBuilder &b, Operation *op, bool isMax) {
  unsigned bits =
      getElementTypeOrSelf(op->getOperand(0)).getIntOrFloatBitWidth();
  Type type = b.getIntegerType(bits);
  Value last = b.integer(type, llvm::minIntN(bits));
  return reduce(
      b, op, {last, b.zero(b.getI64Type())},
      [&](Value x, Value place, ValueRange best) {
        bool isFloat = x.getType() != type;
        Value rank = x;
        if (isFloat) {
          rank = b.make<arith::BitcastOp>(type, x);
          Value sign = b.make<arith::ShRSIOp>(rank, b.integer(type, bits - 1));
          rank = b.make<arith::XOrIOp>(
              rank, b.both(sign, b.integer(type, llvm::maxIntN(bits))));
        }
        if (!isMax)
          rank = b.make<arith::XOrIOp>(rank, b.integer(type, -1));
        if (isFloat)
          rank = b.select(b.isNaN(x), last, rank);
        Value wins = b.less(best[0], rank);
        return Values{b.max(best[0], rank), b.select(wins, place, best[1])};
      })[1];
}

/// Finds the extreme, and then the least place that has its bits.
static Value placeBySearch(ScalarBuilder &b, Operation *op, bool isMax) {
  Value best = extreme(b, op, isMax);
  Type type = getElementTypeOrSelf(best);
  auto bitsOf = [&](Value x) {
    return b.fold<arith::BitcastOp>(
        b.getIntegerType(type.getIntOrFloatBitWidth()), x);
  };
  Value nowhere = b.integer(b.getI64Type(), INT64_MAX);
  Value places = reduce(
      b, op, nowhere,
      [&](Value x, Value place, ValueRange others) -> Values {
        Value differs = b.fold<arith::CmpIOp>(arith::CmpIPredicate::ne,
                                              bitsOf(x), bitsOf(others[0]));
        return {b.min(others[1], b.select(differs, nowhere, place))};
      },
      best)[0];
  if (type.isInteger())
    return places;
  return createTile(
      b, mixedExtentsOf(b, b.getLoc(), places),
      [&](ScalarBuilder &inside, StageBuilder &stage, AffineMap all) {
        Value hasNoNumber = inside.isNaN(stage.read(best, all));
        return inside.select(hasNoNumber, inside.zero(b.getI64Type()),
                             stage.read(places, all));
      });
}

static Value gather(ScalarBuilder &b, GatherOp op) {
  Value table = op.getTable();
  auto axis = static_cast<int64_t>(op.getAxis());
  Value limit = createExtent(b, b.getLoc(), table, axis);
  SmallVector<OpFoldResult> extents = mixedExtentsOf(b, b.getLoc(), table),
                            named =
                                mixedExtentsOf(b, b.getLoc(), op.getIndices());
  // Checked apart, they also fail if the slices that they name are empty.
  Value checked = createTile(
      b, named, [&](ScalarBuilder &inside, StageBuilder &stage, AffineMap all) {
        Value index = inside.make<arith::IndexCastOp>(
            b.getIndexType(), stage.read(op.getIndices(), all));
        inside.make<cf::AssertOp>(
            inside.make<arith::CmpIOp>(arith::CmpIPredicate::ult, index, limit),
            "'tile.gather' op index is out of range");
        return index;
      });
  extents.insert(extents.erase(extents.begin() + axis), named.begin(),
                 named.end());
  return createTile(
      b, extents,
      [&](ScalarBuilder &inside, StageBuilder &stage, AffineMap all) -> Value {
        Values at;
        for (int64_t dim : llvm::seq(op.getTable().getType().getRank()))
          at.push_back(
              dim == axis
                  ? stage.read(checked, all.getSliceMap(axis, named.size()))
                  : stage.read(
                        nullptr,
                        all.getSliceMap(
                            dim < axis ? dim : dim + named.size() - 1, 1)));
        return inside.make<tensor::ExtractOp>(table, at);
      });
}

static Value paddedLoad(ScalarBuilder &b, LoadOp op) {
  ValueRange offsets = op.getOffsets().drop_back();
  Values limits;
  for (int64_t dim : llvm::seq(op.getType().getRank()))
    limits.push_back(createExtent(b, b.getLoc(), op.getBuffer(), dim));
  Value window = b.make<LoadOp>(op.getType(), op.getBuffer(), offsets);
  Value isInside = createTile(
      b, mixedExtentsOf(b, b.getLoc(), window),
      [&](ScalarBuilder &inside, StageBuilder &stage, AffineMap all) {
        Value holds = inside.integer(b.getI1Type(), 1);
        for (auto [dim, offset, limit] : llvm::enumerate(offsets, limits)) {
          Value index =
              inside.add(stage.read(nullptr, all.getSliceMap(dim, 1)), offset);
          holds = inside.both(inside.make<arith::CmpIOp>(
                                  arith::CmpIPredicate::ult, index, limit),
                              holds);
        }
        return holds;
      });
  return b.make<SelectOp>(isInside, window, op.getPadding());
}

void tile::decomposeTileOp(Operation *op, bool placesInOnePass) {
  ScalarBuilder b(op);
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case<AmaxOp, AminOp>(
              [&](auto) { return extreme(b, op, isa<AmaxOp>(op)); })
          .Case<ArgmaxOp, ArgminOp>([&](auto) {
            b.make<RequireOp>(
                hasTerms(b, op),
                ("'" + op->getName().getStringRef() + "' op axis is empty")
                    .str(),
                ValueRange());
            return (placesInOnePass ? placeByRank
                                    : placeBySearch)(b, op, isa<ArgmaxOp>(op));
          })
          .Case([&](CumsumOp o) {
            return createScan(
                b, b.fold<CastOp>(o.getInput(), o.getType().getElementType()),
                o.getAxisAttr().getInt());
          })
          .Case([&](GatherOp o) { return gather(b, o); })
          .Case([&](LoadOp o) {
            return o.getPadding() ? paddedLoad(b, o) : Value();
          })
          .Default(Value());
  if (!result)
    return;
  Type declared = op->getResultTypes()[0];
  op->getResult(0).replaceAllUsesWith(
      isa<TensorType>(declared)
          ? b.fold<tensor::CastOp>(declared, result)
          : b.make<tensor::ExtractOp>(result, ValueRange()));
  op->erase();
}
