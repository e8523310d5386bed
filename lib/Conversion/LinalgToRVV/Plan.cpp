#include "Plan.h"

#include "Loops.h"
#include "Planner.h"
#include "Pressure.h"

using namespace tile;
using namespace tile::rvv;

namespace {

/// Repeating a row pays if it is short and the matrix is not small. Each such
/// row takes a buffer on the stack.
constexpr int64_t kRepeatedLine = 48;
constexpr int64_t kRepeatedElements = 512;
constexpr size_t kMaxRepeatedRows = 4;
} // namespace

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
  if (layout.nest.reduces() && !layout.nest.laneOrder)
    return planRegisterBlocks(b, layout, options, *schedule, weights);
  Planner planner(b, layout, options);
  if (layout.nest.reduces())
    planner.planLanes(*schedule);
  else
    planner.planElementwise(*schedule);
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
