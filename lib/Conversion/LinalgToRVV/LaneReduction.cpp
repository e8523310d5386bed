// Reductions in the lane order. A register group holds as many of the 64 lanes
// as it can, and a block is passed over once for each such group.

#include "Emitters.h"
#include "Loops.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/LaneOrder.h"

using namespace tile;
using namespace tile::rvv;

namespace {

/// The lanes that fill a register at the least VLEN.
constexpr int64_t kPiece = 4;

class LaneEmitter {
public:
  LaneEmitter(ScalarBuilder &b, const Layout &layout, const Schedule &schedule,
              Values indices)
      : b(b), layout(layout), schedule(schedule), indices(std::move(indices)),
        element(layout.nest.accumulatorType()), loop(schedule.vectors.loop) {}

  void emit(Operation *op);

private:
  Values runScalar(const Stage &stage, ArrayRef<Stream> reads, Value acc = {});
  Value laneAddress(Value lanes, Value lane);
  Value loadLanes(const Vectors &vectors, Value lanes, Value lane, Value vl) {
    return b.make<rvv::LoadOp>(vectors.typeOf(element),
                               laneAddress(lanes, lane), Value(), vl, Value());
  }
  void storeLanes(Value vector, Value lanes, Value lane, Value vl) {
    b.make<rvv::StoreOp>(vector, laneAddress(lanes, lane), Value(), vl);
  }

  void forEachGroup(function_ref<void(Value lane, Value vl)> body);
  Value step(Value vl, ArrayRef<Value> at, Value acc, bool keepsTail);

  void fill(Value lanes, Value value);
  Value accumulateGroup(Value lane, Value vl, Value first, Value length);
  void accumulateRun(Value lanes, Value first, Value length);
  void accumulateRows(Value lanes, Value first, Value length);
  Value fold(Value lanes);
  Value foldPiece(Value piece, Value lanes);
  Value foldGroup(Vectors vectors, Value sums, Value lanes);
  Value sumThroughMemory(Operation *op, Value count);
  Value sumInRegisters(Value lanes, Value first, Value length);
  Value sumBlock(ArrayRef<int64_t> wholeLanes, Value lanes, Value first,
                 Value length);

  ScalarBuilder &b;
  const Layout &layout;
  const Schedule &schedule;
  Values indices;
  Type element;
  unsigned loop;
  Value start;
};

} // namespace

Values LaneEmitter::runScalar(const Stage &stage, ArrayRef<Stream> reads,
                              Value acc) {
  Values elements;
  for (const Stream &read : reads)
    elements.push_back(loadScalar(b, read, read.addressAt(b, indices)));
  return stage.instantiate(b, elements, acc);
}

Value LaneEmitter::laneAddress(Value lanes, Value lane) {
  return offsetBy(b, b.make<AddressOp>(lanes),
                  b.mul(lane, b.index(bytesOf(element))));
}

void LaneEmitter::forEachGroup(function_ref<void(Value, Value)> body) {
  Value all = b.index(kLanes);
  Value vl =
      createVL(b, schedule.vectors, b.min(createVL(b, schedule.vectors), all));
  repeatWhileAtLeast(b, b.index(1), all, [&](ValueRange left) {
    body(b.sub(all, left[0]), vl);
    return Values{b.sub(left[0], vl)};
  });
}

Value LaneEmitter::step(Value vl, ArrayRef<Value> at, Value acc,
                        bool keepsTail) {
  Strip strip(b, schedule.vectors, vl);
  Value next = strip.run(
      layout.nest.step,
      [&](size_t i) {
        return strip.load(layout.step[i], layout.step[i].addressAt(b, at));
      },
      acc)[0];
  return keepsTail ? strip.withTail(next, acc) : strip.broadcast(next);
}

void LaneEmitter::fill(Value lanes, Value value) {
  forEachGroup([&](Value lane, Value vl) {
    storeLanes(Strip(b, schedule.vectors, vl).broadcast(value), lanes, lane,
               vl);
  });
}

