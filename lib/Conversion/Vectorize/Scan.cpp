// A cumulative sum in one pass. In the scan order an element depends only on
// those before it, so each strip of a run goes through all six steps at once:
//
//   for distance = 1, 2, ... 32
//     store the strip in that step's line, which has -0 in front
//     add the strip that starts `distance` earlier there
//
// The runs' totals go through the same steps one by one, each of which keeps
// the last `distance` that it met. So does each level of totals above.

#include "Emitters.h"
#include "Loops.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/LaneOrder.h"

using namespace tile;
using namespace tile::cpu;

static constexpr int64_t kRun = 64, kSteps = 6, kLine = kRun / 2 + kRun;
/// The totals of the longest array come down to one run in these.
static constexpr int64_t kLevels = 8;
/// Where the parts of the stack buffer start, in elements.
static constexpr int64_t kLastSums = kSteps * kLine,
                         kCarries = kLastSums + kRun,
                         kHistory = kCarries + kLevels + 1,
                         kEnd = kHistory + kLevels * kRun;

namespace {

class Scanner {
public:
  Scanner(ScalarBuilder &b, const Layout &layout, const BackEnd &backEnd);

  void scanRows(Operation *op);
  void scanInOrder();

private:
  void forEachStrip(Value length,
                    function_ref<void(Strip &, Value first, Value vl)> body);
  void scanRun(Values indices, Value first, Value length);
  void addTotal(Value number);
  Value addressOf(int64_t part, Value position) {
    return offsetBy(b, offsetBy(b, held.base, b.index(part * bytesOf(type))),
                    b.mul(position, b.index(bytesOf(type))));
  }
  void clear(int64_t part, int64_t count) {
    forEachStrip(b.index(count), [&](Strip &strip, Value first, Value) {
      strip.store(held, addressOf(part, first), strip.broadcast(nothing));
    });
  }

  ScalarBuilder &b;
  const Layout &layout;
  Type type;
  Vectors vectors;
  /// Adding it changes no bit.
  Value nothing;
  Stream held{};
};

} // namespace

Scanner::Scanner(ScalarBuilder &b, const Layout &layout, const BackEnd &backEnd)
    : b(b), layout(layout), type(layout.nest.accumulatorType()),
      nothing(isa<FloatType>(type) ? b.real(type, -0.0) : b.zero(type)) {
  const VectorMachine &machine = backEnd.machine;
  vectors.backEnd = &backEnd;
  vectors.lanes = (machine.hasVectorLength ? machine.maxGroup : 1) *
                  machine.registerBits / (8 * bytesOf(type));
}

void Scanner::forEachStrip(Value length,
                           function_ref<void(Strip &, Value, Value)> body) {
  Value left = length;
  auto takeStrips = [&](Value least, bool areWhole) {
    left = repeatWhileAtLeast(b, least, left, [&](ValueRange carried) {
      Value vl = areWhole ? least : vectors.nextLength(b, carried[0]);
      body(*vectors.strip(b, vl), b.sub(length, carried[0]), vl);
      return Values{b.sub(carried[0], vl)};
    })[0];
  };
  if (!vectors.machine().hasVectorLength)
    takeStrips(vectors.capacity(b), /*areWhole=*/true);
  takeStrips(b.index(1), /*areWhole=*/false);
}

void Scanner::scanRun(Values indices, Value first, Value length) {
  Value carry = loadElement(b, type, addressOf(kCarries, b.index(0)));
  const Stream &read = layout.step.front(), &write = layout.writes.front();
  forEachStrip(length, [&](Strip &strip, Value lane, Value) {
    indices.back() = b.add(first, lane);
    Value sums = strip.broadcast(strip.load(read, read.addressAt(b, indices)));
    for (int64_t step : llvm::seq(kSteps)) {
      int64_t line = step * kLine + kRun / 2;
      strip.store(held, addressOf(line, lane), sums);
      sums = strip.add(sums,
                       strip.load(held, addressOf(line - (1 << step), lane)));
    }
    strip.store(held, addressOf(kLastSums, lane), sums);
    strip.store(write, write.addressAt(b, indices), strip.add(sums, carry));
  });
}

/// Takes in the total of the run that was just scanned. One that ends a run of
/// totals goes on to the level above.
void Scanner::addTotal(Value number) {
  Value total =
      loadElement(b, type, addressOf(kLastSums + kRun - 1, b.index(0)));
  Value run = b.index(kRun), one = b.index(1);
  repeatUntilBelow(
      b, one, {one, b.index(0), number, total}, [&](ValueRange state) {
        Value level = state[1], slot = b.rem(state[2], run), sum = state[3];
        int64_t bytes = bytesOf(type);
        Value history = addressOf(kHistory, b.mul(level, run)),
              offset = b.mul(slot, b.index(bytes));
        for (int64_t distance = 1; distance < kRun; distance *= 2) {
          Value address = offsetBy(
              b,
              offsetBy(b, history,
                       b.both(offset, b.index((distance - 1) * bytes))),
              b.index(distance * bytes));
          Value earlier = loadElement(b, type, address);
          storeElement(b, sum, address);
          sum = b.select(b.less(slot, b.index(distance)), sum,
                         b.add(sum, earlier));
        }
        storeElement(
            b, b.add(sum, loadElement(b, type, addressOf(kCarries + 1, level))),
            addressOf(kCarries, level));
        return Values{b.div(b.add(slot, one), run), b.add(level, one),
                      b.div(state[2], run), sum};
      });
}

void Scanner::scanRows(Operation *op) {
  vectors.loop = layout.numParallel;
  held = contiguousStream(
      b, *layout.writes.front().access,
      vectors.backEnd->addressOf(b, createLaneBuffer(op, kEnd, type)),
      vectors.loop, layout.numLoops());
  clear(0, kLastSums);
  Value length = layout.extents.back(), run = b.index(kRun);
  // The last run, even a full one, has no total to pass on.
  Value whole =
      b.mul(b.div(b.max(b.sub(length, b.index(1)), b.index(0)), run), run);
  forOuterLoops(b, layout, {}, [&](const Values &indices) {
    clear(kCarries, kLevels + 1);
    b.forLoop(b.index(0), whole, run, [&](Value first) {
      scanRun(indices, first, run);
      addTotal(b.div(first, run));
    });
    scanRun(indices, whole, b.sub(length, whole));
  });
}

void Scanner::scanInOrder() {
  vectors.loop = layout.numParallel - 1;
  const Stream &read = layout.step.front(), &write = layout.writes.front();
  forOuterLoops(b, layout, {vectors.loop}, [&](Values indices) {
    forEachStrip(layout.extents[vectors.loop], [&](Strip &strip, Value first,
                                                   Value vl) {
      indices[vectors.loop] = first;
      b.forLoop(b.index(0), layout.extents.back(), b.index(1),
                strip.broadcast(nothing), [&](Value step, ValueRange before) {
                  indices.back() = step;
                  std::unique_ptr<Strip> inner = vectors.strip(b, vl);
                  Value sums = inner->add(
                      before[0], inner->load(read, read.addressAt(b, indices)));
                  inner->store(write, write.addressAt(b, indices), sums);
                  return Values{sums};
                });
    });
  });
}

void cpu::emitScan(ScalarBuilder &b, ScanOp scan, const Layout &layout,
                   const BackEnd &backEnd) {
  Scanner scanner(b, layout, backEnd);
  if (scan.isAlongRows())
    scanner.scanRows(scan);
  else
    scanner.scanInOrder();
}
