// A padded copy of a whole image costs as much as the depthwise convolution
// that reads it. So only a block of planes is padded, in a buffer that stays in
// the cache and keeps its border from one block to the next:
//
//   fill planes with the border
//   for each block of channels
//     copy the block into the middle of planes
//     run the nest on planes
//
// A maximum reads the image where it is; see Pooling.cpp.

#include "Planes.h"

#include "Padding.h"
#include "WidenWindows.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Constants.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

/// Of the image. Its copy and the outputs take the rest of a first cache.
static constexpr int64_t kBlockBytes = 8 * 1024;
/// The parts that threads share, each of which fills its own border.
static constexpr int64_t kGridParts = 8;
/// Narrower outputs are better off with a channel in each lane.
static constexpr int64_t kFewestColumns = 4;
/// Each tap is a read of its own.
static constexpr int64_t kMostPooledTaps = 5;

namespace {

class Planes {
public:
  Planes(Operation *op, const Nest &nest) : op(op), nest(nest), b(op) {}

  bool read();
  void rewrite(bool mayUseGrid, bool scansForNaNs);

private:
  std::optional<Sliding> readSliding(size_t fromLast);
  bool readPadding();
  void emitBlock(ArrayRef<LoopRange> ranges, Value planes, bool scansForNaNs);

  Operation *op;
  const Nest &nest;
  ScalarBuilder b;
  const Access *image = nullptr;
  /// The loops that pick a plane.
  SmallVector<unsigned> loops;
  SmallVector<unsigned> tapLoops;
  Sliding down{}, across{};
  std::optional<Padding> padding;
  bool pools = false;
};

} // namespace

Value tile::viewOfPlanes(ScalarBuilder &b, Value buffer, int64_t first,
                         int64_t count, int64_t step, int64_t left,
                         int64_t width) {
  SmallVector<int64_t> sizes(shapeOf(buffer.getType()).drop_back(2));
  SmallVector<int64_t> offsets(sizes.size(), 0), strides(sizes.size(), 1);
  offsets.append({first, left});
  sizes.append({count, width});
  strides.append({step, 1});
  return b.make<memref::SubViewOp>(buffer, offsets, sizes, strides);
}

/// The index must be `pixel * stride + tap * dilation`.
std::optional<Sliding> Planes::readSliding(size_t fromLast) {
  size_t dim = image->map.getNumResults() - 1 - fromLast;
  auto pixel =
      dyn_cast<AffineDimExpr>(nest.finish.writes.front().map.getResult(dim));
  if (!pixel)
    return std::nullopt;
  SmallVector<int64_t> factors =
      *linearCoefficients(image->map.getResult(dim), nest.numLoops());
  int64_t stride = std::exchange(factors[pixel.getPosition()], 0);
  auto isUsed = [](int64_t factor) { return factor != 0; };
  unsigned tap = llvm::find_if(factors, isUsed) - factors.begin();
  if (llvm::count_if(factors, isUsed) != 1 || tap < nest.numParallel ||
      tap == nest.numLoops() || llvm::is_contained(tapLoops, tap))
    return std::nullopt;
  tapLoops.push_back(tap);
  Sliding sliding{nest.staticExtent(pixel.getPosition()),
                  stride,
                  nest.staticExtent(tap),
                  factors[tap],
                  0,
                  shapeOf(image->array.getType())[dim]};
  if (std::min({sliding.outputs, stride, sliding.taps, sliding.dilation,
                sliding.size}) <= 0 ||
      (sliding.outputs - 1) * stride + (sliding.taps - 1) * sliding.dilation >=
          sliding.size)
    return std::nullopt;
  return sliding;
}

/// A block is read before it is written, so a result may be the very image.
bool Planes::readPadding() {
  padding = Padding::of(op, nest, *image);
  if (!padding)
    return false;
  Value source = padding->source;
  ArrayRef<int64_t> shape = shapeOf(source.getType());
  if (std::min(shape.back(), shape.end()[-2]) <= 0 ||
      shape.drop_back(2) != shapeOf(image->array.getType()).drop_back(2))
    return false;
  for (const Access &write : nest.finish.writes)
    if (mayBeOneArray(source, write.array) &&
        (rootOf(source) != source || rootOf(write.array) != write.array ||
         write.map != nest.finish.writes.front().map))
      return false;
  down.low = padding->low.end()[-2];
  across.low = padding->low.back();
  down.size = shape.end()[-2];
  across.size = shape.back();
  return true;
}

