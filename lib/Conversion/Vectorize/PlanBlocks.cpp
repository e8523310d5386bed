// The variants of a matmul, or of any other reduction in loop order. Vectors
// run along its columns, and the rows of a register block share them. The step
// is split where rows meet columns, so that what depends on only one of them is
// computed once, while it is packed:
//
//   acc += extf(a[i, k]) * extf(b[j, k])
//     rows:     A[i, k] = extf(a[i, k])     packed a chunk of rows at a time
//     columns:  B[k, j] = extf(b[j, k])     packed a band of panels at a time
//     product:  acc += A[i, k] * B[k, j]
//
// An operand that is neither converted nor transposed is packed only when
// enough rows share it. Panels.cpp has the loops.

#include "Loops.h"
#include "Planner.h"

#include <numeric>

using namespace tile;
using namespace tile::cpu;

namespace {

/// This bounds the accumulators in scratch memory to about 1 MiB.
constexpr int64_t kGroupRows = 1024;
/// The same for accumulators that an epilogue reads back from the cache.
constexpr int64_t kTransposedRows = 224;
/// The register blocks whose rows are packed at once.
constexpr int64_t kBlocksPerChunk = 8;
/// A copy costs about as much as two uses of each element, so one that only
/// helps the cache needs this many rows, or columns, to share it.
constexpr int64_t kRowsToShare = 32;
constexpr int64_t kColumnsToShare = 128;
/// Lines that lie further apart compete for a few of the cache's sets.
constexpr int64_t kFarBytes = 1024;
/// One register block converts each element only once, with no copy.
constexpr unsigned kFewRows = 4;
/// Up to this many columns, segments down them beat a short strip along them.
constexpr int64_t kSegmentColumns = 12;
/// The rows that make up for one strided pass over them.
constexpr int64_t kRowsPerPass = 16;
/// What stays in any first-level cache.
constexpr int64_t kNearBytes = 32 * 1024;
/// The lines of a streamed operand that are read side by side. A prefetcher
/// follows no more, and a set of the first cache holds no more.
constexpr int64_t kStreamedDepth = 8;
/// The same for an operand that fits in the second cache, and needs no
/// prefetcher.
constexpr int64_t kCachedDepth = 128;
/// The panels beside which a narrow one at each end costs little.
constexpr int64_t kPanelsWorthAligning = 4;

class BlockPlanner : public Planner {
public:
  using Planner::Planner;

