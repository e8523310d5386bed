// A reduction that pairs the rows of one operand with the columns of another. A
// block stages both through shared memory, two buffers deep, and each thread
// holds a rectangle of accumulators. Every output is still one chain in
// ascending order.

#include "Emitters.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tile/Conversion/LaneOrder.h"
#include "tile/Conversion/TypeConverter.h"

using namespace tile;
using namespace tile::nvvm;

namespace {

struct Blocking {
  /// The rows and columns of a block's outputs, and of a thread's.
  std::array<int64_t, 2> perBlock, perThread;
  /// The steps that one buffer holds.
  int64_t depth;
  /// Whether aligned operands get a loop of their own, with 16-byte loads.
  bool hasWideLoop;

  int64_t threadsAlong(unsigned side) const {
    return perBlock[side] / perThread[side];
  }
  int64_t threads() const { return threadsAlong(0) * threadsAlong(1); }
};

/// One of the step's two operands, and the parallel loop that it runs along.
struct Side {
  const Stream *stream = nullptr;
  unsigned loop = 0;
  /// A conversion that is done once, before the element is staged.
  Operation *widening = nullptr;

  Type stagedType() const {
    return widening ? widening->getResult(0).getType() : stream->elementType();
  }
};

/// The rows, then the columns.
using Sides = std::array<Side, 2>;

class MatmulKernel {
public:
  MatmulKernel(ScalarBuilder &b, const Layout &layout, const Sides &sides,
               Blocking blocking);

  void launch();
  /// Returns false, having made nothing, if shared memory is short.
  bool addTo(const GridBlock &block);

private:
  /// What this thread copies to shared memory of one operand, in each stage.
  struct Cargo {
    unsigned side;
    /// Of its first element.
    Value step, source, destination;
    /// The steps from that one to each load.
    SmallVector<int64_t, 4> offsets;
    /// The elements of a load.
    int64_t width;
  };

  void claimShared(int64_t offset);
  void emitBlock(Value thread, Value position);
  Value allowsWideLoads(unsigned side);
  Cargo planCopy(unsigned side, Value thread, int64_t width);
  Values fetch(const Cargo &cargo, Value source, Value offset);
  void deposit(ArrayRef<Cargo> copies, Value stage, ArrayRef<Value> fetched);
  Value sharedAt(unsigned side, Value step, Value position);
  Value bufferOf(Value stage);
  Values fragmentsAt(Value stage, Value step);
  Values loadFragments(ValueRange addresses, int64_t ahead = 0);
  Values multiply(ValueRange fragments, ValueRange accumulators);
  void stageWithCare(ArrayRef<Cargo> copies, ValueRange sources, Value stage);
  Values sweep(ArrayRef<Cargo> copies, Value turns, Values accumulators);
  Value positionOf(unsigned side, Value i);
  Point outputAt(Value row, int64_t column);
  Value isInside(const Point &output);
  Values start();
  void finish(ValueRange accumulators);

  /// A row of a buffer is padded by one access, which keeps a transposing store
  /// free of bank conflicts.
  int64_t rowBytes(unsigned side) const {
    return blocking.perBlock[side] * bytes + kVectorBytes;
  }
  int64_t bufferBytes() const {
    return blocking.depth * (rowBytes(0) + rowBytes(1));
  }
  int64_t group(unsigned side) const {
    return std::min(kVectorBytes / bytes, blocking.perThread[side]);
  }
  Value extent(unsigned side) const { return layout.extents[sides[side].loop]; }
  bool liesAlongDepth(unsigned side) const {
    return sides[side].stream->spacing(depthLoop) == Spacing::Unit;
  }
  /// The loop along which an operand is loaded.
  unsigned loadLoop(unsigned side) const {
    return liesAlongDepth(side) ? depthLoop : sides[side].loop;
  }
  int64_t widestLoad(unsigned side) const {
    return sides[side].stream->spacing(loadLoop(side)) == Spacing::Unit
               ? kVectorBytes / bytes
               : 1;
  }

