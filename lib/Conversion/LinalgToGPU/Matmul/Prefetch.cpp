// The staging for large products. While a block multiplies the steps in one
// buffer, its threads hold the next ones in registers, and then store them in
// the other buffer, widened, with a step's rows or columns side by side.

#include "Product.h"

using namespace tile;
using namespace tile::nvvm;

/// A row of a buffer is padded by one access, which keeps a transposing store
/// free of bank conflicts.
static int64_t rowBytesOf(const Product &product, const Blocking &blocking,
                          unsigned side) {
  return blocking.arrangement.perBlock[side] *
             bytesOf(product.factors[side].widestType()) +
         kVectorBytes;
}

/// The loop along which a factor is loaded.
static unsigned loadLoop(const Product &product, unsigned side) {
  return (product.liesAlongDepth(side) ? product.depth
                                       : product.factors[side].axis)
      .front();
}

static int64_t widestLoad(const Product &product, unsigned side) {
  const Factor &factor = product.factors[side];
  return factor.stream->spacing(loadLoop(product, side)) == Spacing::Unit
             ? kVectorBytes / bytesOf(factor.widestType())
             : 1;
}

Value nvvm::allowsWidePrefetch(ScalarBuilder &b, const Product &product) {
  Value all = b.integer(b.getI1Type(), 1);
  for (auto [side, factor] : llvm::enumerate(product.factors)) {
    Value bits = numberOf(b, factor.stream->base),
          size = b.index(factor.bytes());
    for (auto [loop, stride] : llvm::enumerate(factor.stream->strides))
      bits = b.either(bits, loop == loadLoop(product, side)
                                ? b.mul(product.layout.extents[loop], size)
                                : stride);
    Value width = b.mul(size, b.index(widestLoad(product, side)));
    all = b.both(b.equal(b.rem(bits, width), b.index(0)), all);
  }
  return all;
}

namespace {

class Prefetcher {
public:
  Prefetcher(const OutputBlock &block, const Blocking &blocking, Value shared);

  Values multiplyAll(Values accumulators);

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

  int64_t rowBytes(unsigned side) const {
    return rowBytesOf(block.product, blocking, side);
  }
  int64_t bufferBytes() const {
    return blocking.depth * (rowBytes(0) + rowBytes(1));
  }
  int64_t group(unsigned side) const { return arrangement.group[side]; }
  Value extent(unsigned side) const { return block.extent[side]; }
  bool liesAlongDepth(unsigned side) const {
    return block.product.liesAlongDepth(side);
  }

  ScalarBuilder &b;
  const OutputBlock &block;
  const Layout &layout;
  const Both<Factor> &sides;
  const Blocking &blocking;
  const Arrangement &arrangement;
  int64_t bytes;
  unsigned depthLoop;
  Stage step;
  Value shared;
};

} // namespace

int64_t nvvm::bytesOfPrefetching(const Product &product,
                                 const Blocking &blocking) {
  return blocking.stages * blocking.depth *
         (rowBytesOf(product, blocking, 0) + rowBytesOf(product, blocking, 1));
}

Prefetcher::Prefetcher(const OutputBlock &block, const Blocking &blocking,
                       Value shared)
    : b(block.b), block(block), layout(block.product.layout),
      sides(block.product.factors), blocking(blocking),
      arrangement(blocking.arrangement), bytes(bytesOf(sides[0].widestType())),
      depthLoop(layout.numParallel), step(layout.nest.step), shared(shared) {
  for (const Factor &side : sides)
    if (side.widening)
      step.reads[side.stream - layout.step.data()].element =
          side.widening->getResult(0);
}

Value Prefetcher::sharedAt(unsigned side, Value step, Value position) {
  Value offset = b.add(b.mul(step, b.index(rowBytes(side))),
                       b.mul(position, b.index(bytes)));
  return offsetBy(b, shared,
                  b.add(offset, b.index(side * blocking.depth * rowBytes(0))));
}

