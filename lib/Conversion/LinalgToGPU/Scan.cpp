// A cumulative sum. Along the last axis a warp scans a run of 64 with shuffles,
// lane t holding elements t and t + 32. A scanned element depends only on those
// before it, so one warp can go along a whole row: it keeps the unfinished run
// of totals at each level, and scans that again whenever a total joins it.

#include "Emitters.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/TypeConverter.h"

using namespace tile;
using namespace tile::nvvm;

static constexpr int64_t kRun = 2 * kWarpSize;
/// The totals of the longest array come down to one run in these.
static constexpr size_t kMostLevels = 7;
/// With fewer rows than this, long ones need a warp for each run.
static constexpr int64_t kManyRows = 1024;

namespace {

using Run = Both<Value>;

struct Row {
  std::function<Value(Value position)> load;
  std::function<void(Value position, Value sum)> store;
  Value length;
};

class WarpScan {
public:
  WarpScan(ScalarBuilder &b, Type type, Value lane)
      : b(b), lane(lane),
        nothing(isa<FloatType>(type) ? b.real(type, -0.0) : b.zero(type)) {}

  Run scanRunOf(const Row &row, Value number) const;
  void store(const Row &row, Value number, Run sums, Value carry) const;
  Value elementOf(Run run, Value position) const;
  void scanRow(const Row &row) const;

  ScalarBuilder &b;
  Value lane;
  /// Adding it changes no bit.
  Value nothing;

private:
  Value positionOf(Value number, int64_t half) const {
    return b.add(b.mul(number, b.index(kRun)),
                 b.add(lane, b.index(half * kWarpSize)));
  }
  Run scan(Run run) const;
  Values addTotal(ValueRange levels, Value total, Value number) const;
};

} // namespace

Run WarpScan::scan(Run run) const {
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2) {
    Value from = b.both(b.sub(lane, b.index(distance)), b.index(kWarpSize - 1));
    Value low = shuffle(b, run[0], gpu::ShuffleMode::IDX, from),
          high = shuffle(b, run[1], gpu::ShuffleMode::IDX, from);
    Value wraps = b.less(lane, b.index(distance));
    run = {b.select(wraps, run[0], b.add(run[0], low)),
           b.add(run[1], b.select(wraps, low, high))};
  }
  return {run[0], b.add(run[1], run[0])};
}

Run WarpScan::scanRunOf(const Row &row, Value number) const {
  Run run;
  for (int64_t half : {0, 1}) {
    Value position = positionOf(number, half);
    run[half] = b.ifElse(
        b.less(position, row.length),
        [&] { return Values{row.load(position)}; },
        [&] { return Values{nothing}; })[0];
  }
  return scan(run);
}

void WarpScan::store(const Row &row, Value number, Run sums,
                     Value carry) const {
  for (int64_t half : {0, 1}) {
    Value position = positionOf(number, half);
    b.ifThen(b.less(position, row.length),
             [&] { row.store(position, b.add(sums[half], carry)); });
  }
}

Value WarpScan::elementOf(Run run, Value position) const {
  Value size = b.index(kWarpSize);
  return shuffle(b, b.select(b.less(position, size), run[0], run[1]),
                 gpu::ShuffleMode::IDX, b.rem(position, size));
}

/// Each level is three values: what the level below adds to its next run, and
/// its own run. `total` is that of run `number` of the level below.
Values WarpScan::addTotal(ValueRange levels, Value total, Value number) const {
  if (levels.empty())
    return {};
  ValueRange above = levels.drop_front(3);
  Value slot = b.rem(number, b.index(kRun));
  Run run;
  for (int64_t half : {0, 1})
    run[half] = b.select(b.equal(slot, positionOf(b.index(0), half)), total,
                         levels[1 + half]);
  Value sum = elementOf(scan(run), slot);
  Values next{above.empty() ? sum : b.add(sum, above[0]), run[0], run[1]};
  next.append(b.ifElse(
      b.equal(slot, b.index(kRun - 1)),
      [&] { return addTotal(above, sum, b.div(number, b.index(kRun))); },
      [&] { return Values(above); }));
  return next;
}

void WarpScan::scanRow(const Row &row) const {
  size_t numLevels = 0;
  int64_t most = getConstantIntValue(row.length).value_or(INT64_MAX);
  for (int64_t span = kRun; span < most && numLevels < kMostLevels;
       span *= kRun)
    ++numLevels;
  b.forLoop(
      b.index(0), divideUp(b, row.length, kRun), b.index(1),
      Values(3 * numLevels, nothing), [&](Value number, ValueRange levels) {
        Run sums = scanRunOf(row, number);
        store(row, number, sums, levels.empty() ? nothing : levels[0]);
        return addTotal(levels, elementOf(sums, b.index(kRun - 1)), number);
      });
}

