#include "Plan.h"

#include "Loops.h"
#include "Pressure.h"
#include "mlir/IR/Matchers.h"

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
/// Repeating a row pays if it is short and the matrix is not small. Each such
/// row takes a buffer on the stack.
constexpr int64_t kRepeatedLine = 48;
constexpr int64_t kRepeatedElements = 512;
constexpr size_t kMaxRepeatedRows = 4;
/// Strided accesses down a column beat a short strip for each row up to here.
constexpr int64_t kShortLine = 8;

class Planner {
public:
  Planner(ScalarBuilder &b, Layout &layout,
          const ConvertLinalgToRVVPassOptions &options)
      : b(b), layout(layout), options(options) {}

  void planElementwise(const Schedule &schedule);
  void planLanes(const Schedule &schedule);
  void planBlocks(const Schedule &schedule, WeightPacker *weights);

  std::deque<Variant> takeVariants() { return std::move(variants); }

private:
  Value always() { return b.integer(b.getI1Type(), 1); }
  Value atLeast(Value value, int64_t least) {
    return b.lessEqual(b.index(least), value);
  }
  std::optional<Schedule> reschedule(const Layout &changed, const Axes &axes) {
    std::string ignored;
    return chooseSchedule(changed, options, axes, ignored);
  }
  /// Null if the variant would never run.
  Variant *add(StringRef purpose, Value when, const Layout &form,
               const Schedule &schedule);
  void addRepeatedRows();
  void addEmpty(Schedule schedule);
  void addOneRow(unsigned columnLoop, unsigned rowLoop);
  void addFewColumns(unsigned columnLoop, unsigned rowLoop);
  bool addUnrolled();
  std::optional<unsigned> longestLoopBut(std::optional<unsigned> skipped) const;
  Value isLarge(unsigned rowLoop, unsigned vectorLoop);
  std::optional<Packing> choosePacking(const Operand &operand,
                                       const Axes &axes);
  bool addBlocked(const Schedule &direct, unsigned rowLoop,
                  std::shared_ptr<SplitStep> split);

  ScalarBuilder &b;
  Layout &layout;
  const ConvertLinalgToRVVPassOptions &options;
  int64_t panelWidth = 0;
  SmallVector<size_t> panelled;
  std::deque<Variant> variants;
};

} // namespace

static bool isAlways(Value condition) {
  return matchPattern(condition, m_One());
}
static bool isNever(Value condition) {
  return matchPattern(condition, m_Zero());
}

Variant *Planner::add(StringRef purpose, Value when, const Layout &form,
                      const Schedule &schedule) {
  if (isNever(when) || (!variants.empty() && isAlways(variants.back().when)))
    return nullptr;
  return &variants.emplace_back(
      Variant{purpose, when, form, schedule, panelWidth, panelled});
}

/// A parallel loop that may be worth a vector; a dynamic one if there is any.
std::optional<unsigned>
Planner::longestLoopBut(std::optional<unsigned> skipped) const {
  std::optional<unsigned> best;
  int64_t longest = kShortLine;
  for (unsigned loop : llvm::seq(layout.numParallel))
    if (int64_t extent = layout.staticExtent(loop).value_or(INT64_MAX);
        loop != skipped && extent >= longest) {
      best = loop;
      longest = extent;
    }
  return best;
}

void Planner::addRepeatedRows() {
  if (layout.numLoops() != 2)
    return;
  unsigned along = layout.writes[0].spacing(1) == Spacing::Unit ? 1 : 0,
           down = 1 - along;
  Repetition rows{layout.extents[along], {}};
  Layout flat = layout;
  flat.extents = {b.mul(layout.extents[0], layout.extents[1])};
  flat.numParallel = 1;
  Value when = b.both(b.lessEqual(rows.length, b.index(kRepeatedLine)),
                      atLeast(flat.extents[0], kRepeatedElements));
  for (auto [i, stream] :
       llvm::enumerate(llvm::concat<Stream>(flat.finish, flat.writes))) {
    bool isRow = stream.spacing(down) == Spacing::Invariant;
    bool isColumn = stream.spacing(along) == Spacing::Invariant;
    Value pitch = stream.strides[down];
    stream.strides = {stream.strides[along]};
    if (isRow && isColumn)
      continue;
    if (isColumn || !stream.access->isArray() ||
        stream.elementType().isInteger(1))
      return;
    if (isRow) {
      rows.reads.emplace_back(i, stream);
      stream.strides = {b.index(bytesOf(stream.elementType()))};
    } else {
      when =
          b.both(when, b.equal(pitch, b.mul(rows.length, stream.strides[0])));
    }
  }
  if (rows.reads.empty() || rows.reads.size() > kMaxRepeatedRows)
    return;
  if (std::optional<Schedule> schedule = reschedule(flat, {0, {}}))
    if (Variant *variant = add("for many short rows", when, flat, *schedule))
      variant->repetition = rows;
}

void Planner::planElementwise(const Schedule &schedule) {
  addRepeatedRows();
  unsigned loop = schedule.vectors.loop;
  std::optional<unsigned> other = longestLoopBut(loop);
  if (other && !layout.staticExtent(loop))
    if (std::optional<Schedule> down = reschedule(layout, {*other, {}}))
      add("for short rows",
          b.both(b.lessEqual(layout.extents[loop], b.index(kShortLine)),
                 b.less(b.mul(layout.extents[loop], b.index(kShortLine)),
                        layout.extents[*other])),
          layout, *down);
  add("", always(), layout, schedule);
}

