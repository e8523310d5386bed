// Reductions in loop order. A block of rows by one strip of columns stays in
// registers from its start to the end of its epilogue, so each lane is one
// chain:
//
//   for each strip of columns, the widest vectors first
//     for each block of rows, the tallest first
//       acc = start, or what the panel before left
//       for each step: load the strip's vectors once, and update every row
//       store the epilogue's results, or leave acc for the next panel

#include "Emitters.h"
#include "Loops.h"

using namespace tile;
using namespace tile::cpu;

namespace {

/// All the rows of one strip of columns.
class BlockEmitter {
public:
  BlockEmitter(ScalarBuilder &b, const Layout &layout, Schedule schedule,
               const Carry *carry, Value vl, Values indices)
      : b(b), layout(layout), schedule(std::move(schedule)), carry(carry),
        vl(vl), indices(std::move(indices)),
        perRow(layout.nest.step.accumulatorsOut().size()) {}

  void emit(ArrayRef<unsigned> heights);

private:
  std::unique_ptr<Strip> createStrip() { return schedule.vectors.strip(b, vl); }
  Values rowAddresses(const Stream &stream, ArrayRef<Value> at);
  void runRows(const Stage &stage, ArrayRef<Stream> reads, Strip &strip,
               ValueRange accumulators, function_ref<void(Values)> take);
  Values reduce(Values at, unsigned loop, ValueRange accumulators);
  Values start();
  void finishRows(ValueRange accumulators);
  void finish(ValueRange accumulators);
  void emitBlock(unsigned height);

  ScalarBuilder &b;
  const Layout &layout;
  Schedule schedule;
  const Carry *carry;
  Value vl;
  Values indices;
  size_t perRow;
  unsigned rows = 1;
};

} // namespace

/// The stream's address in each row; just one if the rows share it.
Values BlockEmitter::rowAddresses(const Stream &stream, ArrayRef<Value> at) {
  Values addresses{stream.addressAt(b, at)};
  if (schedule.rowLoop &&
      stream.spacing(schedule.rowLoop) != Spacing::Invariant)
    while (addresses.size() < rows)
      addresses.push_back(
          offsetBy(b, addresses.back(), stream.strides[*schedule.rowLoop]));
  return addresses;
}

void BlockEmitter::runRows(const Stage &stage, ArrayRef<Stream> reads,
                           Strip &strip, ValueRange accumulators,
                           function_ref<void(Values)> take) {
  SmallVector<Values> addresses;
  for (const Stream &read : reads)
    addresses.push_back(rowAddresses(read, indices));
  Values shared(reads.size());
  for (unsigned row : llvm::seq(rows)) {
    auto element = [&](size_t i) {
      if (addresses[i].size() > 1)
        return strip.load(reads[i], addresses[i][row]);
      if (!shared[i])
        shared[i] = strip.load(reads[i], addresses[i][0]);
      return shared[i];
    };
    take(strip.run(stage, element,
                   accumulators.empty()
                       ? accumulators
                       : accumulators.slice(row * perRow, perRow)));
  }
}

Values BlockEmitter::reduce(Values at, unsigned loop, ValueRange accumulators) {
  if (layout.staticExtent(layout.numLoops() - 1) == 0)
    return accumulators;
  if (loop + 1 < layout.numLoops() && schedule.unrollsWindow) {
    Values held(accumulators);
    for (int64_t i : llvm::seq(layout.staticExtent(loop).value_or(0))) {
      at[loop] = b.index(i);
      held = reduce(at, loop + 1, held);
    }
    return held;
  }
  if (loop + 1 < layout.numLoops())
    return b.forLoop(b.index(0), layout.extents[loop], b.index(1), accumulators,
                     [&](Value i, ValueRange carried) {
                       at[loop] = i;
                       return reduce(at, loop + 1, carried);
                     });
  Schedule block = schedule;
  if (rows != schedule.rows.front() && !schedule.stepsInSquares)
    block.unroll = 1;
  block.rows = {rows};
  SmallVector<Values> addresses;
  for (const Stream &read : layout.step)
    addresses.push_back(rowAddresses(read, at));
  return schedule.vectors.backEnd->emitSteps(
      b, layout, block, vl, addresses, accumulators,
      carry ? carry->upcoming : Prefetch());
}

Values BlockEmitter::start() {
  Values first;
  std::unique_ptr<Strip> strip = createStrip();
  runRows(layout.nest.start, layout.start, *strip, {},
          [&](Values results) { first.append(strip->broadcastAll(results)); });
  return first;
}

