// Reductions in the lane order. A vector holds as many of the 64 lanes as fit
// in the registers, and a block is passed over once for each such group. The
// fold halves one vector of all 64.

#include "../Vectorize/Lanes.h"
#include "Strip.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace tile;
using namespace tile::simd;

namespace {

class LaneEmitter final : public cpu::LaneEmitter {
public:
  using cpu::LaneEmitter::LaneEmitter;

private:
  void accumulateRun(ValueRange lanes, Value first, Value length) override;
  Values fold(ValueRange lanes) override;

  Values stepInPart(const Vectors &vectors, ValueRange before, Value first,
                    Value vl);
  void accumulateRest(ValueRange lanes, Value first, Value length);
};

} // namespace

/// Takes `vl` terms from `first`, and leaves the other lanes as they were.
Values LaneEmitter::stepInPart(const Vectors &vectors, ValueRange before,
                               Value first, Value vl) {
  Strip part(b, vectors, vl);
  Values at = indices;
  at[loop] = first;
  Values next = part.runAt(layout.nest.step, layout.step, at, before);
  for (auto [value, old] : llvm::zip(next, before))
    value = part.withTail(value, old);
  return next;
}

/// Fewer than 64 terms. The lanes are stored whole, since a load waits long for
/// a masked store.
void LaneEmitter::accumulateRest(ValueRange lanes, Value first, Value length) {
  Vectors vectors = schedule.vectors;
  vectors.lanes = schedule.edgeLanes.back();
  Value step = b.index(vectors.lanes);
  b.forLoop(b.index(0), length, step, [&](Value lane) {
    Strip whole(b, vectors, step);
    Values before = loadLanes(whole, lanes, lane);
    Value term = b.add(first, lane), vl = b.min(b.sub(length, lane), step);
    storeLanes(whole, stepInPart(vectors, before, term, vl), lanes, lane);
  });
}

void LaneEmitter::accumulateRun(ValueRange lanes, Value first, Value length) {
  const Vectors &vectors = schedule.vectors;
  Value whole = b.both(length, b.index(-kLanes));
  Value rest = b.sub(length, whole);
  // A constant mask lets the lanes stay in their registers to the end.
  bool masksRest =
      vectors.lanes == kLanes && getConstantIntValue(rest) &&
      llvm::all_of(layout.step, [&](const Stream &read) {
        return Strip(b, vectors, rest).hasMasksFor(read.elementType());
      });
  bool hasRest = !isConstantIntValue(rest, 0);
  forEachGroup([&](Value lane, Value vl) {
    Strip strip(b, vectors, vl);
    Value origin = b.add(first, lane);
    Values sums = b.forLoop(origin, b.add(origin, whole), b.index(kLanes),
                            strip.broadcastAll(start),
                            [&](Value term, ValueRange carried) {
                              Values at = indices;
                              at[loop] = term;
                              Strip turn(b, vectors, vl);
                              return turn.broadcastAll(turn.runAt(
                                  layout.nest.step, layout.step, at, carried));
                            });
    if (hasRest && masksRest)
      sums = stepInPart(vectors, sums, b.add(first, whole), rest);
    storeLanes(strip, sums, lanes, lane);
  });
  if (hasRest && !masksRest)
    accumulateRest(lanes, b.add(first, whole), rest);
}

Values LaneEmitter::fold(ValueRange lanes) {
  Vectors vectors = schedule.vectors;
  vectors.lanes = kLanes;
  Strip all(b, vectors, b.index(kLanes));
  Values sums = loadLanes(all, lanes, b.index(0));
  while ((vectors.lanes /= 2) > 1) {
    auto half = [&](int64_t first) {
      return llvm::map_to_vector(sums, [&](Value vector) {
        return extractLanes(b, vector, first, vectors.lanes);
      });
    };
    Values low = half(0), high = half(vectors.lanes);
    sums = Strip(b, vectors, b.index(vectors.lanes))
               .combine(layout.nest.combiner, low, high);
  }
  auto lane = [&](int64_t position) {
    return llvm::map_to_vector(sums, [&](Value vector) -> Value {
      return b.make<vector::ExtractOp>(vector, position);
    });
  };
  Values low = lane(0), high = lane(1);
  return layout.nest.combiner.combine(b, low, high);
}

void BackEnd::emitLaneOrder(ScalarBuilder &b, Operation *op,
                            const Layout &layout, const Schedule &schedule,
                            const Values &indices) const {
  LaneEmitter(b, layout, schedule, indices).emit(op);
}