/// With one reduction loop, `vl` lanes from `lane` stay in registers.
Value LaneEmitter::accumulateGroup(Value lane, Value vl, Value first,
                                   Value length) {
  const Vectors &vectors = schedule.vectors;
  Value turns = b.div(length, b.index(kLanes));
  Value whole = b.mul(turns, b.index(kLanes));
  Values at = indices;
  at[loop] = b.add(first, lane);
  PipelinedReduction pipeline{layout.nest.step, vectors, vl,
                              schedule.unroll,  {},      {{}}};
  for (const Stream &read : layout.step) {
    pipeline.readsOf[0].push_back(pipeline.cursors.size());
    pipeline.cursors.push_back({&read, read.addressAt(b, at),
                                b.mul(read.strides[loop], b.index(kLanes))});
  }
  auto begin = [&] { return Values{Strip(b, vectors, vl).broadcast(start)}; };
  Value acc = b.ifElse(
      b.less(b.index(0), turns),
      [&] { return pipeline.emit(b, turns, begin()); }, begin)[0];

  if (isConstantIntValue(b.sub(length, whole), 0))
    return acc;
  at[loop] = b.add(at[loop], whole);
  Value rest = b.sub(b.sub(length, whole), lane);
  if (!isConstantIntValue(vl, kLanes))
    rest = b.min(rest, vl);
  return b.ifElse(
      b.less(b.index(0), rest),
      [&] { return Values{step(rest, at, acc, true)}; },
      [&] { return Values{acc}; })[0];
}

void LaneEmitter::accumulateRun(Value lanes, Value first, Value length) {
  forEachGroup([&](Value lane, Value vl) {
    storeLanes(accumulateGroup(lane, vl, first, length), lanes, lane, vl);
  });
}