  ScalarBuilder &b;
  const Layout &layout;
  Sides sides;
  Blocking blocking;
  int64_t bytes;
  unsigned depthLoop;
  Stage step;
  /// The parallel loops in the order of the blocks, and the blocks along each.
  SmallVector<unsigned> order;
  Values counts;
  /// The block's first output, and this thread's place in the block.
  Values origin;
  std::array<Value, 2> place;
  Value shared;
};

} // namespace

/// The digit of `number` that is worth `unit`, and runs up to `base`.
static Value digitOf(ScalarBuilder &b, Value number, int64_t unit,
                     int64_t base) {
  return b.rem(b.div(number, b.index(unit)), b.index(base));
}

MatmulKernel::MatmulKernel(ScalarBuilder &b, const Layout &layout,
                           const Sides &sides, Blocking blocking)
    : b(b), layout(layout), sides(sides), blocking(blocking),
      bytes(bytesOf(sides[0].stagedType())), depthLoop(layout.numParallel),
      step(layout.nest.step) {
  for (unsigned loop : llvm::seq(layout.numParallel))
    if (loop != sides[0].loop && loop != sides[1].loop) {
      order.push_back(loop);
      counts.push_back(layout.extents[loop]);
    }
  for (auto [i, side] : llvm::enumerate(sides)) {
    order.push_back(side.loop);
    counts.push_back(divideUp(b, extent(i), blocking.perBlock[i]));
    if (side.widening)
      step.reads[side.stream - layout.step.data()].element =
          side.widening->getResult(0);
  }
}

Value MatmulKernel::sharedAt(unsigned side, Value step, Value position) {
  Value offset = b.add(b.mul(step, b.index(rowBytes(side))),
                       b.mul(position, b.index(bytes)));
  return offsetBy(b, shared,
                  b.add(offset, b.index(side * blocking.depth * rowBytes(0))));
}

Value MatmulKernel::bufferOf(Value stage) {
  return b.mul(b.both(stage, b.index(1)), b.index(bufferBytes()));
}

/// Whether each of the widest loads would be aligned, and whole.
Value MatmulKernel::allowsWideLoads(unsigned side) {
  const Stream &stream = *sides[side].stream;
  int64_t width = widestLoad(side), size = bytesOf(stream.elementType());
  Value bits = b.fold<arith::IndexCastOp>(
      b.getIndexType(), b.make<LLVM::PtrToIntOp>(b.getI64Type(), stream.base));
  for (auto [loop, stride] : llvm::enumerate(stream.strides))
    bits = b.either(bits, loop == loadLoop(side)
                              ? b.mul(layout.extents[loop], b.index(size))
                              : stride);
  return b.equal(b.rem(bits, b.index(width * size)), b.index(0));
}

/// Neighbouring threads take neighbouring elements of global memory. Past the
/// edge they repeat the last rows or columns, whose products are never stored.
MatmulKernel::Cargo MatmulKernel::planCopy(unsigned side, Value thread,
                                           int64_t width) {
  int64_t threads = blocking.threads(), positions = blocking.perBlock[side];
  SmallVector<int64_t, 4> offsets;
  Value position, step;
  if (liesAlongDepth(side)) {
    // A warp stays within eight steps, which the padding puts in different
    // banks. A thread stays in one row or column, and so holds one address.
    constexpr int64_t kSpan = 8;
    int64_t run = std::max(width, positions * kSpan / threads);
    int64_t along = kSpan / run;
    for (int64_t k = 0; k < blocking.depth; k += threads / positions * run)
      for (int64_t i = 0; i < run; i += width)
        offsets.push_back(k + i);
    position = digitOf(b, thread, along, positions);
    step =
        b.add(b.mul(digitOf(b, thread, 1, along), b.index(run)),
              b.mul(b.div(thread, b.index(along * positions)), b.index(kSpan)));
  } else {
    int64_t across = positions / width;
    for (int64_t k = 0; k < blocking.depth; k += threads / across)
      offsets.push_back(k);
    position = b.mul(digitOf(b, thread, 1, across), b.index(width));
    step = b.div(thread, b.index(across));
  }
  Values at = origin;
  Value &index = at[sides[side].loop];
  index = b.min(b.add(index, position),
                b.sub(extent(side), b.index(liesAlongDepth(side) ? 1 : width)));
  at[depthLoop] = step;
  return {side,
          step,
          sides[side].stream->addressAt(b, at),
          sharedAt(side, step, position),
          offsets,
          width};
}

