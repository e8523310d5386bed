// In the scan order, each of a run's 64 elements adds the one that is d before
// it, for d = 1, 2, ... 32. With -0 in front of the run no element is special,
// since adding -0 changes nothing, and three such steps are one tree:
//
//   y[i] = ((x[i] + x[i-1]) + (x[i-2] + x[i-3])) + ((x[i-4] + ...) + ...)
//
// So two elementwise nests scan every run. The runs' totals are 64 times fewer,
// and take scalar loops, whose depth can depend on the length.

#include "Scan.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Composites.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

static constexpr int64_t kRun = 64, kBitsOfRun = 6, kTermsOfTree = 8;
/// The totals of the longest array come down to one run in these.
static constexpr int64_t kLevels = 7;

using Extents = SmallVector<OpFoldResult>;

static Value nothing(ScalarBuilder &b, Value like) {
  Type element = getElementTypeOrSelf(like);
  return isa<FloatType>(element) ? b.real(element, -0.0) : b.zero(element);
}

static Value scanInOrder(ScalarBuilder &b, Value terms, int64_t axis) {
  Extents extents = mixedExtentsOf(b, b.getLoc(), terms);
  Extents offsets(extents.size(), b.getIndexAttr(0)),
      steps(extents.size(), b.getIndexAttr(1));
  Value sums = b.make<memref::AllocOp>(extents, getElementTypeOrSelf(terms));
  extents[axis] = b.getIndexAttr(1);
  Value none = b.make<BroadcastOp>(nothing(b, terms), extents);
  b.forLoop(b.index(0), createExtent(b, b.getLoc(), terms, axis), b.index(1),
            none, [&](Value i, ValueRange before) {
              offsets[axis] = i;
              Value sum =
                  b.make<AddOp>(before[0], b.make<tensor::ExtractSliceOp>(
                                               terms, offsets, extents, steps));
              b.make<StoreOp>(
                  sum, b.make<memref::SubViewOp>(sums, offsets, extents, steps),
                  ValueRange());
              return Values{sum};
            });
  return b.make<LoadOp>(sums);
}

/// `tile` at `offset` in a last dimension of `length`, with -0 around it.
static Value padded(ScalarBuilder &b, Value tile, int64_t offset,
                    OpFoldResult length) {
  Extents extents = mixedExtentsOf(b, b.getLoc(), tile), larger = extents;
  Extents offsets(extents.size(), b.getIndexAttr(0)),
      steps(extents.size(), b.getIndexAttr(1));
  larger.back() = length;
  offsets.back() = b.getIndexAttr(offset);
  return b.make<tensor::InsertSliceOp>(
      tile, b.make<BroadcastOp>(nothing(b, tile), larger), offsets, extents,
      steps);
}

/// The three steps from `distance` on.
static Value addTrees(ScalarBuilder &b, Value runs, int64_t distance) {
  // With room to spare, no index is a bare loop, which would have to span it
  // all.
  int64_t reach = kTermsOfTree * distance;
  Value source = padded(b, runs, reach, b.getIndexAttr(reach + kRun));
  return createTile(
      b, mixedExtentsOf(b, b.getLoc(), runs),
      [&](ScalarBuilder &inside, StageBuilder &stage, AffineMap all) {
        Values sums;
        for (int64_t back = 0; back < reach; back += distance) {
          SmallVector<AffineExpr> indices(all.getResults());
          indices.back() = indices.back() + (reach - back);
          sums.push_back(
              stage.read(source, AffineMap::get(all.getNumDims(), 0, indices,
                                                b.getContext())));
        }
        for (size_t count = sums.size() / 2; count >= 1; count /= 2)
          for (size_t i : llvm::seq(count))
            sums[i] = inside.add(sums[2 * i], sums[2 * i + 1]);
        return sums.front();
      });
}

