#include "Lanes.h"

#include "Loops.h"
#include "tile/Conversion/LaneOrder.h"

using namespace tile;
using namespace tile::cpu;

LaneEmitter::LaneEmitter(ScalarBuilder &b, const Layout &layout,
                         const Schedule &schedule, Values indices)
    : b(b), layout(layout), schedule(schedule), indices(std::move(indices)),
      loop(schedule.vectors.loop) {
  for (Value accumulator : layout.nest.step.accumulatorsOut())
    held.emplace_back(layout.nest.finish.writes.front()).element = accumulator;
}

Values LaneEmitter::runScalar(const Stage &stage, ArrayRef<Stream> reads,
                              ValueRange accumulators) {
  Values elements;
  for (const Stream &read : reads)
    elements.push_back(loadScalar(b, read, read.addressAt(b, indices)));
  return stage.instantiate(b, elements, accumulators);
}

Stream LaneEmitter::laneStream(ValueRange lanes, size_t accumulator,
                               Value lane) {
  Stream stream = contiguousStream(
      b, held[accumulator],
      schedule.vectors.backEnd->addressOf(b, lanes[accumulator]), loop,
      layout.numLoops());
  stream.base = stream.advance(b, stream.base, loop, lane);
  return stream;
}

Values LaneEmitter::loadLanes(Strip &strip, ValueRange lanes, Value lane) {
  return llvm::map_to_vector(llvm::seq(lanes.size()), [&](size_t i) {
    Stream stream = laneStream(lanes, i, lane);
    return strip.load(stream, stream.base);
  });
}

void LaneEmitter::storeLanes(Strip &strip, ValueRange values, ValueRange lanes,
                             Value lane) {
  for (auto [i, value] : llvm::enumerate(strip.broadcastAll(values))) {
    Stream stream = laneStream(lanes, i, lane);
    strip.store(stream, stream.base, value);
  }
}

void LaneEmitter::forEachGroup(function_ref<void(Value, Value)> body) {
  const Vectors &vectors = schedule.vectors;
  Value all = b.index(kLanes);
  Value vl = vectors.nextLength(b, b.min(vectors.capacity(b), all));
  if (isConstantIntValue(vl, kLanes))
    return body(b.index(0), vl);
  repeatWhileAtLeast(b, b.index(1), all, [&](ValueRange left) {
    body(b.sub(all, left[0]), vl);
    return Values{b.sub(left[0], vl)};
  });
}

void LaneEmitter::fill(ValueRange lanes, ValueRange values) {
  forEachGroup([&](Value lane, Value vl) {
    storeLanes(*schedule.vectors.strip(b, vl), values, lanes, lane);
  });
}

/// A strip ends where the lanes do, or the innermost loop. Each loop's index
/// then moves on like a digit of a counter.
void LaneEmitter::accumulateInMemory(const Vectors &vectors, ValueRange lanes,
                                     Value first, Value length) {
  ValueRange extents =
      ValueRange(layout.extents).drop_front(layout.numParallel);
  b.ifThen(b.less(b.index(0), length), [&] {
    Values state{length};
    state.append(delinearize(b, first, extents));
    repeatWhileAtLeast(b, b.index(1), state, [&](ValueRange carried) {
      Values next(carried), at = indices;
      llvm::copy(carried.drop_front(), at.begin() + layout.numParallel);
      Value lane = b.rem(b.sub(length, next[0]), b.index(kLanes));
      Value vl = vectors.nextLength(
          b, b.min(b.min(next[0], b.sub(b.index(kLanes), lane)),
                   b.sub(extents.back(), next.back())));
      std::unique_ptr<Strip> strip = vectors.strip(b, vl);
      Values before = loadLanes(*strip, lanes, lane);
      storeLanes(*strip,
                 strip->runAt(layout.nest.step, layout.step, at, before), lanes,
                 lane);

      next[0] = b.sub(next[0], vl);
      Value carry = vl;
      for (size_t dim = extents.size(); dim-- > 0;) {
        Value moved = b.add(next[1 + dim], carry);
        Value wraps = b.equal(moved, extents[dim]);
        next[1 + dim] = b.select(wraps, b.index(0), moved);
        carry = b.select(wraps, b.index(1), b.index(0));
      }
      return next;
    });
  });
}

/// With several reduction loops a row may start at any lane, so the lanes stay
/// in memory.
Values LaneEmitter::reduceBlock(ValueRange lanes, Value first, Value length) {
  if (loop == layout.numParallel) {
    accumulateRun(lanes, first, length);
    return fold(lanes);
  }
  Vectors vectors = schedule.vectors;
  if (!schedule.edgeLanes.empty())
    vectors.lanes = schedule.edgeLanes.back();
  fill(lanes, start);
  accumulateInMemory(vectors, lanes, first, length);
  return fold(lanes);
}

Values LaneEmitter::reduce(Operation *op, Value count) {
  auto one = [&](ValueRange lanes, Value first, Value length) {
    return reduceBlock(lanes, first, length);
  };
  auto oneOfMany = [&](ValueRange lanes, Value first, Value length) {
    return reduceOneOfMany(lanes, first, length);
  };
  auto fillLanes = [&](ValueRange lanes, ValueRange values) {
    fill(lanes, values);
  };
  auto foldLanes = [&](ValueRange lanes) { return fold(lanes); };
  return emitLaneOrder(b, op, layout.nest.accumulatorTypes(),
                       layout.nest.combiner, count,
                       {one, fillLanes, foldLanes, oneOfMany});
}

void LaneEmitter::emit(Operation *op) {
  start = runScalar(layout.nest.start, layout.start);
  Values totals = reduce(
      op,
      productOf(b, ValueRange(layout.extents).drop_front(layout.numParallel)));
  for (auto [write, result] : llvm::zip(
           layout.writes, runScalar(layout.nest.finish, layout.finish, totals)))
    storeElement(b, result, write.addressAt(b, indices));
}
