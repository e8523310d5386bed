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

static bool usesRegisters(const Layout &layout, const Registers &registers) {
  return llvm::any_of(layout.nest.accesses(), [&](const Access *access) {
    return registers.contains(access->array);
  });
}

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
  // A constant trip count lets LLVM unroll, and so keep the tile in registers.
  b.forLoop(b.index(0), divideUp(b, count, kBlockSize), b.index(1),
            [&](Value turn) {
              Value position = b.add(b.mul(turn, team.size), team.rank);
              b.ifThen(b.less(position, count), [&] { visit(position, turn); });
            });
}

static Value reduce(Point point, unsigned loop, Value acc) {
  if (loop == point.layout.numLoops())
    return point.step(acc);
  ScalarBuilder &b = point.b;
  return b.forLoop(b.index(0), point.layout.extents[loop], b.index(1), acc,
                   [&](Value i, ValueRange carried) {
                     point.indices[loop] = i;
                     return Values{reduce(point, loop + 1, carried[0])};
                   })[0];
}

static bool isWide(const Stream &stream, unsigned loop) {
  return stream.access->isArray() && stream.spacing(loop) == Spacing::Unit;
}

static void emitWideRun(const Point &first, unsigned loop, int64_t length) {
  ScalarBuilder &b = first.b;
  const Layout &layout = first.layout;
  SmallVector<Values> inputs(length), outputs(layout.writes.size());
  for (const Stream &read : layout.finish) {
    Values elements(length);
    if (isWide(read, loop))
      elements =
          loadElements(b, read.elementType(), first.address(read), length);
    else if (read.access->isArray())
      elements.assign(length, first.load(read));
    for (auto [i, element] : llvm::enumerate(elements))
      inputs[i].push_back(element
                              ? element
                              : read.advance(b, first.address(read), loop,
                                             b.index(static_cast<int64_t>(i))));
  }
  for (const Values &elements : inputs)
    for (auto [output, result] :
         llvm::zip(outputs, layout.nest.finish.instantiate(b, elements)))
      output.push_back(result);
  for (auto [write, results] : llvm::zip(layout.writes, outputs))
    storeElements(b, results, first.address(write));
}

/// A run that is whole, aligned and inside its windows moves 16 bytes at a
/// time.
static void emitRun(const Point &first, unsigned loop, int64_t length) {
  ScalarBuilder &b = first.b;
  const Layout &layout = first.layout;
  Value begin = first.indices[loop], end = b.add(begin, b.index(length));
  Point other = first;
  other.indices[loop] = b.sub(end, b.index(1));
  Value isFast = b.lessEqual(end, layout.extents[loop]);
  Value addressBits = b.zero(b.getI64Type());
  for (const Stream &stream :
       llvm::concat<const Stream>(layout.finish, layout.writes)) {
    if (!isWide(stream, loop))
      continue;
    isFast =
        b.both(isFast, b.both(first.isInside(stream), other.isInside(stream)));
    addressBits = b.either(
        b.make<LLVM::PtrToIntOp>(b.getI64Type(), first.address(stream)),
        addressBits);
  }
  isFast = b.both(
      isFast,
      b.equal(b.both(addressBits, b.integer(b.getI64Type(), kVectorBytes - 1)),
              b.zero(b.getI64Type())));
  b.ifElse(
      isFast,
      [&] {
        emitWideRun(first, loop, length);
        return Values();
      },
      [&] {
        b.forLoop(begin, b.min(end, layout.extents[loop]), b.index(1),
                  [&](Value i) {
                    other.indices[loop] = i;
                    other.finish(Value());
                  });
        return Values();
      });
}

void nvvm::emitPointwise(ScalarBuilder &b, const Layout &layout, Team team,
                         const Registers &registers) {
  Runs runs = Runs::choose(layout, usesRegisters(layout, registers));
  forEachRun(b, layout, runs, team, registers, [&](const Point &point) {
    if (runs.length > 1)
      emitRun(point, runs.order.back(), runs.length);
    else
      point.finish(layout.nest.reduces()
                       ? reduce(point, layout.numParallel, point.start())
                       : Value());
  });
}

void nvvm::launchPointwise(ScalarBuilder &b, const Layout &layout) {
  Value count = productOf(b, Runs::choose(layout, false).extents(b, layout));
  createLaunch(b, divideUp(b, count, kBlockSize), kBlockSize, 0,
               [&](const Launch &launch) {
                 emitPointwise(b, layout, launch.gridTeam(b), Registers());
               });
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

void nvvm::emitAtomicAdds(ScalarBuilder &b, const Layout &layout, Team team,
                          const Registers &registers) {
  const Stream &sums = layout.writes.front();
  forEachRun(b, layout, Runs::choose(layout, /*isRowMajor=*/true), team,
             registers, [&](const Point &point) {
               b.ifThen(point.isInside(sums), [&] {
                 addAtomically(b, point.address(sums),
                               point.load(layout.finish.front()));
               });
             });
}
