// The variants of a matmul, or of any other reduction in loop order.

#include "Loops.h"
#include "Planner.h"

using namespace tile;
using namespace tile::rvv;

namespace {

/// A panel of 256 steps by 1 KiB takes half of a 512 KiB L2 cache, and leaves
/// the rest to the rows that cross it.
constexpr int64_t kPanelDepth = 256;
constexpr int64_t kPanelLineBytes = 1024;
/// This bounds the accumulators in scratch memory to about 1 MiB.
constexpr int64_t kGroupRows = 1024;
/// The register blocks whose rows are packed at once.
constexpr int64_t kBlocksPerChunk = 8;
/// A copy costs about as much as two uses of each element, so one that only
/// helps the cache needs this many rows, or columns, to share it.
constexpr int64_t kRowsToShare = 32;
constexpr int64_t kColumnsToShare = 128;
/// One register block converts each element only once, with no copy.
constexpr unsigned kFewRows = 4;
/// The rows that make up for one strided pass over them.
constexpr int64_t kRowsPerPass = 16;

class BlockPlanner : public Planner {
public:
  using Planner::Planner;

  void run(const Schedule &schedule, WeightPacker *weights);

private:
  void addEmpty(Schedule schedule);
  void addLongStrips(const Schedule &blocks, unsigned rowLoop);
  void addFewColumns(unsigned columnLoop, unsigned rowLoop);
  bool addUnrolled(const Schedule &blocks);
  Value isLarge(unsigned rowLoop, unsigned vectorLoop);
  std::optional<Packing> choosePacking(const Operand &operand,
                                       const Axes &axes);
  bool addBlocked(const Schedule &direct, unsigned rowLoop,
                  std::shared_ptr<SplitStep> split);
};

} // namespace

/// Whether the operands along `loop` are too costly to compute as scalars.
static bool convertsSlowly(const SplitStep &split, unsigned loop) {
  constexpr size_t kCheapOps = 3;
  return llvm::any_of(split.operands, [&](const Operand &operand) {
    return operand.loop == loop &&
           operand.producer.finish.computation().size() > kCheapOps;
  });
}

/// One block for any count up to `kFewRows`, so that strided or converted
/// vectors are read only once.
static Schedule forFewRows(Schedule schedule) {
  coverEveryHeight(schedule, std::min(kFewRows, schedule.rows.front()));
  schedule.edgeLanes.clear();
  return schedule;
}

/// This spares every other variant's pipelines a test.
void BlockPlanner::addEmpty(Schedule schedule) {
  schedule.rowLoop.reset();
  schedule.edgeLanes.clear();
  Value none = b.index(0);
  Layout empty = slice(b, layout, layout.numLoops() - 1, none, none);
  // Rows without columns can be far too many to step through.
  Value hasNoColumns = b.equal(layout.extents[schedule.vectors.loop], none);
  for (unsigned loop : llvm::seq(layout.numParallel))
    empty.extents[loop] = b.select(hasNoColumns, none, empty.extents[loop]);
  add("", b.equal(layout.extents.back(), none), empty, schedule);
}

/// A few rows leave the registers to longer strips. One row needs no block, so
/// its form is kept even if its strips are no longer.
void BlockPlanner::addLongStrips(const Schedule &blocks, unsigned rowLoop) {
  if (layout.staticExtent(rowLoop))
    return;
  for (auto [height, purpose] :
       {std::pair(1, "for one row"), std::pair(2, "for two rows"),
        std::pair(3, "for three rows")}) {
    Layout rows = slice(b, layout, rowLoop, b.index(0), b.index(height));
    Axes axes{blocks.vectors.loop, height > 1 ? blocks.rowLoop : std::nullopt};
    std::optional<Schedule> schedule = reschedule(rows, axes);
    if (!schedule ||
        (axes.row && schedule->vectors.lanes <= blocks.vectors.lanes))
      return;
    add(purpose, b.equal(layout.extents[rowLoop], b.index(height)), rows,
        *schedule);
  }
}

/// Vectors down the columns are full, where those along the rows would not be.
void BlockPlanner::addFewColumns(unsigned columnLoop, unsigned rowLoop) {
  if (layout.staticExtent(columnLoop))
    return;
  Value columns = layout.extents[columnLoop], rows = layout.extents[rowLoop];
  Value passes =
      b.select(atLeast(columns, kFewRows + 1), b.index(2), b.index(1));
  if (std::optional<Schedule> schedule =
          reschedule(layout, {rowLoop, columnLoop}))
    add("for a few columns",
        b.both(b.lessEqual(columns, b.index(2 * int64_t{kFewRows})),
               b.both(atLeast(rows, kRowsPerPass),
                      b.lessEqual(b.mul(passes, b.index(kRowsPerPass)), rows))),
        layout, forFewRows(*schedule));
}

/// Unrolling beats blocks whose strips are short, or whose rows share nothing.
bool BlockPlanner::addUnrolled(const Schedule &blocks) {
  std::optional<unsigned> batch = longestLoopBut(std::nullopt);
  bool isNarrow =
      layout.staticExtent(blocks.vectors.loop).value_or(kShortLine) <
      kShortLine;
  if (!isNarrow && (blocks.vectors.loop != batch || blocks.rowLoop ||
                    layout.numParallel == 1))
    return false;
  std::shared_ptr<Unrolled> unrolled =
      batch ? Unrolled::of(b, layout, *batch) : nullptr;
  std::optional<Schedule> schedule =
      unrolled ? reschedule(unrolled->layout, {0, {}}) : std::nullopt;
  if (!schedule || schedule->spills)
    return false;
  if (Variant *variant = add("", always(), unrolled->layout, *schedule))
    variant->unrolled = unrolled;
  return true;
}

