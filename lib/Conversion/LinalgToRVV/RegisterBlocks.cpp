// The steps of a register block, with as few scalar registers as they can take.

#include "BackEnd.h"
#include "Pipeline.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace tile;
using namespace tile::rvv;

static constexpr int64_t kLargestImmediate = 2047;
/// The most that a scalar load adds to its register, leaving room to unroll.
static constexpr int64_t kReach = kLargestImmediate - 128;

/// Rows of one stream that lie close together need only one register.
static void shareAddresses(MutableArrayRef<Cursor> cursors,
                           std::optional<unsigned> rowLoop) {
  if (!rowLoop || !cursors.front().stream->access->isArray())
    return;
  int64_t stride =
      getConstantIntValue(cursors.front().stream->strides[*rowLoop])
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

/// Takes `count` steps from `first`, whose strided vectors are one load.
static Values stepInSegments(ScalarBuilder &b, const Layout &layout,
                             const Vectors &vectors, Value vl,
                             ArrayRef<Values> addresses, Values accumulators,
                             Value first, unsigned count) {
  unsigned last = layout.numLoops() - 1;
  Strip strip(b, vectors, vl);
  size_t numReads = layout.step.size();
  // For each read: for each row, or for all of them, the element of each step.
  SmallVector<SmallVector<SmallVector<Values>, 0>, 0> elements(numReads);
  for (auto [read, rows, own] : llvm::zip(layout.step, addresses, elements))
    for (Value row : rows)
      own.push_back(strip.loadSteps(read, read.advance(b, row, last, first),
                                    last, count));
  size_t perRow = layout.nest.accumulatorTypes().size();
  for (unsigned step : llvm::seq(count))
    for (size_t row : llvm::seq(accumulators.size() / perRow)) {
      auto own = MutableArrayRef(accumulators).slice(row * perRow, perRow);
      auto element = [&](size_t i) {
        return elements[i][elements[i].size() == 1 ? 0 : row][step][0];
      };
      llvm::copy(strip.broadcastAll(strip.run(layout.nest.step, element, own)),
                 own.begin());
    }
  return accumulators;
}

Values BackEnd::emitSteps(ScalarBuilder &b, const Layout &layout,
                          const Schedule &block, Value vl,
                          ArrayRef<Values> addresses, ValueRange accumulators,
                          cpu::Prefetch upcoming) const {
  if (block.stepsInSquares) {
    Values sums(accumulators);
    Value done = b.index(0), all = layout.extents.back();
    for (unsigned count : {block.unroll, 1U}) {
      Value end = b.sub(all, b.rem(all, b.index(count)));
      sums = b.forLoop(std::exchange(done, end), end, b.index(count), sums,
                       [&](Value first, ValueRange held) {
                         return stepInSegments(b, layout, block.vectors, vl,
                                               addresses, held, first, count);
                       });
    }
    return sums;
  }
  PipelinedReduction pipeline{
      layout.nest.step, block.vectors, vl, block.unroll, {}, {}};
  pipeline.readsOf.resize(block.rows.front());
  for (auto [read, rows] : llvm::zip(layout.step, addresses)) {
    Value step = stepInRegister(b, read.strides.back(), block.unroll);
    for (auto [row, reads] : llvm::enumerate(pipeline.readsOf)) {
      if (row < rows.size())
        pipeline.cursors.push_back({&read, rows[row], step});
      reads.push_back(pipeline.cursors.size() - 1);
    }
    shareAddresses(MutableArrayRef(pipeline.cursors).take_back(rows.size()),
                   block.rowLoop);
  }
  return pipeline.emit(b, layout.extents.back(), accumulators);
}
