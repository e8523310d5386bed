// A reduction that pairs the rows of one operand with the columns of another. A
// block stages both through shared memory, two buffers deep, and each thread
// holds a square of accumulators. Every output is still one chain in ascending
// order.

#include "Emitters.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include "tile/Conversion/LaneOrder.h"
#include "tile/Conversion/TypeConverter.h"

using namespace tile;
using namespace tile::nvvm;

namespace {

/// The steps that one buffer holds.
constexpr int64_t kDepth = 8;

struct Blocking {
  /// The side of a block's square of outputs, and of a thread's.
  int64_t side, perThread;

  int64_t threadsPerSide() const { return side / perThread; }
  int64_t threads() const { return threadsPerSide() * threadsPerSide(); }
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

private:
  /// What this thread copies of one row or column to shared memory, in each
  /// stage.
  struct Cargo {
    unsigned side;
    /// Of its first element.
    Value step, source, destination;
    /// The steps from that one to each element.
    SmallVector<int64_t, 4> offsets;
  };

  void emitBlock(Value thread, Value position);
  SmallVector<Cargo> planCopies(Value thread);
  Value fetch(const Cargo &cargo, Value source, int64_t offset);
  void deposit(const Cargo &cargo, int64_t offset, Value stage, Value element);
  Value sharedAt(unsigned side, Value step, Value position);
  Value bufferOf(Value stage);
  Values multiply(Value offset, ValueRange accumulators);
  Values sweep(ArrayRef<Cargo> copies, Values accumulators);
  Value positionOf(unsigned side, int64_t i);
  void
  forEachOutput(function_ref<void(const Point &, Value isInside, size_t)> body);

  /// A row of a buffer is padded by one access, which keeps a transposing store
  /// free of bank conflicts.
  int64_t rowBytes() const { return blocking.side * bytes + kVectorBytes; }
  int64_t bufferBytes() const { return kDepth * rowBytes(); }
  int64_t group() const { return kVectorBytes / bytes; }
  Value extent(unsigned side) const { return layout.extents[sides[side].loop]; }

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
    counts.push_back(divideUp(b, extent(i), blocking.side));
    if (side.widening)
      step.reads[side.stream - layout.step.data()].element =
          side.widening->getResult(0);
  }
}

Value MatmulKernel::sharedAt(unsigned side, Value step, Value position) {
  Value offset =
      b.add(b.mul(step, b.index(rowBytes())), b.mul(position, b.index(bytes)));
  return offsetBy(b, shared,
                  b.add(offset, b.index(int64_t{side} * 2 * bufferBytes())));
}

Value MatmulKernel::bufferOf(Value stage) {
  return b.mul(b.both(stage, b.index(1)), b.index(bufferBytes()));
}

/// Neighbouring threads take neighbouring elements of global memory. Past the
/// edge they repeat the last row or column, whose products are never stored.
SmallVector<MatmulKernel::Cargo> MatmulKernel::planCopies(Value thread) {
  SmallVector<Cargo> copies;
  for (unsigned i : {0, 1}) {
    const Side &side = sides[i];
    auto add = [&](Value position, Value step, ArrayRef<int64_t> offsets) {
      Values at = origin;
      at[side.loop] =
          b.min(b.add(at[side.loop], position), b.sub(extent(i), b.index(1)));
      at[depthLoop] = step;
      copies.push_back({i, step, side.stream->addressAt(b, at),
                        sharedAt(i, step, position),
                        SmallVector<int64_t, 4>(offsets)});
    };
    if (side.stream->spacing(depthLoop) != Spacing::Unit) {
      SmallVector<int64_t> offsets;
      for (int64_t k = 0; k < kDepth; k += blocking.threads() / blocking.side)
        offsets.push_back(k);
      add(b.rem(thread, b.index(blocking.side)),
          b.div(thread, b.index(blocking.side)), offsets);
      continue;
    }
    // Taking steps in pairs halves the addresses that a thread must hold.
    constexpr int64_t kPairs = kDepth / 2;
    for (int64_t first = 0; first < blocking.side;
         first += blocking.threads() / kPairs)
      add(b.add(b.div(thread, b.index(kPairs)), b.index(first)),
          b.mul(b.rem(thread, b.index(kPairs)), b.index(2)), {0, 1});
  }
  return copies;
}

