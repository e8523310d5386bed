// Reductions in loop order. A block of rows by one strip of columns stays in
// registers from its start to the end of its epilogue, so each lane is one
// chain.

#include "Loops.h"
#include "Schedule.h"

using namespace tile;
using namespace tile::rvv;

namespace {

class BlockEmitter {
public:
  BlockEmitter(ScalarBuilder &b, const Layout &layout, const Schedule &schedule,
               const Vectors &vectors, Value vl, Values indices, unsigned rows,
               unsigned unroll)
      : b(b), layout(layout), schedule(schedule), vectors(vectors), vl(vl),
        indices(std::move(indices)), rows(rows), unroll(unroll) {}

  void emit();

private:
  Values rowAddresses(const Stream &stream, ArrayRef<Value> at);
  void runRows(const Stage &stage, ArrayRef<Stream> reads, Strip &strip,
               ValueRange accumulators, function_ref<void(Values)> take);
  Values reduce(Values at, unsigned loop, function_ref<Values()> start);

  ScalarBuilder &b;
  const Layout &layout;
  const Schedule &schedule;
  Vectors vectors;
  Value vl;
  Values indices;
  unsigned rows, unroll;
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
                   accumulators.empty() ? Value() : accumulators[row]));
  }
}

Values BlockEmitter::reduce(Values at, unsigned loop,
                            function_ref<Values()> start) {
  if (loop + 1 < layout.numLoops())
    return b.forLoop(b.index(0), layout.extents[loop], b.index(1), start(),
                     [&](Value i, ValueRange carried) {
                       at[loop] = i;
                       return reduce(at, loop + 1,
                                     [&] { return Values(carried); });
                     });
  PipelinedReduction pipeline{layout.nest.step, vectors, vl, unroll, {}, {}};
  pipeline.readsOf.resize(rows);
  for (const Stream &read : layout.step) {
    Values addresses = rowAddresses(read, at);
    for (auto [row, reads] : llvm::enumerate(pipeline.readsOf)) {
      if (row < addresses.size())
        pipeline.cursors.push_back({&read, addresses[row], read.strides[loop]});
      reads.push_back(pipeline.cursors.size() - 1);
    }
  }
  return pipeline.emit(b, layout.extents[loop], start);
}

void BlockEmitter::emit() {
  Values accumulators = reduce(indices, layout.numParallel, [&] {
    Values first;
    Strip before(b, vectors, vl);
    runRows(layout.nest.start, layout.start, before, {}, [&](Values results) {
      first.push_back(before.broadcast(results[0]));
    });
    return first;
  });

  SmallVector<Values> addresses;
  for (const Stream &write : layout.writes)
    addresses.push_back(rowAddresses(write, indices));
  Strip after(b, vectors, vl);
  Values waiting;
  unsigned stored = 0;
  // Each row is stored after the next is computed, to hide its latency.
  auto storeWaiting = [&](Values next) {
    for (auto [i, result] : llvm::enumerate(waiting))
      after.store(
          layout.writes[i],
          addresses[i][std::min<size_t>(stored, addresses[i].size() - 1)],
          result);
    stored += !waiting.empty();
    waiting = std::move(next);
  };
  runRows(layout.nest.finish, layout.finish, after, accumulators, storeWaiting);
  storeWaiting({});
}

/// All the rows of one strip of columns.
static void emitColumns(ScalarBuilder &b, const Layout &layout,
                        const Schedule &schedule, const Vectors &vectors,
                        Value vl, Values indices) {
  if (!schedule.rowLoop)
    return BlockEmitter(b, layout, schedule, vectors, vl, indices, 1,
                        schedule.unroll)
        .emit();
  Value height = layout.extents[*schedule.rowLoop], left = height;
  for (unsigned rows : schedule.rows) {
    bool isMain = rows == schedule.rows.front();
    auto block = [&](ValueRange carried) {
      indices[*schedule.rowLoop] = b.sub(height, carried[0]);
      BlockEmitter(b, layout, schedule, vectors, vl, indices, rows,
                   isMain ? schedule.unroll : 1)
          .emit();
      return Values{b.sub(carried[0], b.index(rows))};
    };
    if (!isMain) {
      left = b.ifElse(
          b.lessEqual(b.index(rows), left), [&] { return block(left); },
          [&] { return Values{left}; })[0];
      continue;
    }
    left = repeatWhileAtLeast(b, b.index(rows), left, block)[0];
    if (std::optional<int64_t> known = getConstantIntValue(height))
      left = b.index(*known % rows);
  }
}

void rvv::emitRegisterBlocks(ScalarBuilder &b, const Layout &layout,
                             const Schedule &schedule) {
  unsigned loop = schedule.vectors.loop;
  Value width = layout.extents[loop];
  forOuterLoops(b, layout, {loop, schedule.rowLoop}, [&](Values indices) {
    auto strip = [&](const Vectors &vectors, Value left) {
      // Asking for at most VLMAX keeps the hardware from halving the last
      // strips.
      Value vl = createVL(b, vectors, b.min(left, createVL(b, vectors)));
      indices[loop] = b.sub(width, left);
      emitColumns(b, layout, schedule, vectors, vl, indices);
      return Values{b.sub(left, vl)};
    };
    Vectors narrow = schedule.vectors;
    narrow.lanes /= 2;
    Value least = b.index(1);
    if (schedule.narrowEdge)
      least = b.add(createVL(b, narrow), least);
    Value left = repeatWhileAtLeast(b, least, width, [&](ValueRange carried) {
      return strip(schedule.vectors, carried[0]);
    })[0];
    if (schedule.narrowEdge)
      b.ifThen(b.less(b.index(0), left), [&] { strip(narrow, left); });
  });
}
