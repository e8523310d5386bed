// The steps of a register block. These processors reorder instructions, so the
// loop is plain. It carries one offset for each read, which all rows share.

#include "../Vectorize/Loops.h"
#include "Strip.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace tile;
using namespace tile::simd;

/// LLVM's number for that locality.
static constexpr uint32_t kIntoSecondCache = 2;

Values BackEnd::emitSteps(ScalarBuilder &b, const Layout &layout,
                          const Schedule &block, Value vl,
                          ArrayRef<Values> addresses, ValueRange accumulators,
                          cpu::Prefetch upcoming) const {
  size_t numReads = layout.step.size(), rows = block.rows.front();
  unsigned last = layout.numLoops() - 1;
  size_t perRow = accumulators.size() / rows;

  // The state is the steps left, each read's place, the accumulators and
  // `upcoming`. A place is an address if the rows share it, and otherwise an
  // offset.
  auto step = [&](Values &state, Values shared) {
    Strip strip(b, block.vectors, vl);
    if (upcoming.address) {
      b.make<LLVM::Prefetch>(state.back(), /*rw=*/0, kIntoSecondCache,
                             /*cache=*/1);
      state.back() = offsetBy(b, state.back(), upcoming.stride);
    }
    for (size_t row : llvm::seq(rows)) {
      auto element = [&](size_t i) {
        const Stream &read = layout.step[i];
        if (addresses[i].size() > 1)
          return strip.load(read, offsetBy(b, addresses[i][row], state[1 + i]));
        if (!shared[i])
          shared[i] = strip.load(read, state[1 + i]);
        return shared[i];
      };
      auto own =
          MutableArrayRef(state).slice(1 + numReads + row * perRow, perRow);
      llvm::copy(strip.broadcastAll(strip.run(layout.nest.step, element,
                                              ArrayRef<Value>(own))),
                 own.begin());
    }
    for (auto [i, read] : llvm::enumerate(layout.step))
      state[1 + i] = offsetBy(b, state[1 + i], read.strides.back());
  };
  auto turnOf = [&](unsigned steps) {
    return [&, steps](ValueRange carried) {
      Values state(carried);
      SmallVector<Values> loaded(steps, Values(numReads));
      for (auto [i, read] : llvm::enumerate(layout.step))
        if (block.stepsInSquares && steps > 1 && addresses[i].size() == 1 &&
            cpu::liesAcross(read, block.vectors.loop, last))
          for (auto [elements, line] : llvm::zip(
                   loaded, loadSquare(b, block.vectors, read, state[1 + i],
                                      last, block.vectors.lanes)))
            elements[i] = line;
      for (const Values &elements : loaded)
        step(state, elements);
      state[0] = b.sub(state[0], b.index(steps));
      return state;
    };
  };

  Value count = layout.extents.back(), one = b.index(1);
  Values state{count};
  for (const Values &each : addresses)
    state.push_back(each.size() > 1 ? b.index(0) : each.front());
  llvm::append_range(state, accumulators);
  if (upcoming.address)
    state.push_back(upcoming.address);
  if (block.unroll == 1) {
    state = cpu::repeatUntilBelow(b, one, state, turnOf(1));
  } else {
    Value turn = b.index(block.unroll);
    state = cpu::repeatWhileAtLeast(b, turn, state, turnOf(block.unroll));
    state[0] = b.rem(count, turn);
    state = cpu::repeatWhileAtLeast(b, one, state, turnOf(1));
  }
  return Values(ArrayRef(state).slice(1 + numReads, accumulators.size()));
}
