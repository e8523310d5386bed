// A nest may get several forms, of which each call runs the first that suits
// its extents. Static extents fold the conditions, and so leave one form. A
// dynamic bias add, for example, becomes:
//
//   if rows are short and there are many
//     one long line, with the bias repeated
//   else
//     a loop of strips along each row

#include "Plan.h"

#include "Loops.h"
#include "Planner.h"

using namespace tile;
using namespace tile::cpu;

namespace {

/// Repeating a row pays if it is short and the matrix is not small. Each such
/// row takes a buffer on the stack.
constexpr int64_t kRepeatedLine = 48;
constexpr int64_t kRepeatedElements = 512;
constexpr size_t kMaxRepeatedRows = 4;
} // namespace

Variant *Planner::add(StringRef purpose, Value when, const Layout &form,
                      const Schedule &schedule) {
  std::deque<Variant> &variants = result.variants;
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
  if (layout.numLoops() != 2 || !machine.specializes)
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
      return decline("form for many short rows",
                     "it reads a column, an index or booleans");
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

/// A transpose, perhaps with a little more, loads eight lines at a time.
void Planner::addSegments() {
  constexpr unsigned kFields = 8;
  constexpr size_t kLongestBody = 4;
  if (!machine.hasSegments || layout.writes.size() != 1 ||
      layout.nest.finish.computation().size() > kLongestBody)
    return;
  for (unsigned along : llvm::seq(layout.numParallel))
    for (unsigned across : llvm::seq(layout.numParallel)) {
      auto turned =
          llvm::make_filter_range(layout.finish, [&](const Stream &read) {
            return liesAcross(read, along, across);
          });
      if (layout.writes[0].spacing(along) != Spacing::Unit ||
          !llvm::hasSingleElement(turned))
        continue;
      std::optional<Schedule> schedule = reschedule(layout, {along, {}});
      if (!schedule || !takeSegments(*schedule, *turned.begin(), kFields))
        return;
      schedule->rowLoop = across;
      add("for a transpose",
          b.both(atLeast(layout.extents[along], 2 * kShortLine),
                 atLeast(layout.extents[across], kFields)),
          layout, *schedule);
      return;
    }
}

/// The innermost other parallel loop that may have several iterations.
std::optional<unsigned> Planner::innerRows(unsigned along) const {
  constexpr int64_t kFewestRows = 4;
  for (unsigned loop : llvm::reverse(llvm::seq(layout.numParallel)))
    if (loop != along &&
        layout.staticExtent(loop).value_or(kFewestRows) >= kFewestRows)
      return loop;
  return std::nullopt;
}

/// With the rows inside the strips, a strip's length is set once, and what the
/// rows share is loaded once. It suits rows of one strip, and small matrices.
void Planner::addRowsInStrips(const Schedule &plain) {
  constexpr size_t kLongestBody = 8;
  constexpr int64_t kCachedElements = 4096;
  unsigned along = plain.vectors.loop;
  std::optional<unsigned> rows = innerRows(along);
  std::optional<int64_t> length = layout.staticExtent(along);
  if (!machine.isInOrder || !rows || !length ||
      layout.nest.finish.computation().size() > kLongestBody)
    return;
  std::optional<Schedule> schedule = reschedule(layout, {along, rows});
  if (!schedule || schedule->spills)
    return;
  bool shares = llvm::any_of(layout.finish, [&](const Stream &read) {
    return read.spacing(along) != Spacing::Invariant &&
           read.spacing(rows) == Spacing::Invariant;
  });
  if (*length <= schedule->vectors.lanes * machine.scale ||
      (shares && layout.staticExtent(*rows).value_or(INT64_MAX) <=
                     kCachedElements / *length))
    add("", always(), layout, *schedule);
}

void Planner::planElementwise(const Schedule &schedule) {
  addRepeatedRows();
  addSegments();
  addRowsInStrips(schedule);
  unsigned loop = schedule.vectors.loop;
  std::optional<unsigned> other = longestLoopBut(loop);
  if (other && !layout.staticExtent(loop) && machine.hasStridedAccess)
    if (std::optional<Schedule> down = reschedule(layout, {*other, {}}))
      add("for short rows",
          b.both(b.lessEqual(layout.extents[loop], b.index(kShortLine)),
                 b.less(b.mul(layout.extents[loop], b.index(kShortLine)),
                        layout.extents[*other])),
          layout, *down);
  add("", always(), layout, schedule);
}

/// A row in each lane suits short rows, and those that lie side by side, as in
/// a norm over an image's channels.
void Planner::addShortRows(Value terms) {
  const Nest &nest = layout.nest;
  Value start = nest.start.accumulatorOut;
  std::optional<unsigned> rows = longestLoopBut(std::nullopt);
  bool areAdjacent = false;
  for (unsigned loop : llvm::seq(layout.numParallel))
    if (layout.staticExtent(loop).value_or(kShortLine) > kShortLine / 2 &&
        llvm::any_of(layout.step,
                     [&](const Stream &read) {
                       return read.access->isArray() &&
                              liesAcross(read, layout.numParallel, loop);
                     }) &&
        llvm::none_of(layout.step, [&](const Stream &read) {
          return read.spacing(loop) == Spacing::Strided;
        })) {
      rows = loop;
      areAdjacent = true;
    }
  if (!rows || layout.numLoops() != layout.numParallel + 1)
    return;
  if (!nest.hasOneAccumulator() || !nest.combiner.isSum() ||
      !(matchPattern(start, m_PosZeroFloat()) || matchPattern(start, m_Zero())))
    return decline("form for short rows", "it is not one sum from zero");
  std::optional<Schedule> down = reschedule(layout, {*rows, {}});
  if (!down)
    return;
  dropEdges(*down);
  Value suits = b.lessEqual(terms, b.index(kLaneBlock));
  if (!areAdjacent) {
    down->lanesInUse = machine.shortRow;
    // Each such read fills eight registers.
    auto across = llvm::filter_to_vector(layout.step, [&](const Stream &read) {
      return liesAcross(read, *rows, layout.numParallel);
    });
    if (machine.hasQuickSegments && !across.empty() && across.size() <= 2 &&
        down->unroll > 1 && llvm::all_of(across, [&](const Stream &read) {
          return read.elementType() == across[0].elementType();
        }))
      takeSegments(*down, across[0], 4);
    suits = b.both(b.lessEqual(terms, b.index(machine.shortRow)),
                   b.less(terms, layout.extents[*rows]));
  }
  add(areAdjacent ? "for rows side by side" : "for short rows",
      b.both(atLeast(terms, 1), suits), layout, *down);
}

/// One row's last levels and epilogue mostly wait for each other, so a vector
/// takes those of several.
std::optional<unsigned> Planner::rowsThatFoldTogether() {
  SmallVector<Type> types = layout.nest.accumulatorTypes();
  std::optional<unsigned> rows = innerRows(layout.numParallel);
  if (!rows || !machine.hasSegments || types.size() > 2 ||
      bytesOf(types.front()) < 4 ||
      bytesOf(types.front()) != bytesOf(types.back()) ||
      !reschedule(layout, {*rows, {}}))
    return std::nullopt;
  return rows;
}

void Planner::planLanes(const Schedule &schedule) {
  Value terms = layout.extents.back();
  if (machine.shortRow != 0)
    addShortRows(terms);
  size_t others = result.variants.size();
  std::optional<unsigned> rows =
      schedule.wholeLanes.empty() ? std::nullopt : rowsThatFoldTogether();
  for (WholeLanes exact : schedule.wholeLanes) {
    Schedule whole = schedule;
    whole.vectors.lanes = exact.lanes;
    whole.wholeLanes = {exact};
    whole.rowLoop = rows;
    whole.staysInRegisters = true;
    add("for one block",
        b.both(b.lessEqual(terms, b.index(kLaneBlock)),
               b.equal(whole.vectors.capacity(b), b.index(exact.capacity))),
        layout, whole);
  }
  bool isFallback = result.variants.size() > others;
  if (Variant *variant = add("", always(), layout, schedule))
    variant->isFallback = isFallback;
}

Plan cpu::plan(ScalarBuilder &b, Layout layout, const BackEnd &backEnd,
               WeightPacker *weights) {
  Axes axes = chooseAxes(
      layout, backEnd.machine, [&](const Stream &read, unsigned loop) {
        return weights && weights->canPack(layout, read, loop);
      });
  Plan refusal;
  std::optional<Schedule> schedule =
      chooseSchedule(layout, backEnd, axes, refusal.objection);
  if (!schedule)
    return refusal;
  if (layout.nest.reduces() && !layout.nest.laneOrder)
    return planRegisterBlocks(b, layout, *schedule, weights);
  Planner planner(b, layout, backEnd);
  if (layout.nest.reduces())
    planner.planLanes(*schedule);
  else
    planner.planElementwise(*schedule);
  return planner.takePlan();
}

std::string cpu::describe(const Variant &variant) {
  const Layout &layout = variant.layout;
  const Schedule &schedule = variant.schedule;
  const VectorMachine &machine = schedule.vectors.machine();
  std::string text;
  llvm::raw_string_ostream os(text);
  os << (!layout.nest.reduces()                       ? "elementwise"
         : !layout.nest.laneOrder                     ? "register blocks"
         : schedule.vectors.loop < layout.numParallel ? "lane order across rows"
                                                      : "lane order")
     << ": loops=" << layout.numLoops()
     << (machine.hasVectorLength ? " lmul=" : " registers=")
     << machine.registersOf(schedule.widestBits, schedule.vectors.lanes);
  if (schedule.stepsInSquares && !layout.nest.reduces())
    os << " square=" << schedule.vectors.lanes;
  else if (schedule.rowLoop && layout.nest.reduces() && !layout.nest.laneOrder)
    os << " rows=" << schedule.rows.front();
  else if (schedule.rowLoop)
    os << (layout.nest.laneOrder ? " rows=folded" : " rows=inner");
  os << " unroll=" << schedule.unroll;
  if (variant.blocking)
    os << " panel=" << machine.panels.depth << "x" << variant.panelWidth
       << (isAlways(variant.blocking->when) ? "" : " if large");
  if (variant.blocking && variant.blocking->epilogue)
    os << " transposed in squares";
  return text;
}