Values MatmulKernel::fetch(const Cargo &cargo, Value source, Value offset) {
  const Stream &stream = *sides[cargo.side].stream;
  return loadElements(b, stream.elementType(),
                      stream.advance(b, source, depthLoop, offset),
                      cargo.width);
}

void MatmulKernel::deposit(ArrayRef<Cargo> copies, Value stage,
                           ArrayRef<Value> fetched) {
  Value buffer = bufferOf(stage);
  for (const Cargo &cargo : copies) {
    Value first = offsetBy(b, cargo.destination, buffer);
    auto row = [&](int64_t i) {
      return offsetBy(b, first, b.index(i * rowBytes(cargo.side)));
    };
    for (int64_t offset : cargo.offsets) {
      Values elements(fetched.take_front(cargo.width));
      fetched = fetched.drop_front(cargo.width);
      if (Operation *widening = sides[cargo.side].widening)
        for (Value &element : elements) {
          Operation *widened = b.clone(*widening);
          widened->setOperand(0, element);
          element = widened->getResult(0);
        }
      if (!liesAlongDepth(cargo.side))
        storeElements(b, elements, row(offset));
      else
        for (int64_t i : llvm::seq(cargo.width))
          storeElement(b, elements[i], row(offset + i));
    }
  }
  b.make<gpu::BarrierOp>();
}

/// A thread's elements come in groups of 16 bytes, spread across the block.
Value MatmulKernel::positionOf(unsigned side, Value i) {
  Value size = b.index(group(side));
  return b.add(b.mul(place[side], size),
               b.add(b.mul(b.div(i, size),
                           b.index(group(side) * blocking.threadsAlong(side))),
                     b.rem(i, size)));
}

/// Where this thread's rows and columns of a step are.
Values MatmulKernel::fragmentsAt(Value stage, Value step) {
  Values addresses;
  for (unsigned side : {0, 1})
    addresses.push_back(
        offsetBy(b, sharedAt(side, step, positionOf(side, b.index(0))),
                 bufferOf(stage)));
  return addresses;
}

/// The rows, then the columns, of a step that is `ahead` of `addresses`.
Values MatmulKernel::loadFragments(ValueRange addresses, int64_t ahead) {
  Values fragments;
  for (unsigned side : {0, 1})
    for (int64_t i = 0; i < blocking.perThread[side]; i += group(side))
      fragments.append(loadElements(
          b, sides[side].stagedType(),
          offsetBy(b, addresses[side],
                   b.index(ahead * rowBytes(side) +
                           i * blocking.threadsAlong(side) * bytes)),
          group(side)));
  return fragments;
}

Values MatmulKernel::multiply(ValueRange fragments, ValueRange accumulators) {
  bool rowsFirst = sides[0].stream == layout.step.data();
  Values next;
  for (Value row : fragments.take_front(blocking.perThread[0]))
    for (Value column : fragments.take_back(blocking.perThread[1]))
      next.push_back(step.instantiate(
          b, rowsFirst ? Values{row, column} : Values{column, row},
          accumulators[next.size()])[0]);
  return next;
}

/// For a stage that may be partial. Past the end it repeats the last steps.
void MatmulKernel::stageWithCare(ArrayRef<Cargo> copies, ValueRange sources,
                                 Value stage) {
  Value left =
      b.sub(layout.extents[depthLoop], b.mul(stage, b.index(blocking.depth)));
  b.ifThen(b.less(b.index(0), left), [&] {
    Values fetched;
    for (auto [cargo, source] : llvm::zip(copies, sources)) {
      Value last = b.sub(b.sub(left, cargo.step),
                         b.index(liesAlongDepth(cargo.side) ? cargo.width : 1));
      for (int64_t offset : cargo.offsets)
        fetched.append(fetch(cargo, source, b.min(b.index(offset), last)));
    }
    deposit(copies, stage, fetched);
  });
}

