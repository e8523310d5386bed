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

  static Runs choose(const Layout &layout, bool isRowMajor);
  Values extents(ScalarBuilder &b, const Layout &layout) const;
};

} // namespace

Runs Runs::choose(const Layout &layout, bool isRowMajor) {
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
  return runs;
}

Values Runs::extents(ScalarBuilder &b, const Layout &layout) const {
  Values counts = llvm::map_to_vector(
      order, [&](unsigned loop) { return layout.extents[loop]; });
  counts.back() = divideUp(b, counts.back(), length);
  return counts;
}

/// Calls back with the first point of each run that this thread takes.
static void forEachRun(ScalarBuilder &b, const Layout &layout, const Runs &runs,
                       Team team, const Registers &registers,
                       function_ref<void(const Point &)> body) {
  Values extents = runs.extents(b, layout);
  Value count = productOf(b, extents);
  auto visit = [&](Value position, Value turn) {
    Point point{b, layout, Values(layout.numLoops()), &registers, turn};
    for (auto [loop, index] :
         llvm::zip(runs.order, delinearize(b, position, extents)))
      point.indices[loop] = loop == runs.order.back()
                                ? b.mul(index, b.index(runs.length))
                                : index;
    body(point);
  };
  if (!usesRegisters(layout, registers))
    return b.forLoop(team.rank, count, team.size,
                     [&](Value position) { visit(position, Value()); });
  // Only an unrolled loop indexes a tile by constants, as registers need.
  b.forLoop(b.index(0), divideUp(b, count, kBlockSize), b.index(1),
            [&](Value turn) {
              Value position = b.add(b.mul(turn, team.size), team.rank);
              b.ifThen(b.less(position, count), [&] { visit(position, turn); });
            });
  unrollFully(b);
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

static bool isWide(const Stream &stream, unsigned loop) {
  return stream.access->isArray() && stream.spacing(loop) == Spacing::Unit;
}

static void finishWideRun(const Point &first, unsigned loop, int64_t length,
                          ValueRange accumulators) {
  ScalarBuilder &b = first.b;
  const Layout &layout = first.layout;
  auto at = [&](int64_t i) {
    Point point = first;
    point.indices[loop] = b.add(first.indices[loop], b.index(i));
    return point;
  };
  SmallVector<Values> inputs(length), outputs(layout.writes.size());
  for (const Stream &read : layout.finish) {
    Values elements;
    if (isWide(read, loop))
      elements =
          loadElements(b, read.elementType(), first.address(read), length);
    else if (read.spacing(loop) == Spacing::Invariant)
      elements.assign(length, first.load(read));
    for (int64_t i : llvm::seq(length))
      inputs[i].push_back(elements.empty() ? at(i).load(read) : elements[i]);
  }
  for (int64_t i : llvm::seq(length))
    for (auto [output, result] : llvm::zip(
             outputs, layout.nest.finish.instantiate(
                          b, inputs[i],
                          accumulators.empty() ? accumulators
                                               : accumulators.slice(i, 1))))
      output.push_back(result);
  for (auto [write, results] : llvm::zip(layout.writes, outputs))
    storeElements(b, results, first.address(write));
}

/// Whether a run is whole, aligned and inside its windows.
static Value canBeWide(const Point &first, unsigned loop, int64_t length) {
  ScalarBuilder &b = first.b;
  const Layout &layout = first.layout;
  if (length == 1 || !llvm::all_of(layout.writes, [&](const Stream &write) {
        return isWide(write, loop);
      }))
    return b.integer(b.getI1Type(), 0);
  Point last = first;
  last.indices[loop] = b.add(first.indices[loop], b.index(length - 1));
  Value isWhole = b.less(last.indices[loop], layout.extents[loop]);
  Value zero = b.zero(b.getI64Type()), strayBits = zero;
  for (const Stream &stream :
       llvm::concat<const Stream>(layout.finish, layout.writes)) {
    if (!isWide(stream, loop))
      continue;
    isWhole =
        b.both(isWhole, b.both(first.isInside(stream), last.isInside(stream)));
    int64_t alignment =
        std::min(kVectorBytes, length * bytesOf(stream.elementType()));
    strayBits = b.either(
        b.both(b.make<LLVM::PtrToIntOp>(b.getI64Type(), first.address(stream)),
               b.integer(b.getI64Type(), alignment - 1)),
        strayBits);
  }
  return b.both(isWhole, b.equal(strayBits, zero));
}

void nvvm::finishRun(const Point &first, unsigned loop, int64_t length,
                     ValueRange accumulators) {
  ScalarBuilder &b = first.b;
  auto finishOne = [&](Value i) {
    Point point = first;
    point.indices[loop] = b.add(first.indices[loop], i);
    Value acc;
    for (auto [place, sum] : llvm::enumerate(accumulators))
      acc = acc ? b.select(b.equal(i, b.index(static_cast<int64_t>(place))),
                           sum, acc)
                : sum;
    point.finish(acc ? Values{acc} : Values());
  };
  b.ifElse(
      canBeWide(first, loop, length),
      [&] {
        finishWideRun(first, loop, length, accumulators);
        return Values();
      },
      [&] {
        Value left = b.sub(first.layout.extents[loop], first.indices[loop]);
        b.forLoop(b.index(0), b.min(left, b.index(length)), b.index(1),
                  finishOne);
        if (!accumulators.empty())
          keepRolled(b);
        return Values();
      });
}

static void emitOutputs(ScalarBuilder &b, const Layout &layout, Team team,
                        const Registers &registers, int64_t batch) {
  Runs runs = Runs::choose(layout, usesRegisters(layout, registers));
  forEachRun(b, layout, runs, team, registers, [&](const Point &point) {
    if (runs.length > 1)
      finishRun(point, runs.order.back(), runs.length, ValueRange());
    else
      point.finish(layout.nest.reduces()
                       ? reduce(point, layout.numParallel, point.start(), batch)
                       : Values());
  });
}

void nvvm::emitPointwise(ScalarBuilder &b, const Layout &layout,
                         const GridBlock *block) {
  if (block)
    return emitOutputs(b, layout, block->launch.blockTeam(b), block->registers,
                       /*batch=*/1);
  // A reduction may have few outputs. Small blocks spread them over the
  // multiprocessors, and each thread keeps many loads in flight.
  int64_t blockSize = layout.nest.reduces() ? kSmallBlockSize : kBlockSize;
  Value count = productOf(b, Runs::choose(layout, false).extents(b, layout));
  gpu::LaunchOp kernel =
      createLaunch(b, divideUp(b, count, blockSize), blockSize, 0,
                   [&](const Launch &launch) {
                     emitOutputs(b, layout, launch.gridTeam(b), Registers(),
                                 stepsInFlight(layout));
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
