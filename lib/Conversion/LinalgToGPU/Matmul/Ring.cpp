// While a block multiplies one stage, the copies of the next few are in flight:
//
//   start the copies of stages 0 to n - 2
//   for each full stage s
//     wait for stage s, and for all threads
//     start the copies of stage s + n - 1, in the place of s - 1
//     multiply stage s
//
// A copy fills with zeros whatever is past an edge or outside a window.

#include "Ring.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Transforms/Aliases.h"

using namespace tile;
using namespace tile::nvvm;

/// All the banks, once.
static constexpr int64_t kBankRowBytes = 128;
/// The narrowest asynchronous copy.
static constexpr int64_t kWordBytes = 4;

Panel::Panel(const Product &product, const Blocking &blocking, unsigned side)
    : liesAlongDepth(product.liesAlongDepth(side)),
      isSwizzled(liesAlongDepth || product.usesTensorCores),
      bytes(product.factors[side].bytes()),
      lines(blocking.arrangement.perBlock[side]), length(blocking.depth),
      begin(side == 0 ? 0 : Panel(product, blocking, 0).end()) {
  isInterleaved = product.usesTensorCores && bytes == 1 && !liesAlongDepth;
  if (!liesAlongDepth)
    std::swap(lines, length);
}

int64_t Panel::end() const {
  return begin + llvm::divideCeilSigned(lines * lineBytes(), kBankRowBytes) *
                     kBankRowBytes;
}

Value Panel::offsetOf(ScalarBuilder &b, Value line, Value byte) const {
  int64_t span = std::min(lineBytes(), kBankRowBytes);
  if (isSwizzled && span > kVectorBytes)
    byte = b.fold<arith::XOrIOp>(
        b.mul(digitOf(b, line, kBankRowBytes / span, span / kVectorBytes),
              b.index(kVectorBytes)),
        byte);
  return b.add(b.add(b.mul(line, b.index(lineBytes())), byte), b.index(begin));
}

namespace {

/// Brings the stages of one factor into shared memory.
class Loader {
public:
  Loader(const OutputBlock &block, const Panel &panel, unsigned side);

  void copy(Value firstStep, Value stage) const;

private:
  Value allowsWideCopies() const;
  Value moveAlong(const Stream &stream, Value address, ArrayRef<unsigned> axis,
                  Value count) const;
  Value addressIn(const Stream &stream, Value position, Value step) const;
  void copyPiece(Value firstStep, Value stage, Value line, Value element,
                 int64_t width) const;
  void copyAll(Value firstStep, Value stage, int64_t width) const;

  ScalarBuilder &b;
  const OutputBlock &block;
  const Product &product;
  const Panel &panel;
  unsigned side;
  const Factor &factor;
  Value isWide;
};

} // namespace

Loader::Loader(const OutputBlock &block, const Panel &panel, unsigned side)
    : b(block.b), block(block), product(block.product), panel(panel),
      side(side), factor(product.factors[side]), isWide(allowsWideCopies()) {}

/// Whether each chunk is contiguous, aligned, and on one side of every edge.
Value Loader::allowsWideCopies() const {
  ArrayRef<unsigned> axis = panel.liesAlongDepth ? product.depth : factor.axis;
  const Stream *stream = factor.stream;
  if (!stream || axis.empty() || panel.lineBytes() < kVectorBytes ||
      stream->spacing(axis.back()) != Spacing::Unit)
    return b.integer(b.getI1Type(), 0);
  if (!stream->bounds.empty() || !product.isFlat(*stream, axis))
    axis = axis.take_back();
  Value elements = product.extentOf(b, axis);
  Value bytes = numberOf(b, stream->base);
  auto includeStrides = [&](const Stream &moved, Value &bits) {
    for (auto [loop, stride] : llvm::enumerate(moved.strides))
      if (!llvm::is_contained(axis, loop))
        bits = b.either(bits, stride);
  };
  includeStrides(*stream, bytes);
  for (const auto &[index, limit] : stream->bounds) {
    if (isConstantIntValue(index.strides[axis.back()], 0))
      continue;
    if (!isConstantIntValue(index.strides[axis.back()], 1))
      return b.integer(b.getI1Type(), 0);
    elements = b.either(elements, b.either(index.base, limit));
    includeStrides(index, elements);
  }
  bytes = b.either(bytes, b.mul(elements, b.index(panel.bytes)));
  return b.equal(b.both(bytes, b.index(kVectorBytes - 1)), b.index(0));
}

