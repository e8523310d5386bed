// The lane order on a warp. Thread t holds lanes t and t + 32, so the first
// level of the fold is its own, and each further one is an exchange:
//
//   for distance = 16, 8, 4, 2, 1:
//     other = the result of thread (t xor distance)
//     result = combine(the lower thread's, the higher thread's)

#include "Emitters.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/LaneOrder.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Limits.h"

using namespace tile;
using namespace tile::nvvm;

namespace {

/// Every thread of the warp ends with the same result.
struct WarpSum {
  ScalarBuilder &b;
  const Combiner &combiner;
  Value lane;
  Values start;
  /// Takes term `position` into the accumulators.
  std::function<Values(Value position, ValueRange accumulators)> addTerm;
  /// The terms that a thread loads at once.
  int64_t batch;

  /// Loops carry the accumulators of both of a thread's lanes in one list.
  MutableArrayRef<Value> part(Values &all, int64_t number) const {
    return MutableArrayRef(all).slice(number * start.size(), start.size());
  }
  Values fold(Values lanes) const;
  Values ofBlock(Value first, Value length) const;
  Values ofBlocks(Value first, Value length, int64_t span) const;
  Values ofAll(Value count, int64_t most = kMaxElements) const;
};

struct Rows {
  ScalarBuilder &b;
  const Layout &layout;
  int64_t batch;

  ValueRange inner() const {
    return ValueRange(layout.extents).drop_front(layout.numParallel);
  }
  ValueRange outer() const {
    return ValueRange(layout.extents).take_front(layout.numParallel);
  }
  Point at(Value row) const;
  WarpSum termsOf(const Point &row, Value lane) const;
};

} // namespace

static Values selectAll(ScalarBuilder &b, Value condition, ValueRange ifTrue,
                        ValueRange ifFalse) {
  Values chosen;
  for (auto [x, y] : llvm::zip_equal(ifTrue, ifFalse))
    chosen.push_back(b.select(condition, x, y));
  return chosen;
}

static Values repeated(ValueRange values, int64_t times) {
  Values all;
  while (times-- > 0)
    llvm::append_range(all, values);
  return all;
}

Values WarpSum::fold(Values lanes) const {
  Values own = combiner.combine(b, part(lanes, 0), part(lanes, 1));
  for (int32_t distance = kWarpSize / 2; distance >= 1; distance /= 2) {
    Values other = llvm::map_to_vector(own, [&](Value value) {
      return shuffle(b, value, gpu::ShuffleMode::XOR, b.index(distance));
    });
    // Addition commutes, so both threads of a pair get the same bits as it is.
    if (!combiner.isSum()) {
      Value isLow = b.equal(b.both(lane, b.index(distance)), b.index(0));
      Values low = selectAll(b, isLow, own, other);
      other = selectAll(b, isLow, other, own);
      own = low;
    }
    own = combiner.combine(b, own, other);
  }
  return own;
}

Values WarpSum::ofBlock(Value first, Value length) const {
  Value mine = b.add(first, lane), done = b.index(0);
  Values lanes = repeated(start, 2);
  // Ever smaller batches take what the one before has left.
  for (int64_t terms = batch; terms >= 2; terms /= terms > 4 ? 4 : 2) {
    Value stride = b.index(terms * kWarpSize);
    Value whole = b.sub(length, b.rem(length, stride));
    lanes = b.forLoop(
        done, whole, stride, lanes, [&](Value offset, ValueRange carried) {
          Values next(carried);
          for (int64_t i : llvm::seq(terms)) {
            MutableArrayRef<Value> own = part(next, i % 2);
            llvm::copy(
                addTerm(b.add(b.add(mine, offset), b.index(i * kWarpSize)),
                        own),
                own.begin());
          }
          return next;
        });
    keepRolled(b);
    done = whole;
  }
  for (int64_t half : {0, 1}) {
    Value offset = b.add(done, b.index(half * kWarpSize));
    MutableArrayRef<Value> own = part(lanes, half);
    llvm::copy(b.ifElse(
                   b.less(b.add(lane, offset), length),
                   [&] { return addTerm(b.add(mine, offset), own); },
                   [&] { return Values(own); }),
               own.begin());
  }
  return fold(lanes);
}

/// Combines at most 4096 pieces of `span` terms each.
Values WarpSum::ofBlocks(Value first, Value length, int64_t span) const {
  if (span == 1)
    return ofBlock(first, length);
  Value count = b.max(divideUp(b, length, span), b.index(1));
  // After the two lanes comes the last piece's own result.
  Values sums = b.forLoop(
      b.index(0), count, b.index(1),
      repeated(combiner.createIdentity(b, ValueRange(start).getTypes()), 3),
      [&](Value piece, ValueRange carried) {
        Value done = b.mul(piece, b.index(span));
        Values sum = ofBlocks(b.add(first, done),
                              b.min(b.sub(length, done), b.index(span)),
                              span / kLaneBlock);
        Values held(carried), next;
        for (int64_t half : {0, 1}) {
          Value isOurs = b.equal(b.rem(piece, b.index(kLanes)),
                                 b.add(lane, b.index(half * kWarpSize)));
          next.append(selectAll(b, isOurs,
                                combiner.combine(b, part(held, half), sum),
                                part(held, half)));
        }
        next.append(sum);
        return next;
      });
  return b.ifElse(
      b.equal(count, b.index(1)), [&] { return Values(part(sums, 2)); },
      [&] { return fold(sums); });
}

