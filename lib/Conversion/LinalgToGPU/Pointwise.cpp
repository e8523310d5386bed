// Nests in which each thread computes whole outputs.

#include "Emitters.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tile/Conversion/LaneOrder.h"
#include "tile/Dialect/Tile/Shapes.h"

using namespace tile;
using namespace tile::nvvm;

namespace {

/// How the parallel iterations are cut into the runs that a thread takes.
struct Runs {
  /// The loops from the slowest to the fastest, along which a run lies.
  SmallVector<unsigned> order;
  int64_t length = 1;
  /// Whether a row's first run starts before it, so that the others write at
  /// aligned addresses wherever the row lies.
  bool isSkewed = false;

  static Runs choose(const Layout &layout, bool isRowMajor,
                     bool maySkew = false);
  Values extents(ScalarBuilder &b, const Layout &layout) const;
};

} // namespace

Runs Runs::choose(const Layout &layout, bool isRowMajor, bool maySkew) {
  Runs runs{llvm::to_vector(llvm::seq(layout.numParallel))};
  if (isRowMajor)
    return runs;
  // Neighbouring threads should touch neighbouring memory where most is moved.
  auto contiguous = [&](unsigned loop) {
    auto isUnit = [&](const Stream &stream) {
      return stream.spacing(loop) == Spacing::Unit;
    };
    return std::pair(llvm::count_if(layout.step, isUnit),
                     llvm::count_if(layout.writes, isUnit));
  };
  for (unsigned &loop : runs.order)
    if (contiguous(loop) > contiguous(runs.order.back()))
      std::swap(loop, runs.order.back());
  if (layout.nest.reduces())
    return runs;

  int64_t narrowest = kVectorBytes;
  for (const Stream &stream :
       llvm::concat<const Stream>(layout.finish, layout.writes)) {
    Spacing spacing = stream.spacing(runs.order.back());
    if (spacing == Spacing::Strided)
      return runs;
    if (spacing == Spacing::Unit && stream.access->isArray())
      narrowest = std::min(narrowest, bytesOf(stream.elementType()));
  }
  int64_t length = kVectorBytes / narrowest;
  if (layout.staticExtent(runs.order.back()).value_or(length) >= length)
    runs.length = length;
  constexpr int64_t kFewestRuns = 16;
  runs.isSkewed = maySkew && runs.length > 1 &&
                  layout.staticExtent(runs.order.back()).value_or(INT64_MAX) >=
                      kFewestRuns * length;
  return runs;
}

Values Runs::extents(ScalarBuilder &b, const Layout &layout) const {
  Values counts = llvm::map_to_vector(
      order, [&](unsigned loop) { return layout.extents[loop]; });
  counts.back() = divideUp(
      b, b.add(counts.back(), b.index(isSkewed ? length - 1 : 0)), length);
  return counts;
}

/// Calls back with each point whose element of `tile` this thread holds. Only
/// an unrolled loop indexes a tile by constants, as registers need.
static void forEachOwnPoint(ScalarBuilder &b, const Layout &layout,
                            const Registers::value_type &tile, Value thread,
                            const Registers &registers,
                            function_ref<void(const Point &)> body) {
  ValueRange extents =
      ValueRange(layout.extents).take_front(layout.numParallel);
  auto visit = [&](Value isInside, Values indices, Value turn) {
    indices.resize(layout.numLoops());
    b.ifThen(isInside, [&] { body({b, layout, indices, &registers, turn}); });
  };
  const std::optional<Arrangement> &arrangement = tile.second.arrangement;
  if (!arrangement) {
    Value count = productOf(b, extents);
    b.forLoop(b.index(0), divideUp(b, count, kBlockSize), b.index(1),
              [&](Value turn) {
                Value position =
                    b.add(b.mul(turn, b.index(kBlockSize)), thread);
                visit(b.less(position, count),
                      delinearize(b, position, extents), turn);
              });
    return unrollFully(b);
  }
  ArrayRef<int64_t> shape = shapeOf(tile.first.getType());
  Both<Value> place = arrangement->placeOf(b, thread);
  b.forLoop(b.index(0), b.index(arrangement->elementsOfThread()), b.index(1),
            [&](Value turn) {
              Value width = b.index(arrangement->perThread[1]);
              Values at{
                  arrangement->positionOf(b, place, 0, b.div(turn, width)),
                  arrangement->positionOf(b, place, 1, b.rem(turn, width))};
              Value isInside = b.both(b.less(at[0], b.index(shape[0])),
                                      b.less(at[1], b.index(shape[1])));
              if (extents.size() == 1)
                at = {b.add(b.mul(at[0], b.index(shape[1])), at[1])};
              visit(isInside, at, turn);
            });
  unrollFully(b);
}