bool Planes::read() {
  ArrayRef<AffineExpr> output = nest.finish.writes.front().map.getResults();
  image = llvm::find_if(nest.step.reads, [&](const Access &read) {
    return read.isArray() && read.map.getNumResults() == output.size() &&
           output.size() > 2 &&
           read.map.getResults().drop_back(2) == output.drop_back(2);
  });
  if (nest.laneOrder || nest.numReduction != 2 ||
      nest.numParallel != output.size() || image == nest.step.reads.end() ||
      !canRunInSlices(op))
    return false;
  std::optional<Sliding> rows = readSliding(1), columns = readSliding(0);
  if (!rows || !columns || columns->outputs < kFewestColumns)
    return false;
  down = *rows;
  across = *columns;
  for (AffineExpr index : output.drop_back(2))
    loops.push_back(cast<AffineDimExpr>(index).getPosition());
  if (!readPadding())
    padding.reset();
  pools = isExtreme(nest, *image) &&
          std::max(down.taps, across.taps) <= kMostPooledTaps;
  return (pools || padding) && nest.staticExtent(loops.back()) != 0;
}

void Planes::emitBlock(ArrayRef<LoopRange> ranges, Value planes,
                       bool scansForNaNs) {
  Value part = sliceOf(
      b, {padding ? padding->source : image->array, image->map, {}}, ranges);
  if (pools)
    return poolSeparately(
        b,
        {nest, ranges, down, across, part, padding ? padding->border : nullptr},
        planes, scansForNaNs);
  b.make<memref::CopyOp>(part, viewOfPlanes(b, planes, down.low, down.size, 1,
                                            across.low, across.size));
  Operation *slice = createSlice(b, nest, ranges, {{image->array, planes}});
  if (std::optional<Nest> sliced = Nest::read(slice))
    widenWindows(slice, *sliced);
}

void Planes::rewrite(bool mayUseGrid, bool scansForNaNs) {
  Type element = image->element.getType();
  int64_t channels = std::max<int64_t>(nest.staticExtent(loops.back()), 1);
  int64_t size = greatestDivisor(
      channels, (pools ? 2 : 1) * kBlockBytes /
                    (down.size * across.size * storedBytes(element)));
  int64_t part = mayUseGrid
                     ? channels / greatestDivisor(channels / size, kGridParts)
                     : channels;
  Shape shape(loops.size(), 1);
  shape.back() = size;
  llvm::append_range(shape, shapeOf(image->array.getType()).take_back(2));
  if (pools)
    shape.end()[-2] = down.outputs;

  Values sizes(loops.size(), b.index(1)),
      extents = llvm::map_to_vector(
          loops, [&](unsigned loop) { return createExtent(b, nest, loop); });
  sizes.back() = b.index(part);
  auto emitPart = [&](ValueRange begins, ValueRange) {
    Value planes = b.make<memref::AllocOp>(MemRefType::get(shape, element));
    if (padding)
      b.make<linalg::FillOp>(padding->border, planes);
    b.forLoop(b.index(0), b.index(part), b.index(size), [&](Value channel) {
      SmallVector<LoopRange> ranges;
      for (auto [loop, begin] : llvm::zip(loops, begins))
        ranges.push_back({loop, begin, b.index(1)});
      ranges.back() = {loops.back(), b.add(begins.back(), channel),
                       b.index(size)};
      emitBlock(ranges, planes, scansForNaNs);
    });
  };
  forEachBlock(b, extents, sizes, mayUseGrid, emitPart);
  op->erase();
  if (padding)
    padding->erase();
}

bool tile::runByPlanes(Operation *op, const Nest &nest, bool mayUseGrid,
                       bool scansForNaNs) {
  Planes planes(op, nest);
  if (!planes.read())
    return false;
  planes.rewrite(mayUseGrid, scansForNaNs);
  return true;
}
