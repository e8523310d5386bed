// A schedule is the shape of a nest's innermost code: the loop along the lanes,
// the registers that one value takes, and the rows of a register block. The
// back end emits each stage once into a block that is thrown away, which shows
// what has no vector form and how many registers are live. The widest shape
// that fits is taken. For an f32 matmul on 32 registers, with groups of four:
//
//   two rows keep 2 x 4 accumulators and 4 shared vectors alive, 12 in all;
//   the other 20 hold five more rows, so a block has seven.

#include "Schedule.h"

#include "BackEnd.h"
#include "Pressure.h"

using namespace tile;
using namespace tile::cpu;

namespace {

/// Two loads and one operation.
constexpr size_t kStreamingBody = 3;
/// A square has as many copies of the body as lanes.
constexpr int64_t kMaxSquare = 16;

class Scheduler {
public:
  Scheduler(const Layout &layout, const BackEnd &backEnd, const Axes &axes)
      : layout(layout), nest(layout.nest), machine(backEnd.machine) {
    schedule.vectors.loop = axes.vector;
    schedule.rowLoop = axes.row;
    schedule.vectors.backEnd = &backEnd;
  }

  std::optional<Schedule> run(std::string &objection);

private:
  int64_t widestLanes(int64_t lmul) const;
  int64_t lanesThatFit(int64_t lanes,
                       function_ref<int64_t(int64_t)> registers) const;
  Trial tryStage(const Stage &stage, ArrayRef<Stream> reads,
                 const Trial::Setup &setup) const {
    return {layout, stage, reads, schedule.vectors, setup};
  }
  int64_t lanesPerRegister() const {
    return machine.registerBits / schedule.widestBits;
  }
  void chooseSquares();
  void chooseLoadsAhead(const Trial &plain);
  void scheduleRowsInStrips(const Trial &pair);
  void scheduleElementwise(const Trial &plain);
  void chooseRows(int64_t most, bool isShortStep);
  void chooseEdges(bool isShortStep);
  void chooseMaskedEdges();
  bool hasSmallWindow() const;
  void scheduleRegisterBlocks(ArrayRef<const Trial *> trials);
  void scheduleLanes(const Trial &step);
  void scheduleFixedLanes(const Trial &step);

  const Layout &layout;
  const Nest &nest;
  const VectorMachine &machine;
  Schedule schedule;
};

} // namespace

/// The lanes of a group, or fewer if those cover a static extent.
int64_t Scheduler::widestLanes(int64_t group) const {
  if (machine.forced.group != 0)
    return machine.forced.group * lanesPerRegister();
  int64_t needed =
      layout.staticExtent(schedule.vectors.loop).value_or(INT32_MAX);
  if (schedule.vectors.loop >= layout.numParallel)
    needed = std::min(needed, kLanes);
  while (group > 1 && group / 2 * machine.scale * lanesPerRegister() >= needed)
    group /= 2;
  return group * lanesPerRegister();
}

int64_t
Scheduler::lanesThatFit(int64_t lanes,
                        function_ref<int64_t(int64_t)> registers) const {
  while (machine.forced.group == 0 && lanes > lanesPerRegister() &&
         registers(lanes) > machine.registers)
    lanes /= 2;
  return lanes;
}

/// If the writes lie along one loop and a read along another, both get whole
/// vectors by way of a transposed square.
void Scheduler::chooseSquares() {
  int64_t side = std::min(lanesPerRegister(), kMaxSquare);
  auto isLong = [&](unsigned loop) {
    return layout.staticExtent(loop).value_or(side) >= side;
  };
  for (unsigned along : llvm::seq(layout.numParallel))
    for (unsigned across : llvm::seq(layout.numParallel)) {
      auto isUnit = [&](const Stream &write) {
        return write.spacing(along) == Spacing::Unit;
      };
      auto isTransposed = [&](const Stream &read) {
        return liesAcross(read, along, across);
      };
      if (isLong(along) && isLong(across) &&
          llvm::all_of(layout.writes, isUnit) &&
          llvm::any_of(layout.finish, isTransposed)) {
        schedule.vectors.loop = along;
        schedule.vectors.lanes = side;
        schedule.rowLoop = across;
        schedule.stepsInSquares = true;
      }
    }
}