Value Loader::moveAlong(const Stream &stream, Value address,
                        ArrayRef<unsigned> axis, Value count) const {
  if (product.isFlat(stream, axis))
    axis = axis.take_back();
  Values extents = llvm::map_to_vector(
      axis, [&](unsigned loop) { return product.layout.extents[loop]; });
  for (auto [loop, index] : llvm::zip(axis, delinearize(b, count, extents)))
    address = stream.advance(b, address, loop, index);
  return address;
}

Value Loader::addressIn(const Stream &stream, Value position,
                        Value step) const {
  Value row = moveAlong(stream, stream.addressAt(b, block.origin), factor.axis,
                        position);
  return moveAlong(stream, row, product.depth, step);
}

static void copyAsynchronously(ScalarBuilder &b, Value from, Value to,
                               int64_t bytes, Value isInside) {
  Type word = b.getI32Type();
  b.make<NVVM::CpAsyncOp>(
      castToSpace(b, to, NVVM::NVVMMemorySpace::Shared),
      castToSpace(b, from, NVVM::NVVMMemorySpace::Global),
      static_cast<uint32_t>(bytes),
      bytes == kVectorBytes ? NVVM::LoadCacheModifierKind::CG
                            : NVVM::LoadCacheModifierKind::CA,
      b.select(isInside, b.integer(word, bytes), b.zero(word)));
}

void Loader::copyPiece(Value firstStep, Value stage, Value line, Value element,
                       int64_t width) const {
  Value to = offsetBy(
      b, stage, panel.offsetOf(b, line, b.mul(element, b.index(panel.bytes))));
  if (panel.isInterleaved)
    line = b.add(b.both(line, b.index(~14)),
                 b.add(b.mul(digitOf(b, line, 2, 4), b.index(4)),
                       b.mul(digitOf(b, line, 8, 2), b.index(2))));
  Value position =
      b.add(block.first[side], panel.liesAlongDepth ? line : element);
  Value step = b.add(firstStep, panel.liesAlongDepth ? element : line);
  Value isInside =
      b.both(b.less(position, block.extent[side]), b.less(step, block.depth));
  Type type = factor.element.getType();
  if (!factor.stream)
    return storeElement(b, b.select(isInside, factor.element, b.zero(type)),
                        to);

  for (const auto &[index, limit] : factor.stream->bounds)
    isInside =
        b.both(isInside,
               b.fold<arith::CmpIOp>(arith::CmpIPredicate::ult,
                                     addressIn(index, position, step), limit));
  Value from = addressIn(*factor.stream, position, step);
  // A grid's own tiles may be in shared memory, which these cannot read.
  if (width * panel.bytes >= kWordBytes &&
      isOrigin(rootOf(factor.stream->access->array)))
    return copyAsynchronously(b, from, to, width * panel.bytes, isInside);
  storeElements(b,
                b.ifElse(
                    isInside,
                    [&] { return loadElements(b, type, from, width); },
                    [&] { return Values(width, b.zero(type)); }),
                to);
}