Value Prefetcher::bufferOf(Value stage) {
  return b.mul(b.both(stage, b.index(1)), b.index(bufferBytes()));
}

/// Neighbouring threads take neighbouring elements of global memory. Past the
/// edge they repeat the last rows or columns, whose products are never stored.
Prefetcher::Cargo Prefetcher::planCopy(unsigned side, Value thread,
                                       int64_t width) {
  int64_t threads = arrangement.threads(),
          positions = arrangement.perBlock[side];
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
  Values at = block.origin;
  at[sides[side].axis.front()] =
      b.min(b.add(block.first[side], position),
            b.sub(extent(side), b.index(liesAlongDepth(side) ? 1 : width)));
  at[depthLoop] = step;
  return {side,
          step,
          sides[side].stream->addressAt(b, at),
          sharedAt(side, step, position),
          offsets,
          width};
}

Values Prefetcher::fetch(const Cargo &cargo, Value source, Value offset) {
  const Stream &stream = *sides[cargo.side].stream;
  return loadElements(b, stream.elementType(),
                      stream.advance(b, source, depthLoop, offset),
                      cargo.width);
}

void Prefetcher::deposit(ArrayRef<Cargo> copies, Value stage,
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

/// Where this thread's rows and columns of a step are.
Values Prefetcher::fragmentsAt(Value stage, Value step) {
  Values addresses;
  for (unsigned side : {0, 1})
    addresses.push_back(
        offsetBy(b, sharedAt(side, step, block.positionOf(side, b.index(0))),
                 bufferOf(stage)));
  return addresses;
}

/// The rows, then the columns, of a step that is `ahead` of `addresses`.
Values Prefetcher::loadFragments(ValueRange addresses, int64_t ahead) {
  Values fragments;
  for (unsigned side : {0, 1})
    for (int64_t i = 0; i < arrangement.perThread[side]; i += group(side))
      fragments.append(loadElements(
          b, sides[side].widestType(),
          offsetBy(b, addresses[side],
                   b.index(ahead * rowBytes(side) +
                           i * arrangement.threadsAlong(side) * bytes)),
          group(side)));
  return fragments;
}

Values Prefetcher::multiply(ValueRange fragments, ValueRange accumulators) {
  return block.takeStep(step, fragments.take_front(arrangement.perThread[0]),
                        fragments.take_back(arrangement.perThread[1]),
                        accumulators);
}

/// For a stage that may be partial. Past the end it repeats the last steps.
void Prefetcher::stageWithCare(ArrayRef<Cargo> copies, ValueRange sources,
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
Values Prefetcher::sweep(ArrayRef<Cargo> copies, Value turns,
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

Values Prefetcher::multiplyAll(Values accumulators) {
  Value depth = layout.extents[depthLoop];
  Value perStage = b.index(blocking.depth);
  Value turns = b.max(b.sub(b.div(depth, perStage), b.index(1)), b.index(0));
  SmallVector<Cargo> copies;
  for (unsigned side : {0, 1})
    copies.push_back(planCopy(side, block.thread,
                              blocking.staging == Staging::WidePrefetch
                                  ? widestLoad(block.product, side)
                                  : 1));
  accumulators = sweep(copies, turns, accumulators);

  // Padding the last stage with zeros could turn a sum of -0 into +0.
  accumulators = b.forLoop(
      b.mul(turns, perStage), depth, b.index(1), accumulators,
      [&](Value k, ValueRange sums) {
        return multiply(
            loadFragments(fragmentsAt(b.div(k, perStage), b.rem(k, perStage))),
            sums);
      });
  keepRolled(b);
  return accumulators;
}

Values nvvm::multiplyPrefetching(const OutputBlock &block,
                                 const Blocking &blocking, Value shared,
                                 Values accumulators) {
  return Prefetcher(block, blocking, shared)
      .multiplyAll(std::move(accumulators));
}