void MatmulKernel::deposit(const Cargo &cargo, int64_t offset, Value stage,
                           Value element) {
  storeElement(b, element,
               offsetBy(b, offsetBy(b, cargo.destination, bufferOf(stage)),
                        b.index(offset * rowBytes())));
}

Value MatmulKernel::fetch(const Cargo &cargo, Value source, int64_t offset) {
  const Side &side = sides[cargo.side];
  Value element =
      loadElement(b, side.stream->elementType(),
                  side.stream->advance(b, source, depthLoop, b.index(offset)));
  if (!side.widening)
    return element;
  Operation *widened = b.clone(*side.widening);
  widened->setOperand(0, element);
  return widened->getResult(0);
}

/// A thread's elements come in groups of 16 bytes, spread across the block.
Value MatmulKernel::positionOf(unsigned side, int64_t i) {
  return b.add(
      b.mul(place[side], b.index(group())),
      b.index(i / group() * group() * blocking.threadsPerSide() + i % group()));
}

/// One step, from the rows at `offset` bytes into each side's buffers.
Values MatmulKernel::multiply(Value offset, ValueRange accumulators) {
  std::array<Values, 2> fragments;
  for (unsigned side : {0, 1})
    for (int64_t i = 0; i < blocking.perThread; i += group())
      fragments[side].append(loadElements(
          b, sides[side].stagedType(),
          offsetBy(b, sharedAt(side, b.index(0), positionOf(side, i)), offset),
          group()));
  bool rowsFirst = sides[0].stream == layout.step.data();
  Values next;
  for (Value row : fragments[0])
    for (Value column : fragments[1])
      next.push_back(step.instantiate(
          b, rowsFirst ? Values{row, column} : Values{column, row},
          accumulators[next.size()])[0]);
  return next;
}

Values MatmulKernel::sweep(ArrayRef<Cargo> copies, Values accumulators) {
  Value depth = layout.extents[depthLoop];
  // Moving the addresses along, not indexing from the first, saves their
  // registers.
  Values sources = llvm::map_to_vector(
      copies, [](const Cargo &cargo) { return cargo.source; });

  auto advance = [&] {
    for (auto [cargo, source] : llvm::zip(copies, sources))
      source = sides[cargo.side].stream->advance(b, source, depthLoop,
                                                 b.index(kDepth));
  };
  auto stageGuarded = [&](Value stage) {
    Value left = b.sub(depth, b.mul(stage, b.index(kDepth)));
    for (size_t i : llvm::seq(copies.size()))
      for (int64_t offset : copies[i].offsets)
        b.ifThen(b.less(copies[i].step, b.sub(left, b.index(offset))), [&] {
          deposit(copies[i], offset, stage,
                  fetch(copies[i], sources[i], offset));
        });
    b.make<gpu::BarrierOp>();
  };

  stageGuarded(b.index(0));
  advance();
  // Each turn fetches a whole stage, so none of its loads needs a guard.
  Value turns =
      b.max(b.sub(b.div(depth, b.index(kDepth)), b.index(1)), b.index(0));
  size_t count = accumulators.size();
  accumulators.append(sources);
  accumulators =
      b.forLoop(b.index(0), turns, b.index(1), accumulators,
                [&](Value stage, ValueRange carried) {
                  sources = carried.drop_front(count);
                  Values fetched;
                  for (auto [cargo, source] : llvm::zip(copies, sources))
                    for (int64_t offset : cargo.offsets)
                      fetched.push_back(fetch(cargo, source, offset));
                  Values sums(carried.take_front(count));
                  advance();
                  for (int64_t i : llvm::seq(kDepth))
                    sums = multiply(
                        b.add(bufferOf(stage), b.index(i * rowBytes())), sums);
                  ArrayRef<Value> waiting = fetched;
                  for (const Cargo &cargo : copies)
                    for (int64_t offset : cargo.offsets)
                      deposit(cargo, offset, b.add(stage, b.index(1)),
                              waiting.consume_front());
                  b.make<gpu::BarrierOp>();
                  sums.append(sources);
                  return sums;
                });
  sources = ValueRange(accumulators).drop_front(count);
  accumulators.truncate(count);

  // Padding the last stage with zeros could turn a sum of -0 into +0.
  stageGuarded(b.add(turns, b.index(1)));
  accumulators = b.forLoop(
      b.mul(turns, b.index(kDepth)), depth, b.index(1), accumulators,
      [&](Value k, ValueRange sums) {
        return multiply(
            b.mul(b.rem(k, b.index(2 * kDepth)), b.index(rowBytes())), sums);
      });
  b.make<gpu::BarrierOp>();
  return accumulators;
}