void Scheduler::chooseLoadsAhead(const Trial &plain) {
  Trial ahead = tryStage(nest.finish, layout.finish, {std::nullopt, true});
  int64_t piped =
      lanesThatFit(widestLanes(plain.numInstructions() <= kStreamingBody
                                   ? machine.streamGroup
                                   : machine.maxGroup),
                   [&](int64_t n) { return ahead.registers(n); });
  int64_t strips =
      layout.staticExtent(schedule.vectors.loop).value_or(INT32_MAX) /
      (piped * machine.scale);
  bool loadsVectors = llvm::any_of(layout.finish, [&](const Stream &read) {
    return read.access->isArray() &&
           read.spacing(schedule.vectors.loop) == Spacing::Unit;
  });
  schedule.loadsAhead =
      machine.forced.unroll != 0
          ? machine.forced.unroll > 1
          : !machine.chains && loadsVectors && strips >= 4 &&
                plain.numInstructions() <= kMaxUnrolledBody &&
                piped >= std::min(schedule.vectors.lanes,
                                  widestLanes(machine.streamGroup));
  if (!schedule.loadsAhead)
    return;
  schedule.vectors.lanes = piped;
  // Two strips take turns in their registers, which saves copying them.
  schedule.unroll = 2;
}

/// `pair` is of two rows.
void Scheduler::scheduleRowsInStrips(const Trial &pair) {
  constexpr int64_t kMostRows = 16;
  auto registers = [&](int64_t lanes) { return pair.registers(lanes); };
  schedule.vectors.lanes =
      lanesThatFit(widestLanes(machine.maxGroup), registers);
  schedule.spills = registers(schedule.vectors.lanes) > machine.registers;
  // A strided access takes as long for a short strip as for a whole one.
  if (int64_t half = lanesPerRegister() / 2;
      half != 0 && machine.isScaleKnown && machine.forced.group == 0 &&
      layout.staticExtent(schedule.vectors.loop).value_or(INT64_MAX) <=
          half * machine.scale)
    schedule.vectors.lanes = half;
  schedule.unroll = 2;
  schedule.loadsAhead =
      2 * registers(schedule.vectors.lanes) <= machine.registers;
  if (!schedule.loadsAhead || pair.numInstructions() > kMaxUnrolledBody)
    return;
  int64_t height = layout.staticExtent(*schedule.rowLoop).value_or(INT64_MAX);
  schedule.unroll = height <= kMostRows ? height : kMostRows / 2;
}

void Scheduler::scheduleElementwise(const Trial &plain) {
  int64_t &lanes = schedule.vectors.lanes;
  bool isShort = plain.numInstructions() <= kMaxUnrolledBody;
  // With many results waiting, LLVM cannot always use the last register.
  int64_t spare = layout.writes.size() > 4 ? 1 : 0;
  lanes = lanesThatFit(
      widestLanes(isShort ? machine.maxGroup : machine.longBodyGroup),
      [&](int64_t n) { return plain.registers(n) + spare; });
  schedule.spills = plain.registers(lanes) + spare > machine.registers;
  if (machine.isInOrder)
    chooseLoadsAhead(plain);
  if (machine.hasVectorLength)
    return;
  auto isStrided = [&](const Stream &stream) {
    return stream.access->isArray() &&
           stream.spacing(schedule.vectors.loop) == Spacing::Strided;
  };
  // Elements that move one by one gain nothing from a group.
  if (llvm::any_of(llvm::concat<const Stream>(layout.finish, layout.writes),
                   isStrided))
    lanes = std::min(lanesPerRegister(), kMaxSquare);
  if (machine.specializes &&
      nest.finish.computation().size() <= kMaxUnrolledBody)
    chooseSquares();
  schedule.takesWholeStrips = machine.specializes;
  schedule.edgeLanes = {std::min(lanes, lanesPerRegister())};
}

