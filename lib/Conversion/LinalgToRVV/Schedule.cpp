#include "Schedule.h"

#include "Pressure.h"
#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::rvv;

namespace {

struct Core {
  llvm::StringLiteral name;
  unsigned vlen;
  /// The LMUL at which a loop runs best if it mostly loads and stores.
  int64_t streamLMUL;
  /// Whether loads, arithmetic and stores overlap without being reordered.
  bool chains;
};

/// The first is the default, which is good on all of them.
constexpr std::array<Core, 3> kCores{{
    {"", 256, 8, false},
    {"spacemit-x60", 256, 4, false},
    {"sifive-x280", 512, 8, true},
}};

constexpr int64_t kRegisters = 32;
/// With this LMUL, seven rows and the vector that they share fill the
/// registers.
constexpr int64_t kBlockLMUL = 4;
/// Each row takes a pointer and a scalar register.
constexpr int64_t kMaxRows = 8;
/// Two loads and one operation.
constexpr size_t kStreamingBody = 3;
/// A longer body is bound by its arithmetic, and gains nothing by unrolling.
constexpr size_t kMaxUnrolledBody = 12;

class Scheduler {
public:
  Scheduler(const Layout &layout, const Core &core,
            const ConvertLinalgToRVVPassOptions &options, const Axes &axes)
      : layout(layout), nest(layout.nest), core(core), options(options) {
    schedule.vectors.loop = axes.vector;
    schedule.rowLoop = axes.row;
    schedule.vectors.extensions = {options.zvfh, options.zvfbfmin};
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
  void scheduleElementwise(const Trial &plain);
  void chooseRows(int64_t most, bool isShortStep);
  void chooseEdges(bool isShortStep);
  void scheduleRegisterBlocks(ArrayRef<const Trial *> trials);
  void scheduleLanes(const Trial &step);

  const Layout &layout;
  const Nest &nest;
  const Core &core;
  const ConvertLinalgToRVVPassOptions &options;
  Schedule schedule;
};

} // namespace

static const Core *findCore(StringRef name) {
  const auto *core =
      llvm::find_if(kCores, [&](auto &c) { return c.name == name; });
  return core == kCores.end() ? nullptr : core;
}

bool tile::isKnownCore(StringRef core) { return findCore(core); }

unsigned tile::vlenOf(StringRef core) { return findCore(core)->vlen; }

std::string tile::listKnownCores() {
  return llvm::join(llvm::map_range(llvm::drop_begin(kCores),
                                    [](const Core &core) { return core.name; }),
                    ", ");
}

/// A loop along which the step's vectors stay the same, and so can be shared.
static std::optional<unsigned> rowLoopFor(const Layout &layout,
                                          unsigned vectorLoop) {
  std::optional<unsigned> best;
  auto length = [&](unsigned loop) {
    return std::min(layout.staticExtent(loop).value_or(kMaxRows), kMaxRows);
  };
  for (unsigned loop : llvm::seq(layout.numParallel)) {
    bool shares = false, needsOwn = false;
    for (const Stream &read : layout.step)
      if (read.spacing(vectorLoop) != Spacing::Invariant)
        (read.spacing(loop) == Spacing::Invariant ? shares : needsOwn) = true;
    if (loop != vectorLoop && shares && !needsOwn &&
        (!best || length(loop) >= length(*best)))
      best = loop;
  }
  return best;
}

/// Rough cycles an element. A strided access takes about one a lane; anything
/// else takes a few a strip, however few of its lanes are in use.
static double
costOfVectorizing(const Layout &layout, unsigned loop,
                  function_ref<bool(const Stream &, unsigned)> canPack) {
  constexpr double fullStrip = 32, perStrip = 8, epilogueShare = 1.0 / 16;
  double lanes = std::clamp<double>(
      static_cast<double>(layout.staticExtent(loop).value_or(INT32_MAX)), 1,
      fullStrip);
  double unit = std::max(perStrip / fullStrip, perStrip / 2 / lanes);
  auto cost = [&](ArrayRef<Stream> streams) {
    double sum = 0;
    for (const Stream &stream : streams)
      if (stream.spacing(loop) != Spacing::Invariant)
        sum += stream.spacing(loop) == Spacing::Unit || canPack(stream, loop)
                   ? unit
                   : 1 + unit;
    return sum;
  };
  double ends = cost(layout.start) + cost(layout.finish) + cost(layout.writes);
  if (!layout.nest.reduces())
    return unit + ends;
  return unit + cost(layout.step) / (rowLoopFor(layout, loop) ? kMaxRows : 1) +
         ends * epilogueShare;
}

Axes rvv::chooseAxes(const Layout &layout,
                     function_ref<bool(const Stream &, unsigned)> canPack) {
  if (layout.nest.laneOrder)
    return {layout.numLoops() - 1, std::nullopt};
  unsigned best = 0;
  for (unsigned loop : llvm::seq(layout.numParallel))
    if (costOfVectorizing(layout, loop, canPack) <=
        costOfVectorizing(layout, best, canPack))
      best = loop;
  return {best, rowLoopFor(layout, best)};
}

/// The lanes at `lmul`, or fewer if the core covers a static extent with them.
int64_t Scheduler::widestLanes(int64_t lmul) const {
  int64_t perRegister = kBitsPerScale / schedule.widestBits;
  if (options.lmul != 0)
    return options.lmul * perRegister;
  int64_t needed =
      layout.staticExtent(schedule.vectors.loop).value_or(INT32_MAX);
  if (schedule.vectors.loop >= layout.numParallel)
    needed = std::min(needed, kLanes);
  while (lmul > 1 && lmul / 2 * core.vlen / schedule.widestBits >= needed)
    lmul /= 2;
  return lmul * perRegister;
}

int64_t
Scheduler::lanesThatFit(int64_t lanes,
                        function_ref<int64_t(int64_t)> registers) const {
  while (options.lmul == 0 && lanes * schedule.widestBits > kBitsPerScale &&
         registers(lanes) > kRegisters)
    lanes /= 2;
  return lanes;
}

void Scheduler::scheduleElementwise(const Trial &plain) {
  int64_t &lanes = schedule.vectors.lanes;
  Trial ahead = tryStage(nest.finish, layout.finish, {std::nullopt, true});
  // With many results waiting, LLVM cannot always use the last register.
  int64_t spare = layout.writes.size() > 4 ? 1 : 0;
  lanes = lanesThatFit(widestLanes(kMaxLMUL),
                       [&](int64_t n) { return plain.registers(n) + spare; });
  schedule.spills = plain.registers(lanes) + spare > kRegisters;
  int64_t piped = lanesThatFit(
      widestLanes(plain.numInstructions() <= kStreamingBody ? core.streamLMUL
                                                            : kMaxLMUL),
      [&](int64_t n) { return ahead.registers(n); });
  int64_t strips =
      layout.staticExtent(schedule.vectors.loop).value_or(INT32_MAX) /
      (piped * core.vlen / kBitsPerScale);
  bool loadsVectors = llvm::any_of(layout.finish, [&](const Stream &read) {
    return read.spacing(schedule.vectors.loop) == Spacing::Unit;
  });
  schedule.loadsAhead =
      options.unroll != 0
          ? options.unroll > 1
          : !core.chains && loadsVectors && strips >= 4 &&
                plain.numInstructions() <= kMaxUnrolledBody &&
                piped >= std::min(lanes, widestLanes(core.streamLMUL));
  if (!schedule.loadsAhead)
    return;
  lanes = piped;
  // Two strips take turns in their registers, which saves copying them.
  schedule.unroll = 2;
}

void Scheduler::chooseRows(int64_t most, bool isShortStep) {
  int64_t rows = options.rows != 0 ? options.rows : most;
  schedule.rows.clear();
  std::optional<int64_t> height =
      layout.staticExtent(schedule.rowLoop.value_or(0));
  if (!height) {
    for (; rows != 0; rows = llvm::bit_floor(static_cast<uint64_t>(rows - 1)))
      schedule.rows.push_back(rows);
    schedule.edgeRows = schedule.rows;
    // One block for whatever is left loads the shared vectors only once.
    if (unsigned full = schedule.rows.front(); isShortStep && full <= kMaxRows)
      coverEveryHeight(schedule, full);
    return;
  }
  // Blocks as even as they can be: the last one is not left with a row or two.
  int64_t blocks = std::max<int64_t>(llvm::divideCeilSigned(*height, rows), 1);
  if (options.rows == 0)
    rows = std::max<int64_t>(llvm::divideCeilSigned(*height, blocks), 1);
  schedule.rows.push_back(rows);
  if (*height % rows != 0)
    schedule.rows.push_back(*height % rows);
  schedule.edgeRows = schedule.rows;
}

void Scheduler::chooseEdges(bool isShortStep) {
  int64_t lanes = schedule.vectors.lanes, scale = core.vlen / kBitsPerScale;
  std::optional<int64_t> width = layout.staticExtent(schedule.vectors.loop);
  int64_t edge = width ? *width % (lanes * scale) : 1;
  while (edge != 0 && (lanes /= 2) * scale >= edge &&
         lanes * schedule.widestBits >= kBitsPerScale)
    schedule.edgeLanes.push_back(lanes);
  // Each width repeats the code of every block.
  if (schedule.edgeLanes.size() > 1 && (width || !isShortStep))
    schedule.edgeLanes = {
        schedule.edgeLanes[width ? schedule.edgeLanes.size() - 1 : 1]};
}

void Scheduler::scheduleRegisterBlocks(ArrayRef<const Trial *> trials) {
  auto registers = [&](int64_t lanes) {
    int64_t most = 0;
    for (const Trial *trial : trials)
      most = std::max(most, trial->registers(lanes));
    return most;
  };
  unsigned bits = memoryType(nest.accumulatorType()).getIntOrFloatBitWidth();
  auto rowsAt = [&](int64_t lanes) {
    return 2 + (kRegisters - registers(lanes)) / registersOf(bits, lanes);
  };
  bool isShortStep = trials[1]->numInstructions() <= kMaxUnrolledBody;
  int64_t &lanes = schedule.vectors.lanes;
  if (schedule.rowLoop) {
    // The epilogue's types may be wider than the accumulator's.
    lanes = widestLanes(
        std::min(kMaxLMUL, kBlockLMUL * schedule.widestBits / bits));
    while (options.lmul == 0 && lanes * schedule.widestBits > kBitsPerScale &&
           rowsAt(lanes) < 4)
      lanes /= 2;
    // A few rows leave the registers to longer strips.
    std::optional<int64_t> height = layout.staticExtent(*schedule.rowLoop);
    if (height && options.rows == 0 && 2 * lanes <= widestLanes(kMaxLMUL) &&
        *height <= rowsAt(2 * lanes))
      lanes *= 2;
    chooseRows(std::clamp<int64_t>(rowsAt(lanes), 1, kMaxRows), isShortStep);
  } else {
    lanes = lanesThatFit(widestLanes(nest.laneOrder ? kBlockLMUL : kMaxLMUL),
                         registers);
  }
  schedule.unroll = isShortStep ? 2 : 1;
  chooseEdges(isShortStep);
}

void Scheduler::scheduleLanes(const Trial &step) {
  // With groups of several sizes, LLVM cannot always use the last register.
  auto registers = [&](int64_t lanes) { return step.registers(lanes) + 1; };
  // Without a core, a register group that is too short costs a second pass; one
  // that is too long would waste half of every instruction.
  int64_t lmul =
      core.name.empty() ? kBlockLMUL * schedule.widestBits / 32 : kMaxLMUL;
  schedule.vectors.lanes = lanesThatFit(
      widestLanes(std::clamp<int64_t>(lmul, 1, kMaxLMUL)), registers);
  schedule.unroll = step.numInstructions() <= kMaxUnrolledBody ? 2 : 1;
  if (layout.numLoops() != layout.numParallel + 1 ||
      memoryType(nest.accumulatorType()) != nest.accumulatorType())
    return;
  for (const Core &each : llvm::drop_begin(kCores)) {
    int64_t lanes = kLanes * kBitsPerScale / each.vlen;
    if ((core.name.empty() || &each == &core) && options.lmul == 0 &&
        registersOf(schedule.widestBits, lanes) <= kMaxLMUL &&
        registers(lanes) <= kRegisters &&
        !llvm::is_contained(schedule.wholeLanes, lanes))
      schedule.wholeLanes.push_back(lanes);
  }
}

std::optional<Schedule> Scheduler::run(std::string &objection) {
  Trial start = tryStage(nest.start, layout.start, {schedule.rowLoop, false});
  Trial step = tryStage(nest.step, layout.step, {schedule.rowLoop, true});
  Trial finish =
      tryStage(nest.finish, layout.finish, {schedule.rowLoop, false});
  SmallVector<const Trial *> trials{&start, &step, &finish};
  bool isAlongLanes = schedule.vectors.loop >= layout.numParallel;
  if (isAlongLanes)
    trials = {&step};
  for (const Trial *trial : trials) {
    if (Operation *op = trial->obstacle()) {
      objection = ("there is no vector form of '" +
                   op->getName().getStringRef() + "' in its body")
                      .str();
      return std::nullopt;
    }
    schedule.widestBits = std::max(schedule.widestBits, trial->widestBits());
  }

  // A pipeline loads every read, even one that the body ignores.
  for (const Stream &read : nest.reduces() ? layout.step : layout.finish)
    if (read.spacing(schedule.vectors.loop) != Spacing::Invariant)
      schedule.widestBits = std::max<unsigned>(schedule.widestBits,
                                               8 * bytesOf(read.elementType()));

  if (!nest.reduces())
    scheduleElementwise(finish);
  else if (isAlongLanes)
    scheduleLanes(step);
  else
    scheduleRegisterBlocks(trials);
  if (options.unroll != 0)
    schedule.unroll = options.unroll;
  return schedule;
}

std::optional<Schedule>
rvv::chooseSchedule(const Layout &layout,
                    const ConvertLinalgToRVVPassOptions &options,
                    const Axes &axes, std::string &objection) {
  return Scheduler(layout, *findCore(options.tune), options, axes)
      .run(objection);
}

void rvv::coverEveryHeight(Schedule &schedule, unsigned most) {
  schedule.rows = llvm::to_vector(llvm::reverse(llvm::seq_inclusive(1U, most)));
}

void rvv::shortenStrips(Schedule &schedule, int64_t lanes) {
  schedule.vectors.lanes = std::min(schedule.vectors.lanes, lanes);
  schedule.loadsAhead = false;
}
