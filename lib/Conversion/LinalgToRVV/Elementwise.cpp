// Strip-mined loops for a nest without a reduction.

#include "../Vectorize/Loops.h"
#include "BackEnd.h"
#include "Strip.h"

using namespace tile;
using namespace tile::rvv;

namespace {

/// Loops carry the elements left, then an address for each read and each write.
class ElementwiseEmitter {
public:
  ElementwiseEmitter(ScalarBuilder &b, const Layout &layout,
                     const Schedule &schedule)
      : b(b), layout(layout), schedule(schedule), loop(schedule.vectors.loop) {}

  void emitRow(ArrayRef<Value> indices);

private:
  Values plainStrip(Values state);
  Values pipelinedStrips(Values state, Value vlmax);
  Values loadAll(Strip &strip, Values &state, Value vl);
  void storeAll(Strip &strip, Values &state, Value vl, ValueRange results);
  Value load(Strip &strip, Values &state, Value vl, size_t read);

  ScalarBuilder &b;
  const Layout &layout;
  const Schedule &schedule;
  unsigned loop;
  /// The elements that are the same all along the row; null for the others.
  Values invariants;
};

} // namespace

Value ElementwiseEmitter::load(Strip &strip, Values &state, Value vl,
                               size_t read) {
  if (invariants[read])
    return invariants[read];
  const Stream &stream = layout.finish[read];
  Value &address = state[1 + read];
  Value element = strip.load(stream, address);
  address = stream.advance(b, address, loop, vl);
  return element;
}

Values ElementwiseEmitter::loadAll(Strip &strip, Values &state, Value vl) {
  return llvm::map_to_vector(llvm::seq(layout.finish.size()), [&](size_t read) {
    return load(strip, state, vl, read);
  });
}

void ElementwiseEmitter::storeAll(Strip &strip, Values &state, Value vl,
                                  ValueRange results) {
  for (auto [i, stream] : llvm::enumerate(layout.writes)) {
    Value &address = state[1 + layout.finish.size() + i];
    strip.store(stream, address, results[i]);
    address = stream.advance(b, address, loop, vl);
  }
}

Values ElementwiseEmitter::plainStrip(Values state) {
  Value vl = schedule.vectors.nextLength(b, state[0]);
  Strip strip(b, schedule.vectors, vl);
  Values results = strip.run(layout.nest.finish, [&](size_t read) {
    return load(strip, state, vl, read);
  });
  state[0] = b.sub(state[0], vl);
  storeAll(strip, state, vl, results);
  return state;
}

/// Whole strips, each loaded between the arithmetic and the store of the one
/// before it. A result may be an input's own buffer: strips never overlap.
Values ElementwiseEmitter::pipelinedStrips(Values state, Value vlmax) {
  size_t size = state.size();
  auto runStrip = [&](Values &state, bool loadsNext) {
    Strip strip(b, schedule.vectors, vlmax);
    Values results = strip.run(layout.nest.finish,
                               [&](size_t read) { return state[size + read]; });
    state.truncate(size);
    if (loadsNext)
      state.append(loadAll(strip, state, vlmax));
    storeAll(strip, state, vlmax, results);
  };
  Strip first(b, schedule.vectors, vlmax);
  state.append(loadAll(first, state, vlmax));
  state[0] = b.sub(state[0], vlmax);
  Value turn = b.mul(vlmax, b.index(schedule.unroll));
  state = cpu::repeatWhileAtLeast(b, turn, state, [&](ValueRange carried) {
    Values next(carried);
    for (unsigned i = 0; i < schedule.unroll; ++i)
      runStrip(next, /*loadsNext=*/true);
    next[0] = b.sub(next[0], turn);
    return next;
  });
  runStrip(state, /*loadsNext=*/false);
  return state;
}

void ElementwiseEmitter::emitRow(ArrayRef<Value> indices) {
  Values state{layout.extents[loop]};
  for (const Stream &stream :
       llvm::concat<const Stream>(layout.finish, layout.writes))
    state.push_back(stream.addressAt(b, indices));
  // An empty row may have no element to load.
  b.ifThen(b.less(b.index(0), state[0]), [&] {
    invariants.clear();
    for (auto [i, read] : llvm::enumerate(layout.finish))
      invariants.push_back(read.spacing(loop) == Spacing::Invariant
                               ? cpu::loadScalar(b, read, state[1 + i])
                               : Value());
    if (schedule.loadsAhead) {
      Value vlmax = schedule.vectors.capacity(b);
      state = b.ifElse(
          b.lessEqual(vlmax, state[0]),
          [&] { return pipelinedStrips(state, vlmax); }, [&] { return state; });
    }
    cpu::repeatWhileAtLeast(b, b.index(1), state, [&](ValueRange carried) {
      return plainStrip(carried);
    });
  });
}