static Row rowOf(ScalarBuilder &b, const Layout &layout, Value number) {
  Values outer = delinearize(b, number, ArrayRef(layout.extents).drop_back());
  auto at = [&b, &layout, outer](Value position) {
    Point point{b, layout, outer};
    point.indices.push_back(position);
    return point;
  };
  return {[&layout, at](Value position) {
            return at(position).load(layout.step[0]);
          },
          [&b, &layout, at](Value position, Value sum) {
            storeElement(b, sum, at(position).address(layout.writes[0]));
          },
          layout.extents.back()};
}

/// Each run is scanned twice: for its total, and again when those are summed.
static void scanLongRows(ScalarBuilder &b, const Layout &layout, Value rows) {
  Type type = layout.nest.accumulatorType();
  Value runs = divideUp(b, layout.extents.back(), kRun),
        all = b.mul(rows, runs);
  Value totals =
      b.make<memref::AllocOp>(MemRefType::get(ShapedType::kDynamic, type), all);
  launchWarps(b, all, [&](Value item, Value lane) {
    Run sums =
        WarpScan(b, type, lane)
            .scanRunOf(rowOf(b, layout, b.div(item, runs)), b.rem(item, runs));
    b.ifThen(b.equal(lane, b.index(kWarpSize - 1)),
             [&] { b.make<memref::StoreOp>(sums[1], totals, item); });
  });
  launchWarps(b, rows, [&](Value row, Value lane) {
    Value first = b.mul(row, runs);
    WarpScan(b, type, lane)
        .scanRow({[&](Value i) -> Value {
                    return b.make<memref::LoadOp>(totals, b.add(first, i));
                  },
                  [&](Value i, Value sum) {
                    b.make<memref::StoreOp>(sum, totals, b.add(first, i));
                  },
                  runs});
  });
  launchWarps(b, all, [&](Value item, Value lane) {
    WarpScan warp(b, type, lane);
    Row row = rowOf(b, layout, b.div(item, runs));
    Value number = b.rem(item, runs);
    Value carry = b.ifElse(
        b.equal(number, b.index(0)), [&] { return Values{warp.nothing}; },
        [&] {
          return Values{
              b.make<memref::LoadOp>(totals, b.sub(item, b.index(1)))};
        })[0];
    warp.store(row, number, warp.scanRunOf(row, number), carry);
  });
}

static void scanAlongRows(ScalarBuilder &b, const Layout &layout, Value rows,
                          const GridBlock *block) {
  auto scanOne = [&](Value row, Value lane) {
    WarpScan(b, layout.nest.accumulatorType(), lane)
        .scanRow(rowOf(b, layout, row));
  };
  if (block)
    return forEachWarp(b, block->launch.blockTeam(b), rows, scanOne);
  b.ifElse(
      b.both(b.less(b.index(kRun * kRun), layout.extents.back()),
             b.less(rows, b.index(kManyRows))),
      [&] {
        scanLongRows(b, layout, rows);
        return Values();
      },
      [&] {
        launchWarps(b, rows, scanOne);
        return Values();
      });
}

static void scanInOrder(ScalarBuilder &b, const Layout &layout, Value columns,
                        const GridBlock *block) {
  auto scanAll = [&](Team team) {
    b.forLoop(team.rank, columns, team.size, [&](Value number) {
      Row row = rowOf(b, layout, number);
      b.forLoop(b.index(0), row.length, b.index(1),
                WarpScan(b, layout.nest.accumulatorType(), nullptr).nothing,
                [&](Value position, ValueRange before) {
                  Value sum = b.add(before[0], row.load(position));
                  row.store(position, sum);
                  return Values{sum};
                });
    });
  };
  if (block)
    return scanAll(block->launch.blockTeam(b));
  createLaunch(b, divideUp(b, columns, kSmallBlockSize), kSmallBlockSize, 0,
               [&](const Launch &launch) { scanAll(launch.gridTeam(b)); });
}

void nvvm::emitScan(ScanOp scan, const GridBlock *block) {
  ScalarBuilder b(scan);
  StageBuilder step(b.getContext(), b.getLoc());
  Nest nest = createScanNest(scan, step);
  Layout layout(b, nest,
                [&](Value buffer) { return createAddress(b, buffer); });
  (scan.isAlongRows() ? scanAlongRows : scanInOrder)(
      b, layout, productOf(b, ArrayRef(layout.extents).drop_back()), block);
}