/// Multiplies `turns` stages, and leaves the remaining steps in the buffers.
/// Each turn fetches a whole stage, so none of its loads needs a guard.
Values MatmulKernel::sweep(ArrayRef<Cargo> copies, Value turns,
                           Values accumulators) {
  Value zero = b.index(0), one = b.index(1), depth = b.index(blocking.depth);
  // Moving the addresses along, not indexing from the first, saves their
  // registers.
  Values sources = llvm::map_to_vector(
      copies, [](const Cargo &cargo) { return cargo.source; });
  auto advance = [&] {
    for (auto [cargo, source] : llvm::zip(copies, sources))
      source = sides[cargo.side].stream->advance(b, source, depthLoop, depth);
  };
  stageWithCare(copies, sources, zero);
  advance();
  size_t count = accumulators.size();
  Values state = accumulators;
  state.append(sources);
  state.append(loadFragments(fragmentsAt(zero, zero)));
  state =
      b.forLoop(zero, turns, one, state, [&](Value stage, ValueRange carried) {
        Values sums(carried.take_front(count)), fetched;
        sources = carried.slice(count, copies.size());
        Values fragments(carried.drop_front(count + copies.size()));
        Value next = b.add(stage, one);
        for (auto [cargo, source] : llvm::zip(copies, sources))
          for (int64_t offset : cargo.offsets)
            fetched.append(fetch(cargo, source, b.index(offset)));
        advance();
        Values addresses = fragmentsAt(stage, zero);
        for (int64_t i : llvm::seq<int64_t>(1, blocking.depth)) {
          Values ahead = loadFragments(addresses, i);
          sums = multiply(fragments, sums);
          fragments = ahead;
        }
        deposit(copies, next, fetched);
        // The last step's arithmetic hides the wait for the next stage's first.
        Values ahead = loadFragments(fragmentsAt(next, zero));
        sums = multiply(fragments, sums);
        sums.append(sources);
        sums.append(ahead);
        return sums;
      });
  stageWithCare(copies, ValueRange(state).slice(count, copies.size()),
                b.add(turns, one));
  state.truncate(count);
  return state;
}

Point MatmulKernel::outputAt(Value row, int64_t column) {
  Point point{b, layout, origin};
  for (auto [side, i] : llvm::enumerate(Values{row, b.index(column)})) {
    Value &index = point.indices[sides[side].loop];
    index = b.add(index, positionOf(side, i));
  }
  return point;
}

Value MatmulKernel::isInside(const Point &output) {
  return b.both(b.less(output.indices[sides[0].loop], extent(0)),
                b.less(output.indices[sides[1].loop], extent(1)));
}

/// A loop cannot index registers, so here and in `finish` each turn shifts the
/// accumulators by a row.
Values MatmulKernel::start() {
  int64_t rows = blocking.perThread[0], columns = blocking.perThread[1];
  if (layout.start.empty())
    return Values(rows * columns, Point{b, layout, origin}.start()[0]);
  Value zero = b.zero(layout.nest.accumulatorType());
  return b.forLoop(b.index(0), b.index(rows), b.index(1),
                   Values(rows * columns, zero),
                   [&](Value row, ValueRange sums) {
                     Values next(sums.drop_front(columns));
                     for (int64_t column : llvm::seq(columns)) {
                       Point output = outputAt(row, column);
                       next.append(b.ifElse(
                           isInside(output), [&] { return output.start(); },
                           [&] { return Values{zero}; }));
                     }
                     return next;
                   });
}

void MatmulKernel::finish(ValueRange accumulators) {
  int64_t rows = blocking.perThread[0], columns = blocking.perThread[1];
  b.forLoop(b.index(0), b.index(rows), b.index(1), accumulators,
            [&](Value row, ValueRange sums) {
              for (int64_t column = 0; column < columns; column += group(1)) {
                Point first = outputAt(row, column);
                b.ifThen(isInside(first), [&] {
                  finishRun(first, sides[1].loop, group(1),
                            sums.slice(column, group(1)));
                });
              }
              Values next(sums.drop_front(columns));
              llvm::append_range(next, sums.take_back(columns));
              return next;
            });
  keepRolled(b);
}

