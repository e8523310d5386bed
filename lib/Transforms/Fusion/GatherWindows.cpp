// A convolution is a matmul whose one operand repeats its elements. Once they
// are copied side by side, its pixel loops merge into one and so do its
// reduction loops, and it takes the matmul's path:
//
//   for each block of rows of pixels
//     pad the block's part of the image
//     windows[c, kh, kw, y, x] = image[c, y + kh, x + kw]
//     out[f, (y, x)] = sum over (c, kh, kw) of weights[f, ...] * windows[...]

#include "tile/Transforms/Passes.h"

#include "../Support/Slices.h"
#include "Padding.h"
#include "Planes.h"
#include "WidenWindows.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Constants.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_GATHERWINDOWSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Half of a second cache.
static constexpr int64_t kBlockBytes = 512 * 1024;
/// Fewer pixels would not pay for reading all the weights again.
static constexpr int64_t kFewestPixels = 196;
/// Fewer uses of each element would not pay for its copy.
static constexpr int64_t kFewestFilters = 8;
/// With fewer blocks, threads do better to share each one's ops.
static constexpr int64_t kFewestForGrid = 6;

namespace {

class Convolution {
public:
  Convolution(Operation *op, const Nest &nest) : op(op), nest(nest), b(op) {}

  /// Whether it is one, and worth the copy.
  bool read();
  void rewrite(bool mayUseGrid);

private:
  bool slides(const Access &read) const;
  void readPadding();
  void emitBlock(ArrayRef<LoopRange> ranges);

  Operation *op;
  const Nest &nest;
  ScalarBuilder b;
  const Access *image = nullptr;
  /// The parallel loops along which the image moves, in the output's order. The
  /// last `numPixelLoops` are neighbours there, and leave the weights alone.
  SmallVector<unsigned> loops;
  size_t numPixelLoops = 0;
  /// If each block pads its own part of the image.
  std::optional<Padding> padding;
};

} // namespace

/// Whether an index has a stride, or adds a reduction loop that runs.
bool Convolution::slides(const Access &read) const {
  return llvm::any_of(read.map.getResults(), [&](AffineExpr index) {
    SmallVector<int64_t> factors = linearCoefficients(index, nest.numLoops())
                                       .value_or(SmallVector<int64_t>());
    int64_t parallel = 0, reduced = 0;
    for (unsigned loop : llvm::seq(nest.numLoops()))
      if (nest.staticExtent(loop) != 1)
        (loop < nest.numParallel ? parallel : reduced) +=
            std::abs(factors[loop]);
    return parallel != 0 && isa<AffineBinaryOpExpr>(index) &&
           (reduced != 0 || (parallel > 1 && nest.numReduction > 1));
  });
}

bool Convolution::read() {
  if (nest.laneOrder || nest.step.reads.size() != 2 ||
      !nest.hasOneAccumulator() || !canRunInSlices(op))
    return false;
  image = llvm::find_if(nest.step.reads, [&](const Access &read) {
    return read.isArray() && slides(read);
  });
  if (image == nest.step.reads.end())
    return false;
  const Access &weights = nest.step.reads[image == nest.step.reads.begin()];
  int64_t filters = 1;
  bool follows = false;
  for (AffineExpr index : nest.finish.writes.front().map.getResults()) {
    auto dim = dyn_cast<AffineDimExpr>(index);
    if (!dim || nest.staticExtent(dim.getPosition()) == 1)
      continue;
    unsigned loop = dim.getPosition();
    bool isPixel = !weights.map.isFunctionOfDim(loop) &&
                   ShapedType::isStatic(nest.staticExtent(loop));
    if (!image->map.isFunctionOfDim(loop)) {
      filters = ShapedType::isDynamic(nest.staticExtent(loop))
                    ? kFewestFilters
                    : filters * nest.staticExtent(loop);
      follows = false;
      continue;
    }
    loops.push_back(loop);
    numPixelLoops = !isPixel ? 0 : follows ? numPixelLoops + 1 : 1;
    follows = true;
  }
  return filters >= kFewestFilters && numPixelLoops != 0 &&
         llvm::all_of(llvm::seq(nest.numLoops()), [&](unsigned loop) {
           return nest.staticExtent(loop) > 0 ||
                  (loop < nest.numParallel &&
                   ShapedType::isDynamic(nest.staticExtent(loop)));
         });
}

/// A block then reads the image after earlier ones have written their outputs.
void Convolution::readPadding() {
  padding = Padding::of(op, nest, *image);
  auto overwrites = [&](const Access &write) {
    return mayBeOneArray(padding->source, write.array);
  };
  auto descends = [&](AffineExpr index) {
    return *llvm::min_element(*linearCoefficients(index, nest.numLoops())) < 0;
  };
  if (padding && (llvm::any_of(nest.finish.writes, overwrites) ||
                  llvm::any_of(image->map.getResults(), descends)))
    padding.reset();
}

