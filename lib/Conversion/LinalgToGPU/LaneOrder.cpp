// The lane order on a warp: thread t holds lanes t and t + 32.

#include "Emitters.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/LaneOrder.h"

using namespace tile;
using namespace tile::nvvm;

namespace {

/// Every thread of the warp ends with the same sum.
struct WarpSum {
  ScalarBuilder &b;
  Value lane, start;
  /// Adds term `position` to an accumulator.
  std::function<Value(Value position, Value acc)> addTerm;
  /// The terms that a thread loads at once.
  int64_t batch;

  Value fold(Value low, Value high) const;
  Value ofBlock(Value first, Value length) const;
  Value ofBlocks(Value first, Value length, int64_t span) const;
  Value ofAll(Value count) const;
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

static Value exchange(ScalarBuilder &b, Value value, int32_t distance) {
  Type type = value.getType();
  unsigned width = type.getIntOrFloatBitWidth();
  Type bitsType = b.getIntegerType(width), word = b.getI32Type();
  auto shuffle = [&](Value part) {
    return b
        .make<gpu::ShuffleOp>(part, distance, kWarpSize, gpu::ShuffleMode::XOR)
        .getShuffleResult();
  };
  Value bits = convertElement(b, value, bitsType);
  if (width == 32)
    return convertElement(b, shuffle(bits), type);
  if (width < 32)
    return convertElement(
        b,
        b.make<arith::TruncIOp>(bitsType,
                                shuffle(b.make<arith::ExtUIOp>(word, bits))),
        type);
  Value shift = b.integer(bitsType, 32);
  auto half = [&](Value part) -> Value {
    return b.make<arith::ExtUIOp>(bitsType,
                                  shuffle(b.make<arith::TruncIOp>(word, part)));
  };
  Value low = half(bits), high = half(b.make<arith::ShRUIOp>(bits, shift));
  return convertElement(b, b.either(low, b.make<arith::ShLIOp>(high, shift)),
                        type);
}

/// Addition commutes, so both threads of a pair get the halving tree's bits.
Value WarpSum::fold(Value low, Value high) const {
  Value sum = b.add(low, high);
  for (int32_t distance = kWarpSize / 2; distance >= 1; distance /= 2)
    sum = b.add(sum, exchange(b, sum, distance));
  return sum;
}

Value WarpSum::ofBlock(Value first, Value length) const {
  Value mine = b.add(first, lane), done = b.index(0);
  Values lanes{start, start};
  // Ever smaller batches take what the one before has left.
  for (int64_t terms = batch; terms >= 2; terms /= terms > 4 ? 4 : 2) {
    Value stride = b.index(terms * kWarpSize);
    Value whole = b.sub(length, b.rem(length, stride));
    lanes = b.forLoop(
        done, whole, stride, lanes, [&](Value offset, ValueRange carried) {
          Values next(carried);
          for (int64_t i : llvm::seq(terms))
            next[i % 2] =
                addTerm(b.add(b.add(mine, offset), b.index(i * kWarpSize)),
                        next[i % 2]);
          return next;
        });
    keepRolled(b);
    done = whole;
  }
  for (int64_t half : {0, 1}) {
    Value offset = b.add(done, b.index(half * kWarpSize));
    lanes[half] = b.ifElse(
        b.less(b.add(lane, offset), length),
        [&] { return Values{addTerm(b.add(mine, offset), lanes[half])}; },
        [&] { return Values{lanes[half]}; })[0];
  }
  return fold(lanes[0], lanes[1]);
}

/// Sums at most 4096 pieces of `span` terms each.
Value WarpSum::ofBlocks(Value first, Value length, int64_t span) const {
  if (span == 1)
    return ofBlock(first, length);
  Value count = b.max(divideUp(b, length, span), b.index(1)),
        zero = b.zero(start.getType());
  Values sums = b.forLoop(
      b.index(0), count, b.index(1), {zero, zero, zero},
      [&](Value piece, ValueRange carried) {
        Value done = b.mul(piece, b.index(span));
        Value sum = ofBlocks(b.add(first, done),
                             b.min(b.sub(length, done), b.index(span)),
                             span / kLaneBlock);
        Values next{carried[0], carried[1], sum};
        for (int64_t half : {0, 1})
          next[half] = b.select(b.equal(b.rem(piece, b.index(kLanes)),
                                        b.add(lane, b.index(half * kWarpSize))),
                                b.add(next[half], sum), next[half]);
        return next;
      });
  return b.ifElse(
      b.equal(count, b.index(1)), [&] { return Values{sums[2]}; },
      [&] { return Values{fold(sums[0], sums[1])}; })[0];
}

Value WarpSum::ofAll(Value count) const {
  constexpr int64_t kMostTerms = int64_t{1} << 48;
  int64_t span = 1;
  while (span * kLaneBlock <
         std::min(getConstantIntValue(count).value_or(kMostTerms), kMostTerms))
    span *= kLaneBlock;
  return ofBlocks(b.index(0), count, span);
}

Point Rows::at(Value row) const {
  Point point{b, layout, delinearize(b, row, outer())};
  point.indices.resize(layout.numLoops());
  return point;
}

WarpSum Rows::termsOf(const Point &row, Value lane) const {
  return {b, lane, row.start(),
          [this, row](Value position, Value acc) {
            Point term = row;
            llvm::copy(delinearize(b, position, inner()),
                       term.indices.begin() + layout.numParallel);
            return term.step(acc);
          },
          batch};
}

static void forEachWarp(ScalarBuilder &b, Team team, Value count,
                        function_ref<void(Value item, Value lane)> body) {
  Value size = b.index(kWarpSize), lane = b.rem(team.rank, size);
  b.forLoop(b.div(team.rank, size), count, b.div(team.size, size),
            [&](Value item) { body(item, lane); });
}

static gpu::LaunchOp
launchWarps(ScalarBuilder &b, Value count,
            function_ref<void(Value item, Value lane)> body) {
  return createLaunch(b, divideUp(b, count, kSmallBlockSize / kWarpSize),
                      kSmallBlockSize, 0, [&](const Launch &launch) {
                        forEachWarp(b, launch.gridTeam(b), count, body);
                      });
}

static void finishOnce(const Point &row, Value lane, Value sum) {
  row.b.ifThen(row.b.equal(lane, row.b.index(0)), [&] { row.finish(sum); });
}

void nvvm::emitLaneOrder(ScalarBuilder &b, const Layout &layout, Team team) {
  // A grid's tiles need the registers that a larger batch would take.
  Rows rows{b, layout, std::min<int64_t>(stepsInFlight(layout), 8)};
  forEachWarp(
      b, team, productOf(b, rows.outer()), [&](Value position, Value lane) {
        Point row = rows.at(position);
        finishOnce(row, lane,
                   rows.termsOf(row, lane).ofAll(productOf(b, rows.inner())));
      });
}

void nvvm::launchLaneOrder(ScalarBuilder &b, const Layout &layout) {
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
    Type type = layout.nest.accumulatorType();
    Value numSums = b.mul(numRows, blocks);
    Value sums = b.make<memref::AllocOp>(
        MemRefType::get(ShapedType::kDynamic, type), numSums);
    launchWarps(b, numSums, [&](Value item, Value lane) {
      Value first = b.mul(b.rem(item, blocks), b.index(kLaneBlock));
      Value sum =
          rows.termsOf(rows.at(b.div(item, blocks)), lane)
              .ofBlock(first, b.min(b.sub(count, first), b.index(kLaneBlock)));
      b.ifThen(b.equal(lane, b.index(0)),
               [&] { b.make<memref::StoreOp>(sum, sums, item); });
    });
    // One warp may be all there is, so it needs many loads in flight.
    gpu::LaunchOp last =
        launchWarps(b, numRows, [&](Value position, Value lane) {
          Value first = b.mul(position, blocks);
          WarpSum blockSums{b, lane, b.zero(type),
                            [&](Value block, Value acc) {
                              return b.add(acc, b.make<memref::LoadOp>(
                                                    sums, b.add(first, block)));
                            },
                            /*batch=*/64};
          finishOnce(rows.at(position), lane, blockSums.ofAll(blocks));
        });
    setRegisterBudget(last, kAllRegisters);
    return Values();
  };
  b.ifElse(b.lessEqual(count, b.index(kLaneBlock)), shortRows, longRows);
}
