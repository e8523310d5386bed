#include "Loops.h"

#include "tile/Dialect/RVV/RVVOps.h"

using namespace tile;
using namespace tile::rvv;

Value rvv::createVL(ScalarBuilder &b, const Vectors &vectors, Value remaining) {
  // Only the ratio of SEW to LMUL sets VLMAX, and LLVM picks the SEW it needs.
  return b.make<SetVLOp>(b.getIndexType(), remaining,
                         vectors.typeOf(b.getI8Type()));
}

void rvv::forOuterLoops(ScalarBuilder &b, const Layout &layout,
                        ArrayRef<std::optional<unsigned>> skipped,
                        function_ref<void(Values)> body) {
  SmallVector<unsigned> loops;
  Values extents;
  for (unsigned loop : llvm::seq(layout.numParallel))
    if (!llvm::is_contained(skipped, loop) && layout.staticExtent(loop) != 1) {
      loops.push_back(loop);
      extents.push_back(layout.extents[loop]);
    }
  b.forEach(extents, [&](ValueRange values) {
    Values indices(layout.numLoops());
    for (auto [loop, value] : llvm::zip(loops, values))
      indices[loop] = value;
    body(indices);
  });
}

Values rvv::repeatUntilBelow(ScalarBuilder &b, Value least, ValueRange inits,
                             function_ref<Values(ValueRange)> body) {
  return b
      .make<scf::WhileOp>(
          inits.getTypes(), inits,
          [&](OpBuilder &, Location, ValueRange carried) {
            Values next = body(carried);
            b.make<scf::ConditionOp>(b.lessEqual(least, next[0]), next);
          },
          [&](OpBuilder &, Location, ValueRange carried) {
            b.make<scf::YieldOp>(carried);
          })
      .getResults();
}

Values rvv::repeatWhileAtLeast(ScalarBuilder &b, Value least, ValueRange inits,
                               function_ref<Values(ValueRange)> body) {
  return b.ifElse(
      b.lessEqual(least, inits[0]),
      [&] { return repeatUntilBelow(b, least, inits, body); },
      [&] { return Values(inits); });
}

void rvv::forEachPiece(ScalarBuilder &b, Value extent, Value most,
                       function_ref<void(Value, Value)> body) {
  if (getConstantIntValue(b.lessEqual(extent, most)).value_or(0) != 0)
    return body(b.index(0), extent);
  int64_t all = getConstantIntValue(extent).value_or(0),
          each = getConstantIntValue(most).value_or(0);
  bool isEven = all > 0 && each > 0 && all % each == 0;
  repeatUntilBelow(b, b.index(1), extent, [&](ValueRange left) {
    Value count = isEven ? most : b.min(left[0], most);
    body(b.sub(extent, left[0]), count);
    return Values{b.sub(left[0], count)};
  });
}

Layout rvv::fixLoops(ScalarBuilder &b, const Layout &layout,
                     ArrayRef<Value> indices) {
  Layout part = layout;
  for (Stream &stream :
       llvm::concat<Stream>(part.start, part.step, part.finish, part.writes))
    stream.base = stream.addressAt(b, indices);
  for (auto [extent, index] : llvm::zip(part.extents, indices))
    if (index)
      extent = b.index(1);
  return part;
}

Layout rvv::slice(ScalarBuilder &b, const Layout &layout, unsigned loop,
                  Value first, Value count) {
  Values indices(layout.numLoops());
  indices[loop] = first;
  Layout part = fixLoops(b, layout, indices);
  part.extents[loop] = count;
  return part;
}

namespace {

/// What a pipelined loop carries.
struct State {
  Value left;
  Values accumulators, elements, addresses;

  Values pack() const {
    Values all{left};
    for (const Values *part : {&accumulators, &elements, &addresses})
      all.append(*part);
    return all;
  }

  State withValues(ValueRange all) const {
    ValueRange rest = all.drop_front(1 + accumulators.size());
    return {all[0], all.slice(1, accumulators.size()),
            rest.take_front(elements.size()), rest.drop_front(elements.size())};
  }
};

} // namespace

Values PipelinedReduction::emit(ScalarBuilder &b, Value count,
                                ValueRange accumulators) const {
  SmallVector<size_t> lastReader(cursors.size());
  for (auto [row, reads] : llvm::enumerate(readsOf))
    for (size_t cursor : reads)
      lastReader[cursor] = row;

  bool isShort = vectors.lanes * bytesOf(stage.accumulatorOut.getType()) * 8 <=
                 kBitsPerScale;

  // Reloads keep their tail, as the accumulators do, so the loop needs no
  // vsetvli.
  auto load = [&](State &state, size_t i) {
    const Cursor &cursor = cursors[i];
    Value &address = state.addresses[i + cursor.ahead];
    state.elements[i] =
        Strip(b, vectors, vl)
            .load(*cursor.stream, offsetBy(b, address, b.index(cursor.offset)),
                  state.elements[i]);
    if (cursor.ahead == 0)
      address = offsetBy(b, address, cursor.step);
  };
  auto step = [&](State &state, bool loadsNext) {
    Strip strip(b, vectors, vl);
    for (auto [row, acc] : llvm::enumerate(state.accumulators)) {
      ArrayRef<size_t> reads = readsOf[row];
      acc = strip.broadcast(strip.run(
          stage, [&](size_t i) { return state.elements[reads[i]]; }, acc)[0]);
      // Scalars first: they issue in the shadow of the vector work before them.
      // A short instruction casts none, so then they wait for the last row.
      if (!loadsNext || (isShort && row + 1 < readsOf.size()))
        continue;
      for (bool isVectorTurn : {false, true})
        for (size_t i : llvm::seq(cursors.size()))
          if ((isShort || lastReader[i] == row) &&
              isVector(state.elements[i]) == isVectorTurn &&
              !isConstantIntValue(cursors[i].step, 0))
            load(state, i);
    }
  };

  State state{
      b.sub(count, b.index(1)), accumulators, Values(cursors.size()),
      llvm::map_to_vector(cursors, [](const Cursor &c) { return c.address; })};
  for (size_t i : llvm::seq(cursors.size()))
    load(state, i);
  // The test comes first in the loop. Were it a branch around the loop, LLVM
  // would set up the accumulators for each way.
  auto repeat = [&](int64_t steps) {
    std::optional<int64_t> known = getConstantIntValue(state.left);
    auto turn = [&](ValueRange carried) {
      State inner = state.withValues(carried);
      for (int64_t i = 0; i < steps; ++i)
        step(inner, /*loadsNext=*/true);
      inner.left = b.sub(inner.left, b.index(steps));
      return inner.pack();
    };
    auto remains = [&](ValueRange carried) {
      return b.lessEqual(b.index(steps), carried[0]);
    };
    if (!known)
      state = state.withValues(b.whileLoop(state.pack(), remains, turn));
    else if (*known >= 2 * steps)
      state = state.withValues(
          repeatUntilBelow(b, b.index(steps), state.pack(), turn));
    else if (*known >= steps)
      state = state.withValues(turn(state.pack()));
    if (known)
      state.left = b.index(*known % steps);
  };
  repeat(unroll);
  if (unroll > 1)
    repeat(1);
  step(state, /*loadsNext=*/false);
  return state.accumulators;
}