void Convolution::emitBlock(ArrayRef<LoopRange> ranges) {
  // The windows' last dimension is the image's own, so that whole runs are
  // copied.
  SmallVector<unsigned> reduced =
      llvm::to_vector(llvm::seq(nest.numParallel, nest.numLoops()));
  SmallVector<unsigned> order = loops;
  bool endsWithPixels =
      image->map.getResults().back().isFunctionOfDim(loops.back());
  order.insert(endsWithPixels ? order.end() - numPixelLoops : order.end(),
               reduced.begin(), reduced.end());

  // The loops of one iteration share the first dimension. Were they left out, a
  // window's index could become one loop, which would have to span the image.
  Shape shape{1};
  SmallVector<AffineExpr> copied(nest.numLoops(), b.getAffineDimExpr(0));
  for (unsigned loop : order) {
    copied[loop] = b.getAffineDimExpr(shape.size());
    shape.push_back(lengthOf(nest, loop, ranges));
  }
  auto windows =
      b.make<memref::AllocOp>(MemRefType::get(shape, image->element.getType()));
  Value part = padding ? padding->createPart(b, nest, *image, ranges)
                       : sliceOf(b, *image, ranges);
  StageBuilder stage(b.getContext(), b.getLoc());
  stage.write(windows, b.getMultiDimIdentityMap(shape.size()),
              stage.read(part, image->map.compose(AffineMap::get(
                                   shape.size(), 0, copied, b.getContext()))));
  Nest copy;
  copy.numParallel = shape.size();
  copy.finish = stage.stage();
  copy.create(b, b.getLoc());

  Nest product = nest;
  Access &read = product.step.reads[image - nest.step.reads.begin()];
  read.array = windows;
  read.map = AffineMap::getMultiDimMapWithTargets(nest.numLoops(), order,
                                                  b.getContext())
                 .insertResult(b.getAffineConstantExpr(0), 0);
  createSlice(b, product, ranges, {{windows, windows}});
}

void Convolution::rewrite(bool mayUseGrid) {
  int64_t bytes = storedBytes(image->element.getType());
  for (unsigned loop : llvm::seq(nest.numParallel, nest.numLoops()))
    bytes *= nest.staticExtent(loop);
  // The inner pixel loops are whole, one is cut, and those outside go one by
  // one.
  int64_t all = 1;
  for (unsigned loop : ArrayRef(loops).take_back(numPixelLoops))
    all *= nest.staticExtent(loop);
  // Threads are better off with more blocks, if there can be enough.
  int64_t fewest = mayUseGrid && all >= 4 * kFewestPixels ? kFewestPixels / 4
                                                          : kFewestPixels;
  int64_t pixels = std::max(kBlockBytes / bytes, fewest), size = 1;
  ArrayRef<unsigned> outer = loops;
  for (size_t left = numPixelLoops; left > 0; --left) {
    int64_t extent = nest.staticExtent(outer.back());
    if (extent > pixels + pixels / 4) {
      size = evenBlockSize(extent, std::max<int64_t>(pixels, 1), pixels / 4);
      break;
    }
    pixels = llvm::divideNearest(pixels, extent);
    outer = outer.drop_back();
  }
  if (outer.empty()) {
    emitBlock({});
    return op->erase();
  }
  readPadding();
  Values extents, sizes(outer.size(), b.index(1));
  sizes.back() = b.index(size);
  for (unsigned loop : outer)
    extents.push_back(createExtent(b, nest, loop));
  int64_t blocks =
      getConstantIntValue(b.div(productOf(b, extents), sizes.back()))
          .value_or(0);
  forEachBlock(
      b, extents, sizes, mayUseGrid && blocks >= kFewestForGrid,
      [&](ValueRange begins, ValueRange lengths) {
        SmallVector<LoopRange> ranges;
        for (auto [loop, begin, length, each] :
             llvm::zip(outer, begins, lengths, sizes))
          ranges.push_back(
              {loop, begin, isConstantIntValue(each, 1) ? each : length});
        emitBlock(ranges);
      });
  op->erase();
  if (padding)
    padding->erase();
}

namespace {

struct GatherWindows : tile::impl::GatherWindowsPassBase<GatherWindows> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>(
        [&](DestinationStyleOpInterface op) {
          if (isa<scf::ForallOp>(op))
            return WalkResult::advance();
          ops.push_back(op);
          return WalkResult::skip();
        });
    // An op may erase the fill of its padding, which has had its turn by then.
    for (Operation *op : ops) {
      std::optional<Nest> nest = Nest::read(op);
      if (!nest)
        continue;
      bool mayUseGrid = grids && !op->getParentOfType<scf::ForallOp>();
      if (Convolution convolution(op, *nest); convolution.read())
        convolution.rewrite(mayUseGrid);
      else if (!runByPlanes(op, *nest, mayUseGrid, scanForNaNs))
        widenWindows(op, *nest);
    }
    eraseDeadOps(getOperation());
  }
};

} // namespace