/// Neighbouring threads take neighbouring pieces.
void Loader::copyAll(Value firstStep, Value stage, int64_t width) const {
  int64_t threads = block.arrangement.threads(), across = panel.length / width,
          pieces = panel.lines * across;
  auto copyOne = [&](Value turn) {
    // As two sums, a thread's own part stays the same in each turn.
    Value done = b.mul(turn, b.index(threads)), size = b.index(across);
    Value line = b.add(b.div(block.thread, size), b.div(done, size));
    Value piece = b.rem(block.thread, size);
    if (across > threads)
      piece = b.add(piece, b.rem(done, size));
    copyPiece(firstStep, stage, line, b.mul(piece, b.index(width)), width);
  };
  if (pieces < threads)
    return b.ifThen(b.less(block.thread, b.index(pieces)),
                    [&] { copyOne(b.index(0)); });
  // Single elements are many, and their addresses would crowd the registers.
  int64_t turns = pieces / threads;
  int64_t batch = width > 1 ? turns : std::min<int64_t>(turns, 4);
  b.forLoop(b.index(0), b.index(turns), b.index(batch), [&](Value turn) {
    for (int64_t i : llvm::seq(batch))
      copyOne(batch == turns ? b.index(i) : b.add(turn, b.index(i)));
  });
  keepRolled(b);
}

void Loader::copy(Value firstStep, Value stage) const {
  auto inPiecesOf = [&](int64_t width) {
    copyAll(firstStep, stage, width);
    return Values();
  };
  b.ifElse(
      isWide, [&] { return inPiecesOf(kVectorBytes / panel.bytes); },
      [&] { return inPiecesOf(1); });
}

int64_t nvvm::bytesOfRing(const Product &product, const Blocking &blocking) {
  return blocking.stages * Panel(product, blocking, 1).end();
}

Values nvvm::multiplyThroughRing(const OutputBlock &block,
                                 const Blocking &blocking, Value shared,
                                 Values accumulators) {
  ScalarBuilder &b = block.b;
  const Product &product = block.product;
  Both<Panel> panels{Panel(product, blocking, 0), Panel(product, blocking, 1)};
  Both<Loader> loaders{Loader(block, panels[0], 0),
                       Loader(block, panels[1], 1)};
  Value zero = b.index(0), one = b.index(1), depth = b.index(blocking.depth);
  auto addressOf = [&](Value stage) {
    return offsetBy(b, shared,
                    b.mul(b.rem(stage, b.index(blocking.stages)),
                          b.index(panels[1].end())));
  };
  // Each stage is a group of copies even past the end, so that waits can count.
  auto startCopies = [&](Value stage) {
    Value firstStep = b.mul(stage, depth);
    b.ifThen(b.less(firstStep, block.depth), [&] {
      for (const Loader &loader : loaders)
        loader.copy(firstStep, addressOf(stage));
    });
    b.make<NVVM::CpAsyncCommitGroupOp>();
  };
  auto awaitAllBut = [&](int64_t groups) {
    b.make<NVVM::CpAsyncWaitGroupOp>(static_cast<uint32_t>(groups));
    b.make<gpu::BarrierOp>();
  };
  auto multiply = [&](Value stage, Value steps, ValueRange sums) {
    return (product.usesTensorCores ? multiplyWithTensorCores
                                    : multiplyWithScalars)(
        {block, blocking, panels, addressOf(stage), steps}, sums);
  };

  // A ring of one stage is for a product that is no deeper.
  int64_t ahead = std::max<int64_t>(blocking.stages - 1, 1);
  b.forLoop(zero, b.index(ahead), one, startCopies);
  keepRolled(b);
  Value full = b.div(block.depth, depth), rest = b.rem(block.depth, depth);
  if (!isConstantIntValue(full, 0)) {
    accumulators = b.forLoop(zero, full, one, accumulators,
                             [&](Value stage, ValueRange sums) {
                               awaitAllBut(ahead - 1);
                               if (blocking.stages > 1)
                                 startCopies(b.add(stage, b.index(ahead)));
                               return multiply(stage, Value(), sums);
                             });
    keepRolled(b);
  }
  return b.ifElse(
      b.equal(rest, zero), [&] { return accumulators; },
      [&] {
        awaitAllBut(0);
        return multiply(full, rest, accumulators);
      });
}
