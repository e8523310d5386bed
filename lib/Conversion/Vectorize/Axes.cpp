// Chooses the loop that runs along the lanes, and the one whose iterations
// share its vectors, from a rough cost of each stream's accesses.

#include "Schedule.h"

using namespace tile;
using namespace tile::cpu;

/// Rows beyond these are taken to share no more of a vector's cost.
static constexpr int64_t kSharingRows = 8;

/// A loop along which the step's vectors stay the same, and so can be shared.
static std::optional<unsigned> rowLoopFor(const Layout &layout,
                                          unsigned vectorLoop) {
  std::optional<unsigned> best;
  auto length = [&](unsigned loop) {
    return std::min(layout.staticExtent(loop).value_or(kSharingRows),
                    kSharingRows);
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
  return unit +
         cost(layout.step) / (rowLoopFor(layout, loop) ? kSharingRows : 1) +
         ends * epilogueShare;
}

/// A product's time over that of its FMAs, with full strips of a fixed length.
/// Null unless its extents are static, and its rows share a vector.
static std::optional<double>
costOfProduct(const Layout &layout, const VectorMachine &machine, unsigned loop,
              function_ref<bool(const Stream &, unsigned)> canPack) {
  // In FMAs: a vector's gather or scatter, its share of a transposed square,
  // and its copy into a panel.
  constexpr double kScattered = 40, kTransposed = 12, kPacked = 8;
  bool hasSquares = layout.nest.finish.computation().size() <= kMaxUnrolledBody;
  // Only a constant's next panel is fetched ahead.
  constexpr double kUnfetched = 1.1;
  std::optional<unsigned> rowLoop = rowLoopFor(layout, loop);
  auto extent = [&](unsigned each) {
    return static_cast<double>(layout.staticExtent(each).value_or(0));
  };
  if (!rowLoop || layout.numLoops() != layout.numParallel + 1 ||
      extent(loop) * extent(*rowLoop) * extent(layout.numParallel) == 0)
    return std::nullopt;
  double cost = 1;
  for (const Stream &read : layout.step)
    if (read.spacing(loop) != Spacing::Invariant && !canPack(read, loop))
      cost = kUnfetched + (read.spacing(loop) == Spacing::Unit ? 1 : 2) *
                              kPacked / extent(*rowLoop);
  for (const Stream &stream :
       llvm::concat<const Stream>(layout.start, layout.finish, layout.writes))
    if (stream.spacing(loop) == Spacing::Strided)
      cost +=
          (hasSquares ? kTransposed : kScattered) / extent(layout.numParallel);
  auto lanes = static_cast<double>(machine.registerBits) / 8 /
               static_cast<double>(bytesOf(layout.nest.accumulatorType()));
  return cost * std::ceil(extent(loop) / lanes) * lanes / extent(loop);
}

Axes cpu::chooseAxes(const Layout &layout, const VectorMachine &machine,
                     function_ref<bool(const Stream &, unsigned)> canPack) {
  if (layout.nest.laneOrder)
    return {layout.numLoops() - 1, std::nullopt};
  unsigned best = 0;
  for (unsigned loop : llvm::seq(layout.numParallel))
    if (costOfVectorizing(layout, loop, canPack) <=
        costOfVectorizing(layout, best, canPack))
      best = loop;
  std::optional<unsigned> rows = rowLoopFor(layout, best);
  // Strided outputs can be worth it, for the sake of weights that are packed.
  if (rows && !machine.hasVectorLength &&
      llvm::any_of(layout.step,
                   [&](const Stream &read) { return canPack(read, *rows); })) {
    std::optional<double> turned =
        costOfProduct(layout, machine, *rows, canPack);
    if (turned && turned < costOfProduct(layout, machine, best, canPack))
      best = *rows;
  }
  return {best, rowLoopFor(layout, best)};
}