  void run(Schedule schedule, WeightPacker *weights);

private:
  const Stream &sourceOf(const Operand &operand) const {
    return layout.step[operand.sources.front()];
  }
  std::nullptr_t declinePanels(StringRef why) {
    decline("panels", why);
    return nullptr;
  }
  void addEmpty(Schedule schedule);
  void addLongStrips(const Schedule &blocks, unsigned rowLoop);
  void addFewColumns(unsigned columnLoop, unsigned rowLoop);
  void addSquares(StringRef purpose, Value when, Schedule schedule,
                  unsigned mostRows);
  void addSquaresForFewRows(const Schedule &schedule);
  bool addUnrolled(const Schedule &blocks);
  void addRowLoop(Schedule &schedule);
  std::shared_ptr<SplitStep> split(const Axes &axes, bool isOneBlock);
  Value isLarge(unsigned rowLoop, unsigned vectorLoop);
  Value isScattered(const Stream &columns);
  bool areColumnsCompact(const SplitStep &split, unsigned columnLoop);
  bool areRowsAdjacent(const SplitStep &split, const Axes &axes) const;
  Value chooseBands(Blocking &blocking, const Axes &axes);
  std::optional<Packing> choosePacking(const Operand &operand, const Axes &axes,
                                       Value streams);
  std::optional<Schedule> schedulePacking(Blocking &blocking, const Axes &axes,
                                          Value streams);
  std::optional<Schedule> scheduleEpilogue(const SplitStep &split,
                                           const Axes &axes);
  Variant *addBlocked(StringRef purpose, Value when, const Schedule &direct,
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
  schedule.edgeRows = {1};
  if (schedule.vectors.machine().hasVectorLength)
    dropEdges(schedule);
  else if (schedule.edgeLanes.size() > 1)
    schedule.edgeLanes = {schedule.edgeLanes.back()};
  return schedule;
}

/// This spares every other variant's pipelines a test.
void BlockPlanner::addEmpty(Schedule schedule) {
  schedule.rowLoop.reset();
  dropEdges(schedule);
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
  constexpr llvm::StringLiteral purpose = "for a few columns";
  Axes swapped{rowLoop, columnLoop};
  std::optional<Schedule> schedule;
  if (!layout.staticExtent(columnLoop) || machine.hasQuickSegments)
    schedule = reschedule(layout, swapped);
  if (!schedule)
    return;
  Value columns = layout.extents[columnLoop], rows = layout.extents[rowLoop];
  Value isTall = atLeast(rows, kRowsPerPass);
  if (machine.hasQuickSegments)
    addSquares(purpose,
               b.both(b.both(atLeast(rows, 2 * kRowsPerPass),
                             atLeast(layout.extents.back(), kShortLine)),
                      b.lessEqual(columns, b.index(kSegmentColumns))),
               *schedule, machine.maxRows);
  if (layout.staticExtent(columnLoop))
    return;
  if (machine.hasStridedAccess) {
    Value passes =
        b.select(atLeast(columns, kFewRows + 1), b.index(2), b.index(1));
    add(purpose,
        b.both(b.lessEqual(columns, b.index(2 * int64_t{kFewRows})),
               b.both(isTall,
                      b.lessEqual(b.mul(passes, b.index(kRowsPerPass)), rows))),
        layout, forFewRows(*schedule));
    return;
  }
  // Along the rows, a quarter of each register would be in use at best.
  int64_t most = std::clamp<int64_t>(
      machine.registerBits / schedule->widestBits / 4, 1, kFewRows);
  addSquares(purpose, b.both(isTall, b.lessEqual(columns, b.index(most))),
             *schedule, most);
}

/// If what the rows share lies along the steps, few rows transpose it in
/// registers: a copy would cost as much as their arithmetic.
void BlockPlanner::addSquares(StringRef purpose, Value when, Schedule schedule,
                              unsigned mostRows) {
  unsigned along = schedule.vectors.loop;
  auto isAcross = [&](const Stream &read) {
    return liesAcross(read, along, layout.numLoops() - 1);
  };
  if (llvm::none_of(layout.step, isAcross) ||
      llvm::any_of(layout.step, [&](const Stream &read) {
        return read.spacing(along) == Spacing::Strided &&
               (!isAcross(read) ||
                read.spacing(schedule.rowLoop) != Spacing::Invariant);
      }))
    return;
  if (!schedule.rowLoop || layout.staticExtent(*schedule.rowLoop)) {
    schedule.edgeRows = schedule.rows;
  } else {
    coverEveryHeight(schedule, mostRows);
    schedule.edgeRows = {1};
  }
  if (!machine.hasSegments)
    stepInSquares(schedule, layout);
  else if (llvm::count_if(layout.step, isAcross) != 1 ||
           !takeSegments(
               schedule, *llvm::find_if(layout.step, isAcross),
               std::clamp<int64_t>(
                   layout.staticExtent(layout.numLoops() - 1).value_or(4), 2,
                   4)))
    return;
  add(purpose, when, layout, schedule);
}

void BlockPlanner::addSquaresForFewRows(const Schedule &schedule) {
  addSquares("for a few rows",
             b.lessEqual(layout.extents[schedule.rowLoop.value_or(0)],
                         b.index(kFewRows)),
             schedule, kFewRows);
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
  if (!schedule || schedule->spills) {
    if (schedule)
      decline("unrolled form", "its values do not fit in the registers");
    return false;
  }
  if (Variant *variant = add("", always(), unrolled->layout, *schedule))
    variant->unrolled = unrolled;
  return true;
}

/// A single row needs panels too, where it cannot read a matrix as it lies.
void BlockPlanner::addRowLoop(Schedule &schedule) {
  layout.extents.insert(layout.extents.begin(), b.index(1));
  ++layout.numParallel;
  for (Stream &stream : llvm::concat<Stream>(layout.start, layout.step,
                                             layout.finish, layout.writes))
    stream.strides.insert(stream.strides.begin(), b.index(0));
  ++schedule.vectors.loop;
  schedule.rowLoop = 0;
}

/// One block of rows uses each value once, so nothing is computed ahead of it.
std::shared_ptr<SplitStep> BlockPlanner::split(const Axes &axes,
                                               bool isOneBlock) {
  const Nest &nest = layout.nest;
  StringRef why = layout.numLoops() != layout.numParallel + 1
                      ? "it has several reduction loops"
                  : !nest.hasOneAccumulator() ? "it has several accumulators"
                  : llvm::any_of(nest.step.reads, std::mem_fn(&Access::isIndex))
                      ? "its step reads a loop's index"
                      : "";
  if (!why.empty())
    return declinePanels(why);
  return SplitStep::of(
      layout, axes.row.value_or(0), axes.vector,
      [&](Operation *op) { return isOneBlock || backEnd.isFreeInStep(op); });
}

Value BlockPlanner::isLarge(unsigned rowLoop, unsigned vectorLoop) {
  Value rows = layout.extents[rowLoop];
  Value elements =
      b.mul(layout.extents.back(), b.add(rows, layout.extents[vectorLoop]));
  return b.both(atLeast(rows, kRowsToShare),
                atLeast(elements, machine.panels.depth * panelWidth + 1));
}

/// Whether a panel of the columns is neither contiguous nor in the first cache.
Value BlockPlanner::isScattered(const Stream &columns) {
  Value pitch = columns.strides.back();
  return b.both(atLeast(pitch, machine.panels.lineBytes + 1),
                atLeast(b.mul(pitch, layout.extents.back()), kNearBytes + 1));
}

bool BlockPlanner::areColumnsCompact(const SplitStep &split,
                                     unsigned columnLoop) {
  return llvm::all_of(split.operands, [&](const Operand &operand) {
    const Stream &source = sourceOf(operand);
    return operand.loop != columnLoop ||
           (source.spacing(columnLoop) == Spacing::Unit &&
            isNever(isScattered(source)));
  });
}

bool BlockPlanner::areRowsAdjacent(const SplitStep &split,
                                   const Axes &axes) const {
  return llvm::any_of(split.operands, [&](const Operand &operand) {
    return operand.loop && operand.loop == axes.row &&
           sourceOf(operand).spacing(axes.row) == Spacing::Unit;
  });
}

/// Sets the band's size, and returns whether the columns are streamed. A band
/// of few steps has more panels, so that each row's outputs are written in long
/// runs. Streaming reads a few whole lines at a time, and keeps the
/// accumulators in the first cache instead.
Value BlockPlanner::chooseBands(Blocking &blocking, const Axes &axes) {
  const Panels &panels = machine.panels;
  Value one = b.index(1), never = b.negate(always());
  blocking.depth = b.index(panels.depth);
  blocking.bandWidth = b.index(panelWidth);
  if (panels.bandBytes == 0)
    return never;
  if (!panelled.empty() ||
      (layout.staticExtent(axes.vector).value_or(INT64_MAX) <= panelWidth &&
       areRowsAdjacent(*blocking.split, axes))) {
    // Each step then takes a new line of the rows, which later blocks need too.
    // Nine sixteenths are a whole number of 3x3 windows.
    if (areRowsAdjacent(*blocking.split, axes))
      blocking.depth = b.index(panels.depth * 9 / 16);
    return never;
  }
  Value rows = layout.extents[axes.row.value_or(0)];
  Value isFew = b.lessEqual(rows, b.index(panels.streamedRows));
  Value scattered = never, isCached = always();
  bool transposes = false, converts = false;
  for (const Operand &operand : blocking.split->operands) {
    if (operand.loop != axes.vector)
      continue;
    scattered = b.either(scattered, isScattered(sourceOf(operand)));
    isCached =
        b.both(isCached, b.lessEqual(b.mul(sourceOf(operand).strides.back(),
                                           layout.extents.back()),
                                     b.index(2 * panels.bandBytes)));
    transposes |= sourceOf(operand).spacing(axes.vector) != Spacing::Unit;
    converts |= operand.converts();
  }
  Value streams = transposes ? never : b.both(isFew, scattered);
  // The lines of a panel's width that one of the band's panels keeps in cache.
  Value lines =
      b.select(streams, b.add(rows, b.index(converts ? kStreamedDepth : 0)),
               b.min(layout.extents.back(), blocking.depth));
  Value count = b.div(b.select(isFew, b.index(kNearBytes / panels.lineBytes),
                               b.index(panels.bandBytes / panels.lineBytes)),
                      b.max(lines, one));
  blocking.bandWidth = b.mul(b.max(count, one), blocking.bandWidth);
  blocking.depth = b.select(streams, b.index(kStreamedDepth), blocking.depth);
  if (converts)
    return streams;
  blocking.depth = b.select(b.both(streams, isCached), b.index(kCachedDepth),
                            blocking.depth);
  if (Value aligns =
          b.both(streams, atLeast(layout.extents[axes.vector],
                                  kPanelsWorthAligning * panelWidth));
      !isNever(aligns))
    blocking.alignsBands = aligns;
  return streams;
}

std::optional<Packing> BlockPlanner::choosePacking(const Operand &operand,
                                                   const Axes &axes,
                                                   Value streams) {
  if (!operand.loop)
    return std::nullopt;
  const Stream &source = sourceOf(operand);
  bool isColumns = operand.loop == axes.vector;
  bool isUnit = source.spacing(operand.loop) == Spacing::Unit;
  Packing packing{
      isColumns || isUnit ? *operand.loop : layout.numParallel, always(), {}};
  if (operand.converts() || (isColumns && !isUnit))
    return packing;
  if (!isUnit)
    return std::nullopt;
  if (isColumns && machine.panels.bandBytes != 0)
    packing.when = b.both(isScattered(source), b.negate(streams));
  else
    packing.when = b.both(
        atLeast(source.strides.back(), kFarBytes + 1),
        isColumns ? atLeast(layout.extents[axes.row.value_or(0)], kRowsToShare)
                  : atLeast(layout.extents[axes.vector], kColumnsToShare));
  return isNever(packing.when) ? std::nullopt : std::optional(packing);
}

/// Plans each operand's copy, and returns the schedule of their product.
std::optional<Schedule> BlockPlanner::schedulePacking(Blocking &blocking,
                                                      const Axes &axes,
                                                      Value streams) {
  SmallVector<Stream> reads;
  for (const Operand &operand : blocking.split->operands) {
    std::optional<Packing> &packing =
        blocking.packings.emplace_back(choosePacking(operand, axes, streams));
    if (!packing) {
      reads.push_back(sourceOf(operand));
      continue;
    }
    // Scheduling looks at the strides alone, so any address serves.
    reads.push_back(packedStream(b, layout, operand, packing->unitLoop,
                                 layout.writes[0].base, b.index(kFarBytes)));
    std::optional<Schedule> copy =
        reschedule(packingLayout(layout, operand, reads.back()), {1, {}});
    if (!copy)
      return std::nullopt;
    packing->schedule = *copy;
  }
  Layout blocks = productLayout(layout, *blocking.split, reads);
  // An address then decides where the bands start, so any edge may occur.
  if (blocking.alignsBands)
    blocks.extents[axes.vector] =
        b.make<UnrealizedConversionCastOp>(b.getIndexType(), ValueRange())
            .getResult(0);
  std::optional<Schedule> product = reschedule(blocks, axes);
  for (std::optional<Packing> &packing : blocking.packings)
    if (packing && product)
      shortenStrips(packing->schedule, machine.hasVectorLength
                                           ? product->vectors.lanes
                                           : panelWidth);
  return product;
}

/// Null unless squares would spare the blocks their scatters.
std::optional<Schedule> BlockPlanner::scheduleEpilogue(const SplitStep &split,
                                                       const Axes &axes) {
  unsigned rowLoop = axes.row.value_or(0);
  if (machine.panels.bandBytes == 0 || !layout.staticExtent(rowLoop) ||
      !layout.nest.finish.accumulatorIn ||
      !liesAcross(layout.writes[0], axes.vector, rowLoop))
    return std::nullopt;
  Stream sums =
      contiguousStream(b, split.epilogue.finish.reads.back(),
                       layout.writes[0].base, axes.vector, layout.numLoops());
  sums.strides[rowLoop] = b.index(kFarBytes);
  std::optional<Schedule> schedule =
      reschedule(epilogueLayout(layout, split, sums), {rowLoop, {}});
  if (schedule && schedule->vectors.loop == rowLoop &&
      schedule->rowLoop == axes.vector)
    return schedule;
  return std::nullopt;
}

/// Null if `direct` is as good, or the variant would never run.
Variant *BlockPlanner::addBlocked(StringRef purpose, Value when,
                                  const Schedule &direct,
                                  std::shared_ptr<SplitStep> split) {
  unsigned rowLoop = direct.rowLoop.value_or(0);
  Axes axes{direct.vectors.loop, rowLoop};
  Blocking blocking;
  blocking.split = std::move(split);
  Value streams = chooseBands(blocking, axes);
  std::optional<Schedule> schedule = schedulePacking(blocking, axes, streams);
  if (!schedule)
    return nullptr;
  bool mustPack = false, packsRows = false;
  for (auto [operand, packing] :
       llvm::zip(blocking.split->operands, blocking.packings)) {
    mustPack |= packing &&
                (operand.converts() ||
                 sourceOf(operand).spacing(packing->unitLoop) != Spacing::Unit);
    packsRows |= packing && operand.loop == rowLoop;
  }
  blocking.when = mustPack || machine.panels.bandBytes != 0
                      ? always()
                      : isLarge(rowLoop, axes.vector);

  bool readsInPlace = !convertsSlowly(*blocking.split, rowLoop) &&
                      (machine.hasStridedAccess ||
                       areColumnsCompact(*blocking.split, axes.vector));
  std::optional<int64_t> height = layout.staticExtent(rowLoop);
  if (isNever(blocking.when))
    return declinePanels("its operands fit in the cache");
  if (readsInPlace && height && *height <= direct.rows.front())
    return declinePanels("one register block has all of its rows");
  if (mustPack && readsInPlace && !height)
    add("for a few rows",
        b.lessEqual(layout.extents[rowLoop], b.index(kFewRows)), layout,
        forFewRows(direct));

  int64_t rows = schedule->rows.front();
  blocking.groupRows = llvm::divideCeilSigned(kGroupRows, rows) * rows;
  blocking.epilogue = scheduleEpilogue(*blocking.split, axes);
  if (blocking.epilogue)
    blocking.groupRows = llvm::alignTo(
        kTransposedRows, std::lcm(rows, blocking.epilogue->vectors.lanes));
  blocking.chunkRows = b.index(packsRows ? kBlocksPerChunk * rows : rows);
  blocking.chunkRows =
      b.select(streams, b.index(blocking.groupRows), blocking.chunkRows);
  Variant *variant = add(purpose, when, layout, *schedule);
  if (variant)
    variant->blocking = std::move(blocking);
  return variant;
}

void BlockPlanner::run(Schedule schedule, WeightPacker *weights) {
  if (addUnrolled(schedule))
    return;
  panelWidth =
      machine.panels.lineBytes / bytesOf(layout.nest.accumulatorType());
  if (weights)
    panelled = weights->pack(b, layout, schedule.vectors, panelWidth);
  addEmpty(schedule);
  if (!schedule.rowLoop && machine.panels.bandBytes != 0)
    addRowLoop(schedule);
  if (schedule.rowLoop && machine.specializes &&
      layout.staticExtent(layout.numLoops() - 1) != 0) {
    unsigned rows = *schedule.rowLoop, columns = schedule.vectors.loop;
    if (machine.hasQuickSegments)
      addSquaresForFewRows(schedule);
    if (machine.isInOrder)
      addLongStrips(schedule, rows);
    bool isOneBlock =
        !machine.isInOrder &&
        layout.staticExtent(rows).value_or(INT64_MAX) <= schedule.rows.front();
    std::shared_ptr<SplitStep> parts = split({columns, rows}, isOneBlock);
    if (!parts || !convertsSlowly(*parts, columns))
      addFewColumns(columns, rows);
    if (!machine.hasStridedAccess)
      addSquaresForFewRows(schedule);
    if (parts && addBlocked("", always(), schedule, parts))
      return;
  }
  if (!schedule.rowLoop && machine.hasQuickSegments)
    addSquares("", always(), schedule, 1);
  add("", always(), layout, schedule);
}

Plan cpu::planRegisterBlocks(ScalarBuilder &b, Layout &layout,
                             const Schedule &schedule, WeightPacker *weights) {
  BlockPlanner planner(b, layout, *schedule.vectors.backEnd);
  planner.run(schedule, weights);
  return planner.takePlan();
}