Values WarpSum::ofAll(Value count, int64_t most) const {
  int64_t span = 1;
  while (span * kLaneBlock <
         std::min(getConstantIntValue(count).value_or(most), most))
    span *= kLaneBlock;
  return ofBlocks(b.index(0), count, span);
}

Point Rows::at(Value row) const {
  Point point{b, layout, delinearize(b, row, outer())};
  point.indices.resize(layout.numLoops());
  return point;
}

WarpSum Rows::termsOf(const Point &row, Value lane) const {
  return {b,
          layout.nest.combiner,
          lane,
          row.start(),
          [this, row](Value position, ValueRange accumulators) {
            Point term = row;
            llvm::copy(delinearize(b, position, inner()),
                       term.indices.begin() + layout.numParallel);
            return term.step(accumulators);
          },
          batch};
}

static void finishOnce(const Point &row, Value lane, ValueRange sums) {
  row.b.ifThen(row.b.equal(lane, row.b.index(0)), [&] { row.finish(sums); });
}

/// A row that lies in shared memory is short, and needs few levels of blocks.
static int64_t mostTermsOf(const Nest &nest) {
  bool isShort = llvm::any_of(nest.step.reads, [](const Access &read) {
    return read.isArray() && read.map.isPermutation() &&
           rootOf(read.array).getDefiningOp<gpu::DynamicSharedMemoryOp>();
  });
  return isShort ? kPortableSharedBytes : kMaxElements;
}

static void reduceRows(ScalarBuilder &b, const Layout &layout, Team team) {
  // A grid's tiles need the registers that a larger batch would take.
  Rows rows{b, layout, std::min<int64_t>(stepsInFlight(layout), 8)};
  forEachWarp(
      b, team, productOf(b, rows.outer()), [&](Value position, Value lane) {
        Point row = rows.at(position);
        finishOnce(row, lane,
                   rows.termsOf(row, lane).ofAll(productOf(b, rows.inner()),
                                                 mostTermsOf(layout.nest)));
      });
}

void nvvm::emitLaneOrder(ScalarBuilder &b, const Layout &layout,
                         const GridBlock *block) {
  if (block)
    return reduceRows(b, layout, block->launch.blockTeam(b));
  Rows rows{b, layout, stepsInFlight(layout)};
  Value count = productOf(b, rows.inner()),
        numRows = productOf(b, rows.outer());
  Value blocks = divideUp(b, count, kLaneBlock);
  auto shortRows = [&] {
    launchWarps(b, numRows, [&](Value position, Value lane) {
      Point row = rows.at(position);
      finishOnce(row, lane, rows.termsOf(row, lane).ofBlock(b.index(0), count));
    });
    return Values();
  };
  auto longRows = [&] {
    const Combiner &combiner = layout.nest.combiner;
    SmallVector<Type> types = layout.nest.accumulatorTypes();
    Value numSums = b.mul(numRows, blocks);
    Values partial = llvm::map_to_vector(types, [&](Type type) -> Value {
      return b.make<memref::AllocOp>(
          MemRefType::get(ShapedType::kDynamic, type), numSums);
    });
    launchWarps(b, numSums, [&](Value item, Value lane) {
      Value first = b.mul(b.rem(item, blocks), b.index(kLaneBlock));
      Values sums =
          rows.termsOf(rows.at(b.div(item, blocks)), lane)
              .ofBlock(first, b.min(b.sub(count, first), b.index(kLaneBlock)));
      b.ifThen(b.equal(lane, b.index(0)), [&] {
        for (auto [sum, buffer] : llvm::zip(sums, partial))
          b.make<memref::StoreOp>(sum, buffer, item);
      });
    });
    // One warp may be all there is, so it needs many loads in flight.
    gpu::LaunchOp last =
        launchWarps(b, numRows, [&](Value position, Value lane) {
          Value first = b.mul(position, blocks);
          auto addBlock = [&](Value number, ValueRange held) {
            Values sums;
            for (Value buffer : partial)
              sums.push_back(
                  b.make<memref::LoadOp>(buffer, b.add(first, number)));
            return combiner.combine(b, held, sums);
          };
          WarpSum blockSums{b,
                            combiner,
                            lane,
                            combiner.createIdentity(b, types),
                            addBlock,
                            /*batch=*/combiner.isSum() ? 64 : 4};
          finishOnce(rows.at(position), lane, blockSums.ofAll(blocks));
        });
    setRegisterBudget(last, kAllRegisters);
    return Values();
  };
  b.ifElse(b.lessEqual(count, b.index(kLaneBlock)), shortRows, longRows);
}