void MatmulKernel::forEachOutput(
    function_ref<void(const Point &, Value, size_t)> body) {
  std::array<Values, 2> indices, inside;
  for (unsigned side : {0, 1})
    for (int64_t i : llvm::seq(blocking.perThread)) {
      indices[side].push_back(
          b.add(origin[sides[side].loop], positionOf(side, i)));
      inside[side].push_back(b.less(indices[side].back(), extent(side)));
    }
  Point point{b, layout, origin};
  size_t count = 0;
  for (int64_t row : llvm::seq(blocking.perThread))
    for (int64_t column : llvm::seq(blocking.perThread)) {
      point.indices[sides[0].loop] = indices[0][row];
      point.indices[sides[1].loop] = indices[1][column];
      body(point, b.both(inside[0][row], inside[1][column]), count++);
    }
}

void MatmulKernel::emitBlock(Value thread, Value position) {
  origin.assign(layout.numLoops(), Value());
  for (auto [loop, index] : llvm::zip(order, delinearize(b, position, counts)))
    origin[loop] = index;
  for (const Side &side : sides)
    origin[side.loop] = b.mul(origin[side.loop], b.index(blocking.side));
  Value across = b.index(blocking.threadsPerSide());
  place = {b.div(thread, across), b.rem(thread, across)};

  Values accumulators;
  forEachOutput([&](const Point &point, Value isInside, size_t) {
    accumulators.push_back(
        layout.start.empty()
            ? point.start()
            : b.ifElse(
                  isInside, [&] { return Values{point.start()}; },
                  [&] {
                    return Values{b.zero(layout.nest.accumulatorType())};
                  })[0]);
  });
  accumulators = sweep(planCopies(thread), accumulators);
  forEachOutput([&](const Point &point, Value isInside, size_t i) {
    b.ifThen(isInside, [&] { point.finish(accumulators[i]); });
  });
}

void MatmulKernel::launch() {
  Value blocks = productOf(b, counts);
  int64_t sharedBytes = 4 * bufferBytes();
  gpu::LaunchOp kernel = createLaunch(
      b, blocks, blocking.threads(), sharedBytes, [&](const Launch &launch) {
        shared = createAddress(
            b, createSharedBuffer(
                   b, MemRefType::get(sharedBytes, b.getI8Type()), 0));
        b.forLoop(launch.block, blocks, launch.numBlocks,
                  [&](Value position) { emitBlock(launch.thread, position); });
      });
  // Two of the large blocks then fit on a multiprocessor.
  kernel->setAttr(NVVM::NVVMDialect::getMaxnregAttrName(),
                  b.getI32IntegerAttr(128));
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

bool nvvm::launchMatmul(ScalarBuilder &b, const Layout &layout) {
  if (layout.step.size() != 2 || layout.numLoops() != layout.numParallel + 1 ||
      !llvm::all_of(layout.nest.step.computation(),
                    [](Operation *op) { return isPure(op); }))
    return false;
  std::optional<Side> first = sideOf(layout, layout.step[0], layout.step[1]);
  std::optional<Side> second = sideOf(layout, layout.step[1], layout.step[0]);
  if (!first || !second)
    return false;
  int64_t bytes = bytesOf(first->stagedType());
  if (bytes < 4 || bytes != bytesOf(second->stagedType()))
    return false;
  Sides sides{*first, *second};
  if (layout.writes.front().spacing(first->loop) == Spacing::Unit)
    std::swap(sides[0], sides[1]);

  // Large blocks pay once they are mostly full and there are enough to fill a
  // GPU.
  constexpr int64_t kEnoughBlocks = 64;
  Blocking small{32, 4},
      large = bytes == 4 ? Blocking{128, 8} : Blocking{64, 4};
  Value outputs =
      productOf(b, ValueRange(layout.extents).take_front(layout.numParallel));
  Value shortest =
      b.min(layout.extents[first->loop], layout.extents[second->loop]);
  auto with = [&](Blocking blocking) {
    MatmulKernel(b, layout, sides, blocking).launch();
    return Values();
  };
  b.ifElse(
      b.both(b.less(b.index(large.side / 2), shortest),
             b.lessEqual(b.index(kEnoughBlocks * large.side * large.side),
                         outputs)),
      [&] { return with(large); }, [&] { return with(small); });
  return true;
}