/// Runs `count` rows of a strip. `state` has the rows left, then an address for
/// each read and each write, and `shared` the elements that all rows have.
static Values runRows(ScalarBuilder &b, const Layout &layout,
                      const Schedule &schedule, Value vl, ValueRange shared,
                      Values state, unsigned count) {
  unsigned across = *schedule.rowLoop;
  Strip strip(b, schedule.vectors, vl);
  auto take = [&](const Stream &stream, size_t position) {
    Value &address = state[1 + position];
    return std::exchange(address, offsetBy(b, address, stream.strides[across]));
  };
  Values fields, waiting;
  auto storeWaiting = [&](Values next) {
    for (auto [i, result] : llvm::enumerate(waiting))
      strip.store(layout.writes[i], take(layout.writes[i], shared.size() + i),
                  result);
    waiting = std::move(next);
  };
  auto load = [&](unsigned row, size_t i) {
    const Stream &read = layout.finish[i];
    if (shared[i])
      return shared[i];
    if (count == 1 || !schedule.stepsInSquares ||
        !cpu::liesAcross(read, schedule.vectors.loop, across))
      return strip.load(read, take(read, i));
    if (row == 0) {
      fields = strip.loadSegments(read, state[1 + i], count);
      state[1 + i] = read.advance(b, state[1 + i], across, b.index(count));
    }
    return fields[row];
  };
  SmallVector<Values> loaded;
  // Each row is stored after the next is computed, to hide its latency.
  for (unsigned row : llvm::seq(count)) {
    while (schedule.loadsAhead && loaded.size() < std::min(row + 2, count))
      loaded.push_back(
          llvm::map_to_vector(llvm::seq(shared.size()), [&](size_t i) {
            return load(loaded.size(), i);
          }));
    storeWaiting(strip.run(layout.nest.finish, [&](size_t i) {
      return schedule.loadsAhead ? loaded[row][i] : load(row, i);
    }));
  }
  storeWaiting({});
  state[0] = b.sub(state[0], b.index(count));
  return state;
}

/// All the rows of one strip. In segments, `unroll` of them share one load of
/// the read that lies across them.
static void emitRowsOfStrip(ScalarBuilder &b, const Layout &layout,
                            const Schedule &schedule, ArrayRef<Value> indices,
                            Value vl) {
  Value height = layout.extents[*schedule.rowLoop];
  Values state{height}, shared;
  for (const Stream &stream :
       llvm::concat<const Stream>(layout.finish, layout.writes))
    state.push_back(stream.addressAt(b, indices));
  for (auto [read, address] : llvm::zip(layout.finish, llvm::drop_begin(state)))
    shared.push_back(read.spacing(schedule.rowLoop) == Spacing::Invariant
                         ? Strip(b, schedule.vectors, vl).load(read, address)
                         : Value());
  for (unsigned count : {schedule.unroll, 1U}) {
    auto turn = [&](ValueRange carried) {
      return runRows(b, layout, schedule, vl, shared, carried, count);
    };
    Value step = b.index(count), rest = b.rem(state[0], step);
    state = isConstantIntValue(b.div(state[0], step), 1)
                ? turn(state)
                : cpu::repeatWhileAtLeast(b, step, state, turn);
    state[0] = rest;
  }
}

static void emitRowsInStrips(ScalarBuilder &b, const Layout &layout,
                             const Schedule &schedule) {
  unsigned along = schedule.vectors.loop;
  Value length = layout.extents[along], zero = b.index(0);
  Value hasRows = b.less(zero, layout.extents[*schedule.rowLoop]);
  auto emitStrips = [&](Values indices) {
    cpu::repeatWhileAtLeast(b, b.index(1), length, [&](ValueRange left) {
      Value vl = schedule.vectors.nextLength(b, left[0]);
      indices[along] = b.sub(length, left[0]);
      emitRowsOfStrip(b, layout, schedule, indices, vl);
      return Values{b.sub(left[0], vl)};
    });
  };
  b.ifThen(hasRows, [&] {
    cpu::forOuterLoops(b, layout, {along, schedule.rowLoop}, emitStrips);
  });
}

void BackEnd::emitElementwise(ScalarBuilder &b, const Layout &layout,
                              const Schedule &schedule) const {
  if (schedule.rowLoop)
    return emitRowsInStrips(b, layout, schedule);
  ElementwiseEmitter emitter(b, layout, schedule);
  cpu::forOuterLoops(b, layout, {schedule.vectors.loop},
                     [&](const Values &indices) { emitter.emitRow(indices); });
}