void MatmulKernel::emitBlock(Value thread, Value position) {
  origin.assign(layout.numLoops(), Value());
  for (auto [loop, index] : llvm::zip(order, delinearize(b, position, counts)))
    origin[loop] = index;
  for (auto [side, size] : llvm::zip(sides, blocking.perBlock))
    origin[side.loop] = b.mul(origin[side.loop], b.index(size));

  // A warp covers 4 by 8 places in pairs of rows. Shared memory serves a wide
  // load in half the cycles if lanes that are one or two apart want the same.
  int64_t warpsAcross = blocking.threadsAlong(1) / 8;
  Value warpRow = b.div(thread, b.index(kWarpSize * warpsAcross));
  Value warpColumn = digitOf(b, thread, kWarpSize, warpsAcross);
  Value laneRow = b.add(digitOf(b, thread, 1, 2),
                        b.mul(digitOf(b, thread, 16, 2), b.index(2)));
  place = {b.add(b.mul(warpRow, b.index(4)), laneRow),
           b.add(b.mul(warpColumn, b.index(8)), digitOf(b, thread, 2, 8))};

  Value depth = layout.extents[depthLoop];
  Value perStage = b.index(blocking.depth);
  Value turns = b.max(b.sub(b.div(depth, perStage), b.index(1)), b.index(0));
  Values accumulators = start();
  auto sweepWith = [&](bool isWide) {
    SmallVector<Cargo> copies;
    for (unsigned side : {0, 1})
      copies.push_back(planCopy(side, thread, isWide ? widestLoad(side) : 1));
    return sweep(copies, turns, accumulators);
  };
  accumulators = b.ifElse(
      blocking.hasWideLoop ? b.both(allowsWideLoads(0), allowsWideLoads(1))
                           : b.integer(b.getI1Type(), 0),
      [&] { return sweepWith(true); }, [&] { return sweepWith(false); });

  // Padding the last stage with zeros could turn a sum of -0 into +0.
  accumulators = b.forLoop(
      b.mul(turns, perStage), depth, b.index(1), accumulators,
      [&](Value k, ValueRange sums) {
        return multiply(
            loadFragments(fragmentsAt(b.div(k, perStage), b.rem(k, perStage))),
            sums);
      });
  keepRolled(b);
  finish(accumulators);
}

void MatmulKernel::claimShared(int64_t offset) {
  shared = createAddress(
      b, createSharedBuffer(
             b, MemRefType::get(2 * bufferBytes(), b.getI8Type()), offset));
}

/// The grid's one block takes each block of outputs in turn.
bool MatmulKernel::addTo(const GridBlock &block) {
  int64_t needed = block.sharedBytes + 2 * bufferBytes();
  if (needed > kPortableSharedBytes)
    return false;
  gpu::LaunchOp kernel = block.kernel;
  if (getConstantIntValue(kernel.getDynamicSharedMemorySize()) < needed)
    kernel.getDynamicSharedMemorySizeMutable().assign(
        ScalarBuilder(kernel).integer(b.getI32Type(), needed));
  claimShared(block.sharedBytes);
  b.forLoop(b.index(0), productOf(b, counts), b.index(1), [&](Value position) {
    emitBlock(block.launch.thread, position);
    b.make<gpu::BarrierOp>();
  });
  return true;
}

/// The host strides over the blocks. In the kernel that loop would keep values
/// alive in registers that the accumulators need.
void MatmulKernel::launch() {
  Value blocks = productOf(b, counts);
  int64_t sharedBytes = 2 * bufferBytes();
  b.forLoop(b.index(0), blocks, b.index(kMaxBlocks), [&](Value first) {
    gpu::LaunchOp kernel =
        createLaunch(b, b.sub(blocks, first), blocking.threads(), sharedBytes,
                     [&](const Launch &launch) {
                       claimShared(0);
                       emitBlock(launch.thread, b.add(first, launch.block));
                     });
    // Two of the large blocks then fit on a multiprocessor.
    setRegisterBudget(kernel, 128);
  });
}