void Scheduler::chooseRows(int64_t most, bool isShortStep) {
  int64_t rows = machine.forced.rows != 0 ? machine.forced.rows : most;
  schedule.rows.clear();
  std::optional<int64_t> height =
      layout.staticExtent(schedule.rowLoop.value_or(0));
  if (!height) {
    for (; rows != 0; rows = llvm::bit_floor(static_cast<uint64_t>(rows - 1)))
      schedule.rows.push_back(rows);
    schedule.edgeRows = schedule.rows;
    // One block for whatever is left loads the shared vectors only once.
    if (unsigned full = schedule.rows.front();
        machine.isInOrder && isShortStep && full <= machine.maxRows)
      coverEveryHeight(schedule, full);
    return;
  }
  // Blocks as even as they can be: the last one is not left with a row or two.
  int64_t blocks = std::max<int64_t>(llvm::divideCeilSigned(*height, rows), 1);
  if (machine.forced.rows == 0)
    rows = std::max<int64_t>(llvm::divideCeilSigned(*height, blocks), 1);
  schedule.rows.push_back(rows);
  if (*height % rows != 0)
    schedule.rows.push_back(*height % rows);
  schedule.edgeRows = schedule.rows;
}

void Scheduler::chooseEdges(bool isShortStep) {
  int64_t lanes = schedule.vectors.lanes, scale = machine.scale;
  std::optional<int64_t> width = layout.staticExtent(schedule.vectors.loop);
  int64_t edge = width ? *width % (lanes * scale) : 1;
  while (edge != 0 && (lanes /= 2) * scale >= edge &&
         lanes >= lanesPerRegister())
    schedule.edgeLanes.push_back(lanes);
  // Each width repeats the code of every block.
  if (schedule.edgeLanes.size() > 1 && (width || !isShortStep))
    schedule.edgeLanes = {
        schedule.edgeLanes[width ? schedule.edgeLanes.size() - 1 : 1]};
}

/// Strips of two registers take the edge, and one of one register what is left.
void Scheduler::chooseMaskedEdges() {
  if (!machine.specializes)
    return;
  schedule.takesWholeStrips = true;
  int64_t lanes = schedule.vectors.lanes, one = lanesPerRegister();
  std::optional<int64_t> width = layout.staticExtent(schedule.vectors.loop);
  int64_t edge = width ? *width % lanes : lanes - 1;
  bool hasPairs = lanes > 2 * one || (width && *width < lanes);
  if (hasPairs && edge > one)
    schedule.edgeLanes.push_back(2 * one);
  if (int64_t left = hasPairs ? edge % (2 * one) : std::min(edge, one);
      !width || (left != 0 && left <= one))
    schedule.edgeLanes.push_back(one);
}

/// Whether one row takes so few steps, in several loops, that those loops would
/// cost as much as the steps.
bool Scheduler::hasSmallWindow() const {
  constexpr int64_t kLongestSide = 7;
  return !schedule.rowLoop && layout.numLoops() == layout.numParallel + 2 &&
         llvm::all_of(llvm::seq(layout.numParallel, layout.numLoops()),
                      [&](unsigned loop) {
                        int64_t side = layout.staticExtent(loop).value_or(0);
                        return side > 0 && side <= kLongestSide;
                      });
}

