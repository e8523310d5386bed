// The lane order for many rows that are short, or that lie side by side. A
// vector holds one of the order's lanes for many rows, so no sum crosses a
// vector.

#include "Emitters.h"
#include "Loops.h"
#include "tile/Conversion/LaneOrder.h"

using namespace tile;
using namespace tile::cpu;

/// The most that a vector takes on the stack, and that all of them do.
static constexpr int64_t kVectorBytes = 256, kBufferBytes = 8192;

static int64_t bytesOfLane(const Schedule &schedule) {
  return std::min(kVectorBytes, kBufferBytes / schedule.lanesInUse);
}

/// Hands on the terms that segments can load, and returns how many those are.
static Value
takeInSegments(ScalarBuilder &b, const Layout &layout, const Schedule &schedule,
               Values indices, Value vl,
               function_ref<void(Strip &, Value lane, Value term)> take) {
  Value done = b.index(0), terms = layout.extents.back();
  Value zero = b.zero(layout.nest.accumulatorType());
  for (unsigned count = schedule.unroll; count > 1; --count) {
    Value step = b.index(count),
          end = b.sub(terms, b.rem(b.sub(terms, done), step));
    b.forLoop(std::exchange(done, end), end, step, [&](Value first) {
      std::unique_ptr<Strip> strip = schedule.vectors.strip(b, vl);
      indices.back() = first;
      Values addresses =
          llvm::map_to_vector(layout.step, [&](const Stream &read) {
            return read.addressAt(b, indices);
          });
      Value lane = first;
      for (const Values &elements : strip->loadSteps(
               layout.step, addresses, layout.numParallel, count)) {
        Values sums = strip->run(
            layout.nest.step, [&](size_t i) { return elements[i]; }, zero);
        take(*strip, lane, strip->broadcast(sums[0]));
        lane = b.add(lane, b.index(1));
      }
    });
  }
  return done;
}

static void sumRows(ScalarBuilder &b, const Layout &layout,
                    const Schedule &schedule, Values indices, Value vl,
                    Value lanes) {
  const Vectors &vectors = schedule.vectors;
  Type element = layout.nest.accumulatorType();
  Value zero = b.zero(element), one = b.index(1);
  Access sum = layout.nest.finish.writes.front();
  sum.element = layout.nest.step.accumulatorOut;
  Stream held =
      contiguousStream(b, sum, lanes, vectors.loop, layout.numLoops());
  auto addressOf = [&](Value lane) {
    return offsetBy(b, lanes, b.mul(lane, b.index(bytesOfLane(schedule))));
  };

  Value terms = layout.extents.back();
  Value used = b.min(terms, b.index(schedule.lanesInUse));
  auto addTerm = [&](Value term, ValueRange before) {
    indices.back() = term;
    std::unique_ptr<Strip> strip = vectors.strip(b, vl);
    return strip->broadcastAll(
        strip->runAt(layout.nest.step, layout.step, indices, before));
  };
  Value done = b.index(0);
  if (schedule.stepsInSquares)
    done = takeInSegments(b, layout, schedule, indices, vl,
                          [&](Strip &strip, Value lane, Value term) {
                            strip.store(held, addressOf(lane), term);
                          });
  b.forLoop(done, used, one, [&](Value lane) {
    Values sums = addTerm(lane, zero);
    if (schedule.lanesInUse == kLanes)
      sums = b.forLoop(b.add(lane, b.index(kLanes)), terms, b.index(kLanes),
                       sums, addTerm);
    vectors.strip(b, vl)->store(held, addressOf(lane), sums[0]);
  });
  indices.back() = nullptr;
  repeatWhileAtLeast(
      b, one, {b.index(schedule.lanesInUse / 2), used}, [&](ValueRange level) {
        Value half = level[0], present = level[1];
        b.forLoop(half, present, one, [&](Value high) {
          std::unique_ptr<Strip> strip = vectors.strip(b, vl);
          Value low = addressOf(b.sub(high, half));
          Value sums = strip->load(held, low);
          strip->store(held, low,
                       strip->add(sums, strip->load(held, addressOf(high))));
        });
        return Values{b.div(half, b.index(2)), b.min(present, half)};
      });

  // All that the lanes without a term do is turn a sum of -0 into +0.
  std::unique_ptr<Strip> strip = vectors.strip(b, vl);
  Value sums = strip->add(strip->load(held, lanes), zero);
  for (auto [write, result] :
       llvm::zip(layout.writes, strip->runAt(layout.nest.finish, layout.finish,
                                             indices, sums)))
    strip->store(write, write.addressAt(b, indices), result);
}

void cpu::emitShortRows(ScalarBuilder &b, Operation *op, const Layout &layout,
                        const Schedule &schedule) {
  const Vectors &vectors = schedule.vectors;
  Type element = layout.nest.accumulatorType();
  int64_t most = bytesOfLane(schedule) / bytesOf(element);
  Value lanes = vectors.backEnd->addressOf(
      b, createLaneBuffer(op, schedule.lanesInUse * most, element));
  forOuterLoops(b, layout, {vectors.loop}, [&](Values indices) {
    forEachPiece(b, layout.extents[vectors.loop],
                 b.min(vectors.capacity(b), b.index(most)),
                 [&](Value first, Value vl) {
                   indices[vectors.loop] = first;
                   sumRows(b, layout, schedule, indices, vl, lanes);
                 });
  });
}