/// The last parallel loop that `stream` runs along and `other` does not.
static std::optional<Side> sideOf(const Layout &layout, const Stream &stream,
                                  const Stream &other) {
  if (!stream.access->isArray() || !stream.bounds.empty())
    return std::nullopt;
  std::optional<Side> side;
  for (unsigned loop : llvm::seq(layout.numParallel))
    if (stream.spacing(loop) != Spacing::Invariant &&
        other.spacing(loop) == Spacing::Invariant)
      side = Side{&stream, loop, nullptr};
  Value element = stream.access->element;
  if (side && element.hasOneUse() &&
      isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(
          *element.user_begin()) &&
      element.user_begin()->getBlock() == layout.nest.step.body)
    side->widening = *element.user_begin();
  return side;
}

/// From the largest to the smallest. A smaller block has less arithmetic to
/// hide a fetch behind, so it fetches more steps at once.
static SmallVector<Blocking> blockingsFor(int64_t bytes) {
  constexpr Blocking kSmall{{32, 32}, {2, 4}, 32, false};
  if (bytes > 4)
    return {{{64, 64}, {4, 4}, 8, false}, kSmall};
  return {{{128, 128}, {8, 8}, 8, true}, {{64, 64}, {4, 4}, 16, false}, kSmall};
}

/// Large blocks pay once they are mostly full and there are enough to fill a
/// GPU.
static void launchFirstThatFits(ScalarBuilder &b, const Layout &layout,
                                const Sides &sides,
                                ArrayRef<Blocking> blockings) {
  constexpr int64_t kEnoughBlocks = 96;
  const Blocking &first = blockings.front();
  Value fits = b.integer(b.getI1Type(), 1);
  if (blockings.size() > 1) {
    fits = b.lessEqual(
        b.index(kEnoughBlocks * first.perBlock[0] * first.perBlock[1]),
        productOf(b,
                  ValueRange(layout.extents).take_front(layout.numParallel)));
    for (auto [side, size] : llvm::zip(sides, first.perBlock))
      fits = b.both(fits, b.less(b.index(size / 2), layout.extents[side.loop]));
  }
  b.ifElse(
      fits,
      [&] {
        MatmulKernel(b, layout, sides, first).launch();
        return Values();
      },
      [&] {
        launchFirstThatFits(b, layout, sides, blockings.drop_front());
        return Values();
      });
}

static StringRef addToGrid(ScalarBuilder &b, const Layout &layout,
                           const Sides &sides, const GridBlock &block) {
  Blocking blocking = *llvm::find_if(
      blockingsFor(bytesOf(sides[0].stagedType())), [](const Blocking &each) {
        return each.threads() == kBlockSize && !each.hasWideLoop;
      });
  if (usesRegisters(layout, block.registers))
    return "one of its tiles is in registers";
  for (auto [side, size] : llvm::zip(sides, blocking.perBlock))
    if (layout.staticExtent(side.loop).value_or(size) <= size / 2)
      return "its tile would leave most of a block's threads idle";
  if (!MatmulKernel(b, layout, sides, blocking).addTo(block))
    return "the grid's own tiles leave too little of it";
  return "";
}

StringRef nvvm::emitMatmul(ScalarBuilder &b, const Layout &layout,
                           const GridBlock *block) {
  if (layout.step.size() != 2 || layout.numLoops() != layout.numParallel + 1 ||
      !layout.nest.hasOneAccumulator())
    return "it needs two reads, one reduction loop and one accumulator";
  if (!llvm::all_of(layout.nest.step.computation(),
                    [](Operation *op) { return isPure(op); }))
    return "its step has effects, or may fail";
  std::optional<Side> first = sideOf(layout, layout.step[0], layout.step[1]);
  std::optional<Side> second = sideOf(layout, layout.step[1], layout.step[0]);
  if (!first || !second)
    return "its reads are not the rows and the columns of whole arrays";
  int64_t bytes = bytesOf(first->stagedType());
  if (bytes < 4 || bytes != bytesOf(second->stagedType()))
    return "its factors are not both of 32 or of 64 bits";
  Sides sides{*first, *second};
  if (layout.writes.front().spacing(first->loop) == Spacing::Unit)
    std::swap(sides[0], sides[1]);
  if (block)
    return addToGrid(b, layout, sides, *block);
  launchFirstThatFits(b, layout, sides, blockingsFor(bytes));
  return "";
}