/// Calls back with the first point of each run that this thread takes.
static void forEachRun(ScalarBuilder &b, const Layout &layout, const Runs &runs,
                       Team team, const Registers &registers,
                       function_ref<void(const Point &)> body) {
  if (const auto *tile = findRegisterTile(layout, registers))
    return forEachOwnPoint(b, layout, *tile, team.rank, registers, body);
  Values extents = runs.extents(b, layout);
  b.forLoop(team.rank, productOf(b, extents), team.size, [&](Value position) {
    Point point{b, layout, Values(layout.numLoops())};
    for (auto [loop, index] :
         llvm::zip(runs.order, delinearize(b, position, extents)))
      point.indices[loop] = index;
    Value run = std::exchange(point.indices[runs.order.back()], b.index(0));
    Value first = b.mul(run, b.index(runs.length));
    if (runs.isSkewed) {
      const Stream &write = layout.writes.front();
      first = b.sub(first, digitOf(b, numberOf(b, point.address(write)),
                                   bytesOf(write.elementType()), runs.length));
    }
    point.indices[runs.order.back()] = first;
    body(point);
  });
}

/// The innermost loop takes `batch` steps a turn while it can.
static Values reduce(Point point, unsigned loop, Values accumulators,
                     int64_t batch) {
  if (loop == point.layout.numLoops())
    return point.step(accumulators);
  ScalarBuilder &b = point.b;
  Value extent = point.layout.extents[loop], done = b.index(0);
  if (batch > 1 && loop + 1 == point.layout.numLoops()) {
    done = b.sub(extent, b.rem(extent, b.index(batch)));
    accumulators = b.forLoop(b.index(0), done, b.index(batch), accumulators,
                             [&](Value first, ValueRange carried) {
                               Values next(carried);
                               for (int64_t i : llvm::seq(batch)) {
                                 point.indices[loop] = b.add(first, b.index(i));
                                 next = point.step(next);
                               }
                               return next;
                             });
  }
  return b.forLoop(done, extent, b.index(1), accumulators,
                   [&](Value i, ValueRange carried) {
                     point.indices[loop] = i;
                     return reduce(point, loop + 1, carried, batch);
                   });
}

static void emitOutputs(ScalarBuilder &b, const Layout &layout,
                        const Runs &runs, Team team, const Registers &registers,
                        int64_t batch) {
  forEachRun(b, layout, runs, team, registers, [&](const Point &point) {
    if (runs.length > 1)
      finishRun(point, runs.order.back(), runs.length, ValueRange(),
                runs.isSkewed);
    else
      point.finish(layout.nest.reduces()
                       ? reduce(point, layout.numParallel, point.start(), batch)
                       : Values());
  });
}

void nvvm::emitPointwise(ScalarBuilder &b, const Layout &layout,
                         const GridBlock *block) {
  if (block)
    return emitOutputs(
        b, layout,
        Runs::choose(layout, findRegisterTile(layout, block->registers)),
        block->launch.blockTeam(b), block->registers,
        /*batch=*/1);
  // A reduction may have few outputs. Small blocks spread them over the
  // multiprocessors, and each thread keeps many loads in flight.
  int64_t blockSize = layout.nest.reduces() ? kSmallBlockSize : kBlockSize;
  Runs runs = Runs::choose(layout, /*isRowMajor=*/false, /*maySkew=*/true);
  Value count = productOf(b, runs.extents(b, layout));
  gpu::LaunchOp kernel =
      createLaunch(b, divideUp(b, count, blockSize), blockSize, 0,
                   [&](const Launch &launch) {
                     emitOutputs(b, layout, runs, launch.gridTeam(b),
                                 Registers(), stepsInFlight(layout));
                   });
  if (layout.nest.reduces())
    setRegisterBudget(kernel, kAllRegisters);
}

static void addAtomically(ScalarBuilder &b, Value address, Value term) {
  constexpr auto relaxed = LLVM::AtomicOrdering::monotonic;
  Type type = term.getType();
  if (!isNarrowFloat(type)) {
    b.make<LLVM::AtomicRMWOp>(isa<FloatType>(type) ? LLVM::AtomicBinOp::fadd
                                                   : LLVM::AtomicBinOp::add,
                              address, term, relaxed, "device");
    return;
  }
  // Adding through f32 takes a loop. Its first guess need not be right.
  b.whileLoop(
      {b.zero(b.getI16Type()), b.integer(b.getI1Type(), 0)},
      [&](ValueRange state) { return b.negate(state[1]); },
      [&](ValueRange state) {
        Value sum = b.add(convertElement(b, state[0], type), term);
        Value outcome = b.make<LLVM::AtomicCmpXchgOp>(
            address, state[0], convertElement(b, sum, b.getI16Type()), relaxed,
            relaxed, "device");
        return Values{b.make<LLVM::ExtractValueOp>(outcome, 0),
                      b.make<LLVM::ExtractValueOp>(outcome, 1)};
      });
}

void nvvm::emitAtomicAdds(ScalarBuilder &b, const Layout &layout,
                          const GridBlock *block) {
  const Stream &sums = layout.writes.front();
  auto addAll = [&](const Launch &launch) {
    forEachRun(b, layout, Runs::choose(layout, /*isRowMajor=*/true),
               launch.blockTeam(b), block ? block->registers : Registers(),
               [&](const Point &point) {
                 b.ifThen(point.isInside(sums), [&] {
                   addAtomically(b, point.address(sums),
                                 point.load(layout.finish.front()));
                 });
               });
  };
  if (block)
    addAll(block->launch);
  else
    createLaunch(b, b.index(1), kBlockSize, 0, addAll);
}