/// Scans row 0 of `levels`, and has the others for the totals of totals.
static void scanTotals(ScalarBuilder &b, Value levels, Value count) {
  Value zero = b.index(0), one = b.index(1), run = b.index(kRun);
  auto countAt = [&](Value level) {
    return b.add(b.fold<arith::ShRUIOp>(b.sub(count, one),
                                        b.mul(level, b.index(kBitsOfRun))),
                 one);
  };
  auto at = [&](Value level, Value i) -> Value {
    return b.make<memref::LoadOp>(levels, ValueRange{level, i});
  };
  auto set = [&](Value level, Value i, Value value) {
    b.make<memref::StoreOp>(value, levels, ValueRange{level, i});
  };

  b.forLoop(zero, b.index(kLevels), one, [&](Value level) {
    Value length = countAt(level), last = b.sub(length, one),
          above = b.add(level, one);
    b.forLoop(zero, b.select(b.less(zero, last), b.index(kBitsOfRun), zero),
              one, [&](Value step) {
                Value distance = b.fold<arith::ShLIOp>(one, step);
                b.forLoop(distance, length, one, [&](Value turn) {
                  // Going down, each element meets the other as it was before
                  // the step.
                  Value i = b.sub(b.add(last, distance), turn);
                  b.ifThen(b.lessEqual(distance, b.rem(i, run)), [&] {
                    set(level, i,
                        b.add(at(level, i), at(level, b.sub(i, distance))));
                  });
                });
              });
    b.forLoop(zero, countAt(above), one, [&](Value i) {
      set(above, i,
          at(level, b.min(b.add(b.mul(i, run), b.index(kRun - 1)), last)));
    });
  });
  b.forLoop(one, b.index(kLevels), one, [&](Value turn) {
    Value above = b.sub(b.index(kLevels), turn), level = b.sub(above, one);
    b.forLoop(run, countAt(level), one, [&](Value i) {
      set(level, i, b.add(at(level, i), at(above, b.sub(b.div(i, run), one))));
    });
  });
}

/// For each of the scanned `runs`, the sum of those before it.
static Value carriesOf(ScalarBuilder &b, Value runs) {
  Extents extents = mixedExtentsOf(b, b.getLoc(), runs);
  extents.pop_back();
  Type element = getElementTypeOrSelf(runs);
  Value carries = b.make<memref::AllocOp>(extents, element), one = b.index(1);
  Value count = getValueOrCreateConstantIndexOp(b, b.getLoc(), extents.back());
  extents.back() = getAsOpFoldResult(b.min(count, one));
  b.make<scf::ForallOp>(
      extents, ValueRange(), std::nullopt,
      [&](OpBuilder &, Location, ValueRange row) {
        Value levels = b.make<memref::AllocOp>(
            Extents{b.getIndexAttr(kLevels + 1), getAsOpFoldResult(count)},
            element);
        Values at(row);
        b.make<memref::StoreOp>(nothing(b, runs), carries, at);
        b.forEach(count, [&](ValueRange i) {
          Values end = at;
          end.back() = i[0];
          end.push_back(b.index(kRun - 1));
          b.make<memref::StoreOp>(b.make<tensor::ExtractOp>(runs, end), levels,
                                  ValueRange{b.index(0), i[0]});
        });
        scanTotals(b, levels, count);
        b.forLoop(one, count, one, [&](Value i) {
          at.back() = i;
          b.make<memref::StoreOp>(
              b.make<memref::LoadOp>(levels,
                                     ValueRange{b.index(0), b.sub(i, one)}),
              carries, at);
        });
        b.make<scf::InParallelOp>();
      });
  return b.make<LoadOp>(carries);
}

Value tile::createScan(ScalarBuilder &b, Value terms, int64_t axis) {
  Extents extents = mixedExtentsOf(b, b.getLoc(), terms), cut = extents;
  if (llvm::is_contained(shapeOf(terms.getType()), 0))
    return terms;
  if (axis + 1 != static_cast<int64_t>(extents.size()))
    return scanInOrder(b, terms, axis);

  Value count = divideUp(b, createExtent(b, b.getLoc(), terms, axis), kRun);
  cut.back() = getAsOpFoldResult(count);
  cut.push_back(b.getIndexAttr(kRun));
  SmallVector<ReassociationIndices> groups;
  for (int64_t dim : llvm::seq_inclusive<int64_t>(0, axis))
    groups.push_back({dim});
  groups.back().push_back(axis + 1);
  Value runs = b.make<tensor::ExpandShapeOp>(
      RankedTensorType::get(decomposeMixedValues(cut).first,
                            getElementTypeOrSelf(terms)),
      padded(b, terms, 0, getAsOpFoldResult(b.mul(count, b.index(kRun)))),
      groups, cut);
  runs = addTrees(b, addTrees(b, runs, 1), kTermsOfTree);
  if (!isConstantIntValue(count, 1)) {
    Value carries = carriesOf(b, runs);
    runs = createTile(
        b, cut, [&](ScalarBuilder &inside, StageBuilder &stage, AffineMap all) {
          Value own = stage.read(runs, all);
          return inside.add(own, stage.read(carries, all.dropResult(axis + 1)));
        });
  }
  return b.make<tensor::ExtractSliceOp>(
      b.make<tensor::CollapseShapeOp>(runs, groups),
      Extents(extents.size(), b.getIndexAttr(0)), extents,
      Extents(extents.size(), b.getIndexAttr(1)));
}