Value BlockPlanner::isLarge(unsigned rowLoop, unsigned vectorLoop) {
  Value rows = layout.extents[rowLoop];
  Value elements =
      b.mul(layout.extents.back(), b.add(rows, layout.extents[vectorLoop]));
  return b.both(atLeast(rows, kRowsToShare),
                atLeast(elements, kPanelDepth * panelWidth + 1));
}

std::optional<Packing> BlockPlanner::choosePacking(const Operand &operand,
                                                   const Axes &axes) {
  if (!operand.loop)
    return std::nullopt;
  const Stream &source = layout.step[operand.sources.front()];
  bool isColumns = operand.loop == axes.vector;
  bool isUnit = source.spacing(operand.loop) == Spacing::Unit;
  Packing packing{
      isColumns || isUnit ? *operand.loop : layout.numParallel, always(), {}};
  if (operand.converts() || (isColumns && !isUnit))
    return packing;
  if (!isUnit)
    return std::nullopt;
  // Lines that lie far apart compete for a few of the cache's sets.
  packing.when = atLeast(source.strides.back(), kPanelLineBytes + 1);
  packing.when = b.both(
      packing.when,
      isColumns ? atLeast(layout.extents[axes.row.value_or(0)], kRowsToShare)
                : atLeast(layout.extents[axes.vector], kColumnsToShare));
  return isNever(packing.when) ? std::nullopt : std::optional(packing);
}

bool BlockPlanner::addBlocked(const Schedule &direct, unsigned rowLoop,
                              std::shared_ptr<SplitStep> split) {
  Axes axes{direct.vectors.loop, rowLoop};
  Blocking blocking{
      isLarge(rowLoop, axes.vector), kPanelDepth, 0, 0, std::move(split), {}};
  bool readsInPlace = !convertsSlowly(*blocking.split, rowLoop);
  bool mustPack = false, packsRows = false;
  SmallVector<Stream> reads;
  for (const Operand &operand : blocking.split->operands) {
    const Stream &source = layout.step[operand.sources.front()];
    std::optional<Packing> &packing =
        blocking.packings.emplace_back(choosePacking(operand, axes));
    if (!packing) {
      reads.push_back(source);
      continue;
    }
    // Scheduling looks at the strides alone, so any address serves.
    reads.push_back(packedStream(b, layout, operand, packing->unitLoop,
                                 layout.writes[0].base,
                                 b.index(kPanelLineBytes)));
    Layout copy = packingLayout(layout, operand, reads.back());
    std::optional<Schedule> schedule = reschedule(copy, {1, {}});
    if (!schedule)
      return false;
    packing->schedule = *schedule;
    mustPack |= operand.converts() ||
                source.spacing(packing->unitLoop) != Spacing::Unit;
    packsRows |= operand.loop == rowLoop;
  }

  std::optional<int64_t> height = layout.staticExtent(rowLoop);
  if (mustPack)
    blocking.when = always();
  std::optional<Schedule> schedule =
      reschedule(productLayout(layout, *blocking.split, reads), axes);
  if (!schedule || isNever(blocking.when) ||
      (readsInPlace && height && *height <= direct.rows.front()))
    return false;
  for (std::optional<Packing> &packing : blocking.packings)
    if (packing)
      shortenStrips(packing->schedule, schedule->vectors.lanes);
  if (mustPack && readsInPlace && !height)
    add("for a few rows",
        b.lessEqual(layout.extents[rowLoop], b.index(kFewRows)), layout,
        forFewRows(direct));

  int64_t rows = schedule->rows.front();
  blocking.groupRows = llvm::divideCeilSigned(kGroupRows, rows) * rows;
  blocking.chunkRows = packsRows ? kBlocksPerChunk * rows : rows;
  if (Variant *variant = add("", always(), layout, *schedule))
    variant->blocking = std::move(blocking);
  return true;
}

void BlockPlanner::run(const Schedule &schedule, WeightPacker *weights) {
  unsigned columns = schedule.vectors.loop;
  if (addUnrolled(schedule))
    return;
  panelWidth = kPanelLineBytes / bytesOf(layout.nest.accumulatorType());
  if (weights)
    panelled = weights->pack(b, layout, columns, panelWidth);
  addEmpty(schedule);
  if (schedule.rowLoop && layout.staticExtent(layout.numLoops() - 1) != 0) {
    addLongStrips(schedule, *schedule.rowLoop);
    std::shared_ptr<SplitStep> split;
    if (layout.numLoops() == layout.numParallel + 1)
      split = SplitStep::of(layout, *schedule.rowLoop, columns);
    if (!split || !convertsSlowly(*split, columns))
      addFewColumns(columns, *schedule.rowLoop);
    if (split && addBlocked(schedule, *schedule.rowLoop, split))
      return;
  }
  add("", always(), layout, schedule);
}

std::deque<Variant>
rvv::planRegisterBlocks(ScalarBuilder &b, Layout &layout,
                        const ConvertLinalgToRVVPassOptions &options,
                        const Schedule &schedule, WeightPacker *weights) {
  BlockPlanner planner(b, layout, options);
  planner.run(schedule, weights);
  return planner.takeVariants();
}
