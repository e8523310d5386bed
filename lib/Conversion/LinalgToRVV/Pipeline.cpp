#include "Pipeline.h"

#include "../Vectorize/Loops.h"
#include "tile/Dialect/RVV/RVVOps.h"

using namespace tile;
using namespace tile::rvv;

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

  // Reloads keep their tail if the accumulators do, so the loop needs no
  // vsetvli.
  auto keepsTail = [](Value accumulator) {
    auto update = accumulator.getDefiningOp<ComputeOp>();
    return !update || update.getTail();
  };
  auto load = [&](State &state, size_t i) {
    const Cursor &cursor = cursors[i];
    Value &address = state.addresses[i + cursor.ahead];
    Value at = offsetBy(b, address, b.index(cursor.offset));
    // An index waits as its first lane, since there is no latency to hide.
    state.elements[i] = cursor.stream->access->isIndex()
                            ? at
                            : Strip(b, vectors, vl)
                                  .reload(*cursor.stream, at,
                                          keepsTail(state.accumulators.front())
                                              ? state.elements[i]
                                              : Value());
    if (cursor.ahead == 0)
      address = offsetBy(b, address, cursor.step);
  };
  auto step = [&](State &state, bool loadsNext) {
    Strip strip(b, vectors, vl);
    size_t perRow = state.accumulators.size() / readsOf.size();
    for (size_t row : llvm::seq(readsOf.size())) {
      ArrayRef<size_t> reads = readsOf[row];
      auto own =
          MutableArrayRef(state.accumulators).slice(row * perRow, perRow);
      auto element = [&](size_t i) {
        const Stream &read = *cursors[reads[i]].stream;
        Value loaded = state.elements[reads[i]];
        return read.access->isIndex() ? strip.load(read, loaded) : loaded;
      };
      Values next = strip.run(stage, element, own);
      llvm::copy(strip.broadcastAll(next), own.begin());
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
          cpu::repeatUntilBelow(b, b.index(steps), state.pack(), turn));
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