void Scheduler::scheduleRegisterBlocks(ArrayRef<const Trial *> trials) {
  const Trial &step = *trials[1];
  auto registers = [&](int64_t lanes) {
    int64_t most = 0;
    for (const Trial *trial : trials)
      if (machine.isInOrder || trial == &step)
        most = std::max(most, trial->registers(lanes));
    return most;
  };
  int64_t bits = 0;
  for (Type type : nest.accumulatorTypes())
    bits = std::max(bits, 8 * bytesOf(type));
  auto rowsAt = [&](int64_t lanes) {
    int64_t perRow = 0;
    for (Type type : nest.accumulatorTypes())
      perRow += machine.registersOf(8 * bytesOf(type), lanes);
    return 2 + (machine.registers - registers(lanes)) / perRow;
  };
  bool isShortStep = step.numInstructions() <= kMaxUnrolledBody;
  int64_t &lanes = schedule.vectors.lanes;
  if (schedule.rowLoop) {
    // The epilogue's types may be wider than the accumulator's.
    lanes = widestLanes(std::clamp<int64_t>(
        machine.blockGroup * schedule.widestBits / bits, 1, machine.maxGroup));
    while (machine.forced.group == 0 && lanes > lanesPerRegister() &&
           rowsAt(lanes) < 4)
      lanes /= 2;
    // A few rows leave the registers to longer strips.
    std::optional<int64_t> height = layout.staticExtent(*schedule.rowLoop);
    while (height && machine.forced.rows == 0 &&
           2 * lanes <= widestLanes(machine.maxGroup) &&
           *height <= rowsAt(2 * lanes)) {
      lanes *= 2;
      if (machine.isInOrder)
        break;
    }
    chooseRows(std::clamp<int64_t>(rowsAt(lanes), 1, machine.maxRows),
               isShortStep);
  } else {
    lanes = lanesThatFit(
        widestLanes(nest.laneOrder ? machine.blockGroup : machine.maxGroup),
        registers);
  }
  schedule.unroll = isShortStep && machine.specializes ? 2 : 1;
  if (hasSmallWindow() && schedule.unroll > 1) {
    schedule.unroll = *layout.staticExtent(layout.numLoops() - 1);
    schedule.unrollsWindow = true;
  }
  schedule.rollsEpilogue =
      !machine.isInOrder && nest.finish.computation().size() > kMaxUnrolledBody;
  if (machine.hasVectorLength)
    chooseEdges(isShortStep);
  else
    chooseMaskedEdges();
}

/// A short step keeps as many of the 64 lanes as fill half of the registers.
void Scheduler::scheduleFixedLanes(const Trial &step) {
  auto accumulators = [&](int64_t lanes) {
    int64_t count = 0;
    for (Type type : nest.accumulatorTypes())
      count += machine.registersOf(8 * bytesOf(type), lanes);
    return count;
  };
  bool isShort =
      machine.specializes && step.numInstructions() <= kMaxUnrolledBody;
  int64_t lanes = isShort ? kLanes : machine.longBodyGroup * lanesPerRegister();
  schedule.vectors.lanes = lanesThatFit(
      std::min(lanes, kLanes), [&](int64_t n) { return 2 * accumulators(n); });
  schedule.edgeLanes = {std::min(lanesPerRegister(), kLanes)};
}

void Scheduler::scheduleLanes(const Trial &step) {
  // With groups of several sizes, LLVM cannot always use the last register.
  auto registers = [&](int64_t lanes) { return step.registers(lanes) + 1; };
  // Without a core, a register group that is too short costs a second pass; one
  // that is too long would waste half of every instruction.
  int64_t group = machine.isScaleKnown
                      ? machine.maxGroup
                      : machine.blockGroup * schedule.widestBits / 32;
  schedule.vectors.lanes = lanesThatFit(
      widestLanes(std::clamp<int64_t>(group, 1, machine.maxGroup)), registers);
  schedule.unroll = step.numInstructions() <= kMaxUnrolledBody ? 2 : 1;
  if (layout.numLoops() != layout.numParallel + 1 ||
      llvm::any_of(nest.accumulatorTypes(),
                   [](Type type) { return memoryType(type) != type; }))
    return;
  for (int64_t scale : machine.exactScales)
    for (int64_t capacity : {kLanes, kLanes / 2})
      if (int64_t lanes = capacity / scale;
          machine.forced.group == 0 &&
          machine.registersOf(schedule.widestBits, lanes) <= machine.maxGroup &&
          registers(lanes) <= machine.registers) {
        schedule.wholeLanes.push_back({lanes, capacity});
        break;
      }
}