void BlockEmitter::finishRows(ValueRange accumulators) {
  SmallVector<Values> addresses;
  for (const Stream &write : layout.writes)
    addresses.push_back(rowAddresses(write, indices));
  std::unique_ptr<Strip> after = createStrip();
  Values waiting;
  unsigned stored = 0;
  // Each row is stored after the next is computed, to hide its latency.
  auto storeWaiting = [&](Values next) {
    for (auto [i, result] : llvm::enumerate(waiting))
      after->store(
          layout.writes[i],
          addresses[i][std::min<size_t>(stored, addresses[i].size() - 1)],
          result);
    stored += !waiting.empty();
    waiting = std::move(next);
  };
  runRows(layout.nest.finish, layout.finish, *after, accumulators,
          storeWaiting);
  storeWaiting({});
}

/// A loop cannot index registers, so each turn of a rolled epilogue shifts the
/// accumulators by a row.
void BlockEmitter::finish(ValueRange accumulators) {
  if (!schedule.rollsEpilogue || !schedule.rowLoop || rows == 1)
    return finishRows(accumulators);
  unsigned loop = *schedule.rowLoop;
  b.forLoop(b.index(0), b.index(rows), b.index(1), accumulators,
            [&](Value row, ValueRange left) {
              BlockEmitter one(b, layout, schedule, carry, vl, indices);
              one.indices[loop] = b.add(indices[loop], row);
              one.finishRows(left.take_front(perRow));
              Values shifted(left.drop_front(perRow));
              llvm::append_range(shifted, left.take_back(perRow));
              return shifted;
            });
}

void BlockEmitter::emitBlock(unsigned height) {
  rows = height;
  if (!carry)
    return finish(reduce(indices, layout.numParallel, start()));
  const Stream &waiting = carry->accumulators;
  std::unique_ptr<Strip> strip = createStrip();
  auto resume = [&] {
    return llvm::map_to_vector(
        rowAddresses(waiting, indices),
        [&](Value address) { return strip->load(waiting, address); });
  };
  Values sums =
      reduce(indices, layout.numParallel,
             b.ifElse(carry->isFirst, [&] { return start(); }, resume));
  b.ifElse(
      carry->isLast,
      [&] {
        finish(sums);
        return Values();
      },
      [&] {
        for (auto [address, sum] :
             llvm::zip(rowAddresses(waiting, indices), sums))
          strip->store(waiting, address, sum);
        return Values();
      });
}

void BlockEmitter::emit(ArrayRef<unsigned> heights) {
  if (!schedule.rowLoop)
    return emitBlock(1);
  unsigned loop = *schedule.rowLoop;
  Value all = layout.extents[loop], left = all;
  for (unsigned height : heights) {
    auto block = [&](ValueRange carried) {
      indices[loop] = b.sub(all, carried[0]);
      emitBlock(height);
      return Values{b.sub(carried[0], b.index(height))};
    };
    if (height != heights.front()) {
      left = b.ifElse(
          b.lessEqual(b.index(height), left), [&] { return block(left); },
          [&] { return Values{left}; })[0];
      continue;
    }
    left = repeatWhileAtLeast(b, b.index(height), left, block)[0];
    if (std::optional<int64_t> known = getConstantIntValue(all))
      left = b.index(*known % height);
  }
}

void cpu::emitRegisterBlocks(ScalarBuilder &b, const Layout &layout,
                             const Schedule &schedule, const Carry *carry) {
  unsigned loop = schedule.vectors.loop;
  Value width = layout.extents[loop];
  SmallVector<Schedule> widths{schedule};
  for (int64_t lanes : schedule.edgeLanes)
    widths.emplace_back(schedule).vectors.lanes = lanes;
  forOuterLoops(b, layout, {loop, schedule.rowLoop}, [&](Values indices) {
    Value left = width;
    for (size_t i : llvm::seq(widths.size())) {
      const Vectors &vectors = widths[i].vectors;
      bool isWhole = i == 0 && schedule.takesWholeStrips;
      if (schedule.takesWholeStrips && !isWhole && !schedule.unrollsWindow)
        widths[i].unroll = 1;
      auto strip = [&](ValueRange carried) {
        // Asking for at most VLMAX keeps RVV from halving the last strips.
        Value vl = vectors.capacity(b);
        if (!isWhole)
          vl = vectors.nextLength(b, b.min(carried[0], vl));
        indices[loop] = b.sub(width, carried[0]);
        BlockEmitter(b, layout, widths[i], carry, vl, indices)
            .emit(i == 0 ? schedule.rows : schedule.edgeRows);
        return Values{b.sub(carried[0], vl)};
      };
      Value least = b.index(1);
      if (isWhole)
        least = vectors.capacity(b);
      else if (i + 1 < widths.size())
        least = b.add(widths[i + 1].vectors.capacity(b), least);
      left = i == 0 || schedule.takesWholeStrips
                 ? repeatWhileAtLeast(b, least, left, strip)[0]
                 : b.ifElse(
                       b.lessEqual(least, left), [&] { return strip(left); },
                       [&] { return Values{left}; })[0];
    }
  });
}