/// With several, a row may start at any lane, so the lanes stay in memory.
void LaneEmitter::accumulateRows(Value lanes, Value first, Value length) {
  fill(lanes, start);
  ValueRange extents =
      ValueRange(layout.extents).drop_front(layout.numParallel);
  b.ifThen(b.less(b.index(0), length), [&] {
    Values state{length};
    state.append(delinearize(b, first, extents));
    repeatWhileAtLeast(b, b.index(1), state, [&](ValueRange carried) {
      Values next(carried), at = indices;
      llvm::copy(carried.drop_front(), at.begin() + layout.numParallel);
      Value lane = b.rem(b.sub(length, next[0]), b.index(kLanes));
      Value vl = createVL(b, schedule.vectors,
                          b.min(b.min(next[0], b.sub(b.index(kLanes), lane)),
                                b.sub(extents.back(), next.back())));
      Value acc = loadLanes(schedule.vectors, lanes, lane, vl);
      storeLanes(step(vl, at, acc, false), lanes, lane, vl);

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

static Value sumByHalving(Values terms, function_ref<Value(Value, Value)> add) {
  for (size_t half = terms.size() / 2; half >= 1; half /= 2)
    for (size_t i : llvm::seq(half))
      terms[i] = add(terms[i], terms[i + half]);
  return terms.front();
}

/// The last levels are quicker on scalars, whose latency is shorter.
Value LaneEmitter::foldPiece(Value piece, Value lanes) {
  storeLanes(piece, lanes, b.index(0), b.index(kPiece));
  Values sums;
  for (int64_t lane : llvm::seq(kPiece))
    sums.push_back(b.make<memref::LoadOp>(lanes, b.index(lane)));
  return sumByHalving(sums, [&](Value x, Value y) { return b.add(x, y); });
}

Value LaneEmitter::fold(Value lanes) {
  Vectors vectors = schedule.vectors;
  vectors.lanes = kPiece / kMinScale;
  Value vl = b.index(kPiece);
  Strip strip(b, vectors, vl);
  // Each add of the first level is issued while the next pair is loading.
  auto piece = [&](int64_t lane) {
    return loadLanes(vectors, lanes, b.index(lane), vl);
  };
  Values pieces;
  Value low = piece(0), high = piece(kLanes / 2);
  for (int64_t next = kPiece; next <= kLanes / 2; next += kPiece) {
    Value nextLow, nextHigh;
    if (next < kLanes / 2) {
      nextLow = piece(next);
      nextHigh = piece(next + kLanes / 2);
    }
    pieces.push_back(
        strip.add(std::exchange(low, nextLow), std::exchange(high, nextHigh)));
  }
  return foldPiece(
      sumByHalving(pieces, [&](Value x, Value y) { return strip.add(x, y); }),
      lanes);
}

/// The halves of a group of exactly 64 lanes are registers, down to LMUL 1.
Value LaneEmitter::foldGroup(Vectors vectors, Value sums, Value lanes) {
  int64_t half = kLanes / 2;
  for (; vectors.lanes * bytesOf(element) * 8 > kBitsPerScale; half /= 2) {
    vectors.lanes /= 2;
    auto part = [&](int64_t first) -> Value {
      return b.make<LLVM::vector_extract>(vectors.typeOf(element), sums, first);
    };
    Value low = part(0);
    sums = Strip(b, vectors, b.index(half)).add(low, part(vectors.lanes));
  }
  for (Value vl = b.index(half); half >= kPiece; half /= 2) {
    Value high = b.make<ComputeOp>(
        sums.getType(), "vslidedown",
        ValueRange{b.make<LLVM::PoisonOp>(sums.getType()), sums, b.index(half)},
        vl, Value());
    sums = Strip(b, vectors, vl).add(sums, high);
  }
  return foldPiece(sums, lanes);
}

Value LaneEmitter::sumThroughMemory(Operation *op, Value count) {
  auto accumulate = [&](Value lanes, Value first, Value length) {
    if (loop == layout.numParallel)
      accumulateRun(lanes, first, length);
    else
      accumulateRows(lanes, first, length);
  };
  auto clear = [&](Value lanes) { fill(lanes, b.zero(element)); };
  auto sumLanes = [&](Value lanes) { return fold(lanes); };
  auto oneOfMany = [&](Value lanes, Value first, Value length) {
    return sumBlock(schedule.wholeLanes, lanes, first, length);
  };
  LaneOps ops{accumulate, clear, sumLanes};
  if (!schedule.wholeLanes.empty())
    ops.sumBlock = oneOfMany;
  return emitLaneOrder(b, op, element, count, ops);
}

Value LaneEmitter::sumInRegisters(Value lanes, Value first, Value length) {
  return foldGroup(schedule.vectors,
                   accumulateGroup(b.index(0), b.index(kLanes), first, length),
                   lanes);
}

/// In registers if one of `wholeLanes` suits the hardware.
Value LaneEmitter::sumBlock(ArrayRef<int64_t> wholeLanes, Value lanes,
                            Value first, Value length) {
  if (wholeLanes.empty()) {
    accumulateRun(lanes, first, length);
    return fold(lanes);
  }
  Schedule whole = schedule;
  whole.vectors.lanes = wholeLanes.front();
  LaneEmitter inRegisters(b, layout, whole, indices);
  inRegisters.start = start;
  return b.ifElse(
      b.equal(createVL(b, whole.vectors), b.index(kLanes)),
      [&] { return Values{inRegisters.sumInRegisters(lanes, first, length)}; },
      [&] {
        return Values{sumBlock(wholeLanes.drop_front(), lanes, first, length)};
      })[0];
}

void LaneEmitter::emit(Operation *op) {
  start = runScalar(layout.nest.start, layout.start)[0];
  Value count =
      productOf(b, ValueRange(layout.extents).drop_front(layout.numParallel));
  Value total = schedule.staysInRegisters
                    ? sumInRegisters(createLaneBuffer(op, kLanes, element),
                                     b.index(0), count)
                    : sumThroughMemory(op, count);
  for (auto [write, result] : llvm::zip(
           layout.writes, runScalar(layout.nest.finish, layout.finish, total)))
    storeElement(b, result, write.addressAt(b, indices));
}

void rvv::emitLaneReduction(ScalarBuilder &b, Operation *op,
                            const Layout &layout, const Schedule &schedule) {
  forOuterLoops(b, layout, {}, [&](const Values &indices) {
    LaneEmitter(b, layout, schedule, indices).emit(op);
  });
}