std::optional<Schedule> Scheduler::run(std::string &objection) {
  Trial start = tryStage(nest.start, layout.start, {schedule.rowLoop, false});
  Trial step =
      tryStage(nest.step, layout.step, {schedule.rowLoop, machine.isInOrder});
  Trial finish =
      tryStage(nest.finish, layout.finish, {schedule.rowLoop, false});
  Trial join = tryStage(nest.combiner.join, {}, {});
  SmallVector<const Trial *> trials{&start, &step, &finish};
  bool isAlongLanes = schedule.vectors.loop >= layout.numParallel;
  if (isAlongLanes)
    trials = {&step, &join};
  for (const Trial *trial : trials) {
    if (Operation *op = trial->obstacle()) {
      objection = ("there is no vector form of '" +
                   op->getName().getStringRef() + "' in its body")
                      .str();
      return std::nullopt;
    }
    if (machine.isInOrder || !nest.reduces() || trial == &step)
      schedule.widestBits = std::max(schedule.widestBits, trial->widestBits());
  }

  // A pipeline loads every array, even one that the body ignores.
  for (const Stream &read : nest.reduces() ? layout.step : layout.finish)
    if (read.spacing(schedule.vectors.loop) != Spacing::Invariant &&
        (read.access->isArray() || !nest.reduces()))
      schedule.widestBits = std::max<unsigned>(schedule.widestBits,
                                               8 * bytesOf(read.elementType()));

  if (!nest.reduces() && schedule.rowLoop)
    scheduleRowsInStrips(finish);
  else if (!nest.reduces())
    scheduleElementwise(finish);
  else if (!isAlongLanes)
    scheduleRegisterBlocks(trials);
  else if (machine.hasVectorLength)
    scheduleLanes(step);
  else
    scheduleFixedLanes(step);
  if (machine.forced.unroll != 0)
    schedule.unroll = machine.forced.unroll;
  return schedule;
}

std::optional<Schedule> cpu::chooseSchedule(const Layout &layout,
                                            const BackEnd &backEnd,
                                            const Axes &axes,
                                            std::string &objection) {
  return Scheduler(layout, backEnd, axes).run(objection);
}

void cpu::dropEdges(Schedule &schedule) {
  const VectorMachine &machine = schedule.vectors.machine();
  schedule.edgeLanes.clear();
  schedule.takesWholeStrips = false;
  if (!machine.hasVectorLength)
    schedule.vectors.lanes = machine.registerBits / schedule.widestBits;
}

void cpu::stepInSquares(Schedule &schedule, const Layout &layout) {
  // The widest vectors are a gather's addresses, which a square does without.
  int64_t bytes = 1;
  for (Type type : layout.nest.accumulatorTypes())
    bytes = std::max(bytes, bytesOf(type));
  for (const Stream &read : layout.step)
    bytes = std::max(bytes, bytesOf(read.elementType()));
  schedule.unroll = schedule.vectors.lanes =
      std::min(schedule.vectors.machine().registerBits / 8 / bytes, kMaxSquare);
  schedule.edgeLanes = {schedule.vectors.lanes};
  schedule.takesWholeStrips = schedule.stepsInSquares = true;
}

bool cpu::takeSegments(Schedule &schedule, const Stream &read,
                       unsigned fields) {
  const VectorMachine &machine = schedule.vectors.machine();
  int64_t lanes = machine.maxGroup / std::max(fields, 4U) *
                  machine.registerBits / (8 * bytesOf(read.elementType()));
  if (!read.access->isArray() || read.elementType().isInteger(1) ||
      machine.forced.group != 0 ||
      machine.registersOf(schedule.widestBits, lanes) > 2)
    return false;
  dropEdges(schedule);
  schedule.vectors.lanes = lanes;
  schedule.unroll = fields;
  schedule.loadsAhead = false;
  schedule.stepsInSquares = true;
  return true;
}

void cpu::coverEveryHeight(Schedule &schedule, unsigned most) {
  schedule.rows = llvm::to_vector(llvm::reverse(llvm::seq_inclusive(1U, most)));
}

void cpu::shortenStrips(Schedule &schedule, int64_t lanes) {
  schedule.vectors.lanes = std::min(schedule.vectors.lanes, lanes);
  for (int64_t &edge : schedule.edgeLanes)
    edge = std::min(edge, lanes);
  schedule.loadsAhead = false;
}
