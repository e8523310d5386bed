// The lane order for many short rows. Each term has one of the order's lanes to
// itself, and a vector holds that lane of many rows, so no sum crosses a
// vector.

#include "Emitters.h"
#include "Loops.h"
#include "tile/Conversion/LaneOrder.h"
#include "tile/Dialect/RVV/RVVOps.h"

using namespace tile;
using namespace tile::rvv;

/// The most that a vector takes on the stack.
static constexpr int64_t kVectorBytes = 256;

static void sumRows(ScalarBuilder &b, const Layout &layout,
                    const Vectors &vectors, Values indices, Value vl,
                    Value lanes) {
  Type element = layout.nest.accumulatorType();
  Value zero = b.zero(element), one = b.index(1);
  auto addressOf = [&](Value lane) {
    return offsetBy(b, lanes, b.mul(lane, b.index(kVectorBytes)));
  };
  auto load = [&](Value lane) -> Value {
    return b.make<rvv::LoadOp>(vectors.typeOf(element), addressOf(lane),
                               Value(), vl, Value());
  };
  auto store = [&](Value sums, Value lane) {
    b.make<rvv::StoreOp>(sums, addressOf(lane), Value(), vl);
  };
  auto run = [&](Strip &strip, const Stage &stage, ArrayRef<Stream> reads,
                 Value acc) {
    return strip.run(
        stage,
        [&](size_t i) {
          return strip.load(reads[i], reads[i].addressAt(b, indices));
        },
        acc);
  };

  Value terms = layout.extents.back();
  b.forLoop(b.index(0), terms, one, [&](Value lane) {
    indices.back() = lane;
    Strip strip(b, vectors, vl);
    store(strip.broadcast(run(strip, layout.nest.step, layout.step, zero)[0]),
          lane);
  });
  indices.back() = nullptr;
  repeatWhileAtLeast(
      b, one, {b.index(kShortRow / 2), terms}, [&](ValueRange level) {
        Value half = level[0], present = level[1];
        b.forLoop(half, present, one, [&](Value high) {
          Value low = b.sub(high, half), sums = load(low);
          store(Strip(b, vectors, vl).add(sums, load(high)), low);
        });
        return Values{b.div(half, b.index(2)), b.min(present, half)};
      });

  // All that the lanes without a term do is turn a sum of -0 into +0.
  Strip strip(b, vectors, vl);
  Value sums = strip.add(load(b.index(0)), zero);
  for (auto [write, result] : llvm::zip(
           layout.writes, run(strip, layout.nest.finish, layout.finish, sums)))
    strip.store(write, write.addressAt(b, indices), result);
}

void rvv::emitShortRows(ScalarBuilder &b, Operation *op, const Layout &layout,
                        const Schedule &schedule) {
  const Vectors &vectors = schedule.vectors;
  Type element = layout.nest.accumulatorType();
  int64_t most = kVectorBytes / bytesOf(element);
  Value lanes =
      b.make<AddressOp>(createLaneBuffer(op, kShortRow * most, element));
  forOuterLoops(b, layout, {vectors.loop}, [&](Values indices) {
    forEachPiece(b, layout.extents[vectors.loop],
                 b.min(createVL(b, vectors), b.index(most)),
                 [&](Value first, Value vl) {
                   indices[vectors.loop] = first;
                   sumRows(b, layout, vectors, indices, vl, lanes);
                 });
  });
}
