// Reductions in loop order. A block of rows by one strip of columns stays in
// registers from its start to the end of its epilogue, so each lane is one
// chain.

#include "Emitters.h"
#include "Loops.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace tile;
using namespace tile::rvv;

namespace {

constexpr int64_t kLargestImmediate = 2047;
/// The most that a scalar load adds to its register, leaving room to unroll.
constexpr int64_t kReach = kLargestImmediate - 128;

/// All the rows of one strip of columns.
class BlockEmitter {
public:
  BlockEmitter(ScalarBuilder &b, const Layout &layout, const Schedule &schedule,
               const Carry *carry, const Vectors &vectors, Value vl,
               Values indices)
      : b(b), layout(layout), schedule(schedule), carry(carry),
        vectors(vectors), vl(vl), indices(std::move(indices)) {}

  void emit(ArrayRef<unsigned> heights);

private:
  Values rowAddresses(const Stream &stream, ArrayRef<Value> at);
  void runRows(const Stage &stage, ArrayRef<Stream> reads, Strip &strip,
               ValueRange accumulators, function_ref<void(Values)> take);
  void shareAddresses(MutableArrayRef<Cursor> cursors) const;
  Values reduce(Values at, unsigned loop, ValueRange accumulators);
  Values start();
  void finish(ValueRange accumulators);
  void emitBlock(unsigned height);

  ScalarBuilder &b;
  const Layout &layout;
  const Schedule &schedule;
  const Carry *carry;
  Vectors vectors;
  Value vl;
  Values indices;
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
                   accumulators.empty() ? Value() : accumulators[row]));
  }
}

/// Rows of one stream that lie close together need only one register.
void BlockEmitter::shareAddresses(MutableArrayRef<Cursor> cursors) const {
  if (!schedule.rowLoop || !cursors.front().stream->access->isArray())
    return;
  int64_t stride =
      getConstantIntValue(cursors.front().stream->strides[*schedule.rowLoop])
          .value_or(0);
  if (stride <= 0)
    return;
  for (auto [i, cursor] : llvm::enumerate(llvm::reverse(cursors))) {
    cursor.ahead = i % (kReach / stride + 1);
    cursor.offset = -stride * static_cast<int64_t>(cursor.ahead);
  }
}

/// LLVM would fold the steps of a turn into one constant, and add that in two
/// instructions if it is just too large for one. A register takes one.
static Value stepInRegister(ScalarBuilder &b, Value step, unsigned unroll) {
  int64_t bytes = getConstantIntValue(step).value_or(0);
  if (bytes > kLargestImmediate || bytes * unroll <= kLargestImmediate)
    return step;
  auto opaque = b.make<LLVM::InlineAsmOp>(
      b.getI64Type(), b.integer(b.getI64Type(), bytes), /*asm_string=*/"",
      "=r,0",
      /*has_side_effects=*/false, /*is_align_stack=*/false,
      LLVM::tailcallkind::TailCallKind::None, LLVM::AsmDialectAttr(),
      ArrayAttr());
  return convertElement(b, opaque.getRes(), b.getIndexType());
}

Values BlockEmitter::reduce(Values at, unsigned loop, ValueRange accumulators) {
  if (layout.staticExtent(layout.numLoops() - 1) == 0)
    return accumulators;
  if (loop + 1 < layout.numLoops())
    return b.forLoop(b.index(0), layout.extents[loop], b.index(1), accumulators,
                     [&](Value i, ValueRange carried) {
                       at[loop] = i;
                       return reduce(at, loop + 1, carried);
                     });
  unsigned unroll = rows == schedule.rows.front() ? schedule.unroll : 1;
  PipelinedReduction pipeline{layout.nest.step, vectors, vl, unroll, {}, {}};
  pipeline.readsOf.resize(rows);
  for (const Stream &read : layout.step) {
    Values addresses = rowAddresses(read, at);
    Value step = stepInRegister(b, read.strides[loop], unroll);
    for (auto [row, reads] : llvm::enumerate(pipeline.readsOf)) {
      if (row < addresses.size())
        pipeline.cursors.push_back({&read, addresses[row], step});
      reads.push_back(pipeline.cursors.size() - 1);
    }
    shareAddresses(
        MutableArrayRef(pipeline.cursors).take_back(addresses.size()));
  }
  return pipeline.emit(b, layout.extents[loop], accumulators);
}

Values BlockEmitter::start() {
  Values first;
  Strip strip(b, vectors, vl);
  runRows(layout.nest.start, layout.start, strip, {}, [&](Values results) {
    first.push_back(strip.broadcast(results[0]));
  });
  return first;
}

void BlockEmitter::finish(ValueRange accumulators) {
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

void BlockEmitter::emitBlock(unsigned height) {
  rows = height;
  if (!carry)
    return finish(reduce(indices, layout.numParallel, start()));
  const Stream &waiting = carry->accumulators;
  Strip strip(b, vectors, vl);
  auto resume = [&] {
    return llvm::map_to_vector(
        rowAddresses(waiting, indices),
        [&](Value address) { return strip.load(waiting, address); });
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
          strip.store(waiting, address, sum);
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

void rvv::emitRegisterBlocks(ScalarBuilder &b, const Layout &layout,
                             const Schedule &schedule, const Carry *carry) {
  unsigned loop = schedule.vectors.loop;
  Value width = layout.extents[loop];
  SmallVector<Vectors> widths{schedule.vectors};
  for (int64_t lanes : schedule.edgeLanes)
    widths.emplace_back(schedule.vectors).lanes = lanes;
  forOuterLoops(b, layout, {loop, schedule.rowLoop}, [&](Values indices) {
    Value left = width;
    for (size_t i : llvm::seq(widths.size())) {
      auto strip = [&](ValueRange carried) {
        // Asking for at most VLMAX keeps the hardware from halving the last
        // strips.
        Value vl =
            createVL(b, widths[i], b.min(carried[0], createVL(b, widths[i])));
        indices[loop] = b.sub(width, carried[0]);
        BlockEmitter(b, layout, schedule, carry, widths[i], vl, indices)
            .emit(i == 0 ? schedule.rows : schedule.edgeRows);
        return Values{b.sub(carried[0], vl)};
      };
      Value least = b.index(1);
      if (i + 1 < widths.size())
        least = b.add(createVL(b, widths[i + 1]), least);
      left = i == 0 ? repeatWhileAtLeast(b, least, left, strip)[0]
                    : b.ifElse(
                          b.lessEqual(least, left), [&] { return strip(left); },
                          [&] { return Values{left}; })[0];
    }
  });
}
