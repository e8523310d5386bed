// A depthwise convolution or a pooling of a narrow image has only short rows
// to put in a vector. But if it also computes the pixels between two rows,
// whose windows wrap round the edge, all of an image is one long row:
//
//   wide[c, p]    = reduce over (kh, kw) of image[c, p + kh * width + kw]
//   out[c, y, x]  = epilogue(wide[c, y * width + x])

#include "WidenWindows.h"

#include "../Support/Slices.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

/// Wider rows fill their vectors well enough.
static constexpr int64_t kWidestRow = 32;
/// Fewer steps would not pay for the second pass.
static constexpr int64_t kFewestSteps = 9;

namespace {

class Widener {
public:
  Widener(Operation *op, const Nest &nest) : nest(nest), b(op) {}

  bool read();
  void rewrite();

private:
  bool moves(const Access &access) const {
    return access.map.isFunctionOfDim(down) ||
           access.map.isFunctionOfDim(along);
  }
  bool readImage();

  const Nest &nest;
  ScalarBuilder b;
  /// The loops of an image's rows and of its columns.
  unsigned down = 0, along = 0;
  const Access *image = nullptr;
  int64_t width = 0;
};

} // namespace

/// Its last two indices must each be their own loop, plus reduction loops.
bool Widener::readImage() {
  auto type = dyn_cast_if_present<MemRefType>(
      image->isArray() ? image->array.getType() : Type());
  if (!type || type.getRank() < 2 || !type.getLayout().isIdentity() ||
      ShapedType::isDynamicShape(type.getShape().take_back(2)))
    return false;
  width = type.getShape().back();
  for (auto [dim, index] :
       llvm::enumerate(llvm::reverse(image->map.getResults()))) {
    SmallVector<int64_t> factors = *linearCoefficients(index, nest.numLoops());
    if (factors[along] != (dim == 0) || factors[down] != (dim == 1))
      return false;
  }
  return width <= nest.staticExtent(along) * 3 / 2;
}

bool Widener::read() {
  ArrayRef<AffineExpr> pixel = nest.finish.writes.front().map.getResults();
  if (nest.laneOrder || !nest.hasOneAccumulator() || pixel.size() < 2 ||
      !llvm::all_of(pixel.take_back(2), llvm::IsaPred<AffineDimExpr>))
    return false;
  down = cast<AffineDimExpr>(pixel.end()[-2]).getPosition();
  along = cast<AffineDimExpr>(pixel.back()).getPosition();
  int64_t steps = 1;
  for (unsigned loop : llvm::seq(nest.numParallel, nest.numLoops()))
    steps = std::min(
        steps * std::clamp<int64_t>(nest.staticExtent(loop), 0, kFewestSteps),
        kFewestSteps);
  auto moving = llvm::make_filter_range(
      nest.step.reads, [&](const Access &read) { return moves(read); });
  if (steps < kFewestSteps || nest.staticExtent(down) < 2 ||
      nest.staticExtent(along) < 2 || nest.staticExtent(along) > kWidestRow ||
      !llvm::hasSingleElement(moving) ||
      llvm::any_of(nest.start.reads,
                   [&](const Access &read) { return moves(read); }) ||
      !llvm::all_of(nest.step.computation(),
                    [](Operation *op) { return isPure(op); }))
    return false;
  image = &*moving.begin();
  return readImage();
}

void Widener::rewrite() {
  MLIRContext *context = b.getContext();
  auto rank = static_cast<int64_t>(image->map.getNumResults());
  SmallVector<ReassociationIndices> groups;
  for (int64_t dim : llvm::seq(rank - 1))
    groups.push_back({dim});
  groups.back().push_back(rank - 1);
  SmallVector<AffineExpr> indices(image->map.getResults());
  AffineExpr column = indices.pop_back_val();
  indices.back() = indices.back() * width + column;

  // The loop of rows stays, with one iteration.
  SmallVector<OpFoldResult> extents;
  SmallVector<unsigned> order;
  for (unsigned loop : llvm::seq(nest.numParallel)) {
    if (loop == down || loop == along)
      continue;
    order.push_back(loop);
    extents.push_back(getAsOpFoldResult(createExtent(b, nest, loop)));
  }
  extents.append(
      {b.getIndexAttr(1), b.getIndexAttr((nest.staticExtent(down) - 1) * width +
                                         nest.staticExtent(along))});
  Value wide = b.make<memref::AllocOp>(extents, nest.accumulatorType());
  order.append({down, along});
  AffineMap all =
      AffineMap::getMultiDimMapWithTargets(nest.numParallel, order, context);
  StageBuilder keep(context, b.getLoc()), finish(context, b.getLoc());
  keep.write(wide, all, keep.accumulator(nest.accumulatorType()));
  Nest reduction = nest;
  Access &read = reduction.step.reads[image - nest.step.reads.begin()];
  read.array = b.make<memref::CollapseShapeOp>(image->array, groups);
  read.map = AffineMap::get(nest.numLoops(), 0, indices, context);
  reduction.finish = keep.stage();
  reduction.create(b, b.getLoc());

  indices.assign(all.getResults().begin(), all.getResults().end());
  indices.back() = indices.end()[-2] * width + indices.back();
  indices.end()[-2] = b.getAffineConstantExpr(0);
  Value sum =
      finish.read(wide, AffineMap::get(nest.numParallel, 0, indices, context));
  finish.append(nest.finish, sum);
  Nest{nest.numParallel, 0, /*laneOrder=*/false, {}, {}, finish.stage()}.create(
      b, b.getLoc());
}

void tile::widenWindows(Operation *op, const Nest &nest) {
  Widener widener(op, nest);
  if (!widener.read() || !canRunInSlices(op))
    return;
  widener.rewrite();
  op->erase();
}