void Planner::planLanes(const Schedule &schedule) {
  Value start = layout.nest.start.accumulatorOut, terms = layout.extents.back();
  std::optional<unsigned> rows = longestLoopBut(std::nullopt);
  if (rows && layout.numLoops() == layout.numParallel + 1 &&
      (matchPattern(start, m_PosZeroFloat()) || matchPattern(start, m_Zero())))
    if (std::optional<Schedule> down = reschedule(layout, {*rows, {}}))
      add("for short rows",
          b.both(
              b.both(atLeast(terms, 1), b.lessEqual(terms, b.index(kShortRow))),
              b.less(terms, layout.extents[*rows])),
          layout, *down);
  size_t others = variants.size();
  for (int64_t lanes : schedule.wholeLanes) {
    Schedule whole = schedule;
    whole.vectors.lanes = lanes;
    whole.staysInRegisters = true;
    add("for one block",
        b.both(b.lessEqual(terms, b.index(kLaneBlock)),
               b.equal(createVL(b, whole.vectors), b.index(kLanes))),
        layout, whole);
  }
  bool isFallback = variants.size() > others;
  if (Variant *variant = add("", always(), layout, schedule))
    variant->isFallback = isFallback;
}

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
  unsigned most = std::min(kFewRows, schedule.rows.front());
  schedule.rows.clear();
  llvm::append_range(schedule.rows,
                     llvm::reverse(llvm::seq_inclusive(1U, most)));
  schedule.edgeLanes.clear();
  return schedule;
}

/// This spares every other variant's pipelines a test.
void Planner::addEmpty(Schedule schedule) {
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

/// One row leaves the registers to longer strips.
void Planner::addOneRow(unsigned columnLoop, unsigned rowLoop) {
  if (layout.staticExtent(rowLoop))
    return;
  Layout row = slice(b, layout, rowLoop, b.index(0), b.index(1));
  if (std::optional<Schedule> schedule = reschedule(row, {columnLoop, {}}))
    add("for one row", b.equal(layout.extents[rowLoop], b.index(1)), row,
        *schedule);
}

/// Vectors down the columns are full, where those along the rows would not be.
void Planner::addFewColumns(unsigned columnLoop, unsigned rowLoop) {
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

bool Planner::addUnrolled() {
  std::optional<unsigned> batch = longestLoopBut(std::nullopt);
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

Value Planner::isLarge(unsigned rowLoop, unsigned vectorLoop) {
  Value rows = layout.extents[rowLoop];
  Value elements =
      b.mul(layout.extents.back(), b.add(rows, layout.extents[vectorLoop]));
  return b.both(atLeast(rows, kRowsToShare),
                atLeast(elements, kPanelDepth * panelWidth + 1));
}

std::optional<Packing> Planner::choosePacking(const Operand &operand,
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

bool Planner::addBlocked(const Schedule &direct, unsigned rowLoop,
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

void Planner::planBlocks(const Schedule &schedule, WeightPacker *weights) {
  unsigned columns = schedule.vectors.loop;
  bool isNarrow =
      layout.staticExtent(columns).value_or(kShortLine) < kShortLine;
  if ((isNarrow || (!schedule.rowLoop && layout.numParallel > 1)) &&
      addUnrolled())
    return;
  panelWidth = kPanelLineBytes / bytesOf(layout.nest.accumulatorType());
  if (weights)
    panelled = weights->pack(b, layout, columns, panelWidth);
  addEmpty(schedule);
  if (schedule.rowLoop && layout.staticExtent(layout.numLoops() - 1) != 0) {
    addOneRow(columns, *schedule.rowLoop);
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

std::deque<Variant> rvv::plan(ScalarBuilder &b, Layout layout,
                              const ConvertLinalgToRVVPassOptions &options,
                              WeightPacker *weights, std::string &objection) {
  Axes axes = chooseAxes(layout, [&](const Stream &read, unsigned loop) {
    return weights && weights->canPack(layout, read, loop);
  });
  std::optional<Schedule> schedule =
      chooseSchedule(layout, options, axes, objection);
  if (!schedule)
    return {};
  Planner planner(b, layout, options);
  if (!layout.nest.reduces())
    planner.planElementwise(*schedule);
  else if (layout.nest.laneOrder)
    planner.planLanes(*schedule);
  else
    planner.planBlocks(*schedule, weights);
  return planner.takeVariants();
}

std::string rvv::describe(const Variant &variant) {
  const Layout &layout = variant.layout;
  const Schedule &schedule = variant.schedule;
  std::string text;
  llvm::raw_string_ostream os(text);
  os << (!layout.nest.reduces()                       ? "elementwise"
         : !layout.nest.laneOrder                     ? "register blocks"
         : schedule.vectors.loop < layout.numParallel ? "lane order across rows"
                                                      : "lane order")
     << ": loops=" << layout.numLoops()
     << " lmul=" << registersOf(schedule.widestBits, schedule.vectors.lanes);
  if (schedule.rowLoop)
    os << " rows=" << schedule.rows.front();
  os << " unroll=" << schedule.unroll;
  if (variant.blocking)
    os << " panel=" << variant.blocking->depth << "x" << variant.panelWidth
       << (isAlways(variant.blocking->when) ? "" : " if large");
  return text;
}
