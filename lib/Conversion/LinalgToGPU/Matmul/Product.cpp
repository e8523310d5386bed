#include "Product.h"

#include "tile/Dialect/Tile/TileOps.h"

using namespace tile;
using namespace tile::nvvm;

/// An axis this long wastes little in its last block.
static constexpr int64_t kLongAxis = 256;

static Factor factorOf(const Layout &layout, Value element) {
  Factor factor{element};
  for (const Stream &read : layout.step)
    if (read.access->element == element)
      factor.stream = &read;
  if (element.hasOneUse() &&
      isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(
          *element.user_begin()) &&
      element.user_begin()->getBlock() == layout.nest.step.body)
    factor.widening = *element.user_begin();
  return factor;
}

static bool changes(const Factor &factor, unsigned loop) {
  return factor.stream && factor.stream->spacing(loop) != Spacing::Invariant;
}

static bool isUnit(const Factor &factor, ArrayRef<unsigned> axis) {
  return factor.stream && !axis.empty() &&
         factor.stream->spacing(axis.back()) == Spacing::Unit;
}

/// An axis takes further loops only while it is short, since each costs a
/// division in every address.
static void assignLoops(Product &product) {
  const Layout &layout = product.layout;
  llvm::append_range(product.depth,
                     llvm::seq(layout.numParallel, layout.numLoops()));
  Both<int64_t> length{1, 1};
  for (unsigned loop : llvm::reverse(llvm::seq(layout.numParallel))) {
    unsigned side = changes(product.factors[1], loop);
    Axis *axis = &product.batch;
    if (changes(product.factors[0], loop) != (side == 1) &&
        length[side] < kLongAxis) {
      axis = &product.factors[side].axis;
      length[side] *= layout.staticExtent(loop).value_or(
          product.depth.size() == 1 ? kLongAxis : 1);
    }
    axis->insert(axis->begin(), loop);
  }
  // A thread's neighbouring columns should be neighbours in the result.
  ArrayRef<unsigned> rows = product.factors[0].axis;
  if (!rows.empty() &&
      layout.writes.front().spacing(rows.back()) == Spacing::Unit)
    std::swap(product.factors[0], product.factors[1]);
}

/// Whether the step adds the product of two widened bytes to an i32.
static bool multipliesBytes(const Product &product) {
  const Stage &step = product.layout.nest.step;
  auto sum = step.accumulatorOut.getDefiningOp<arith::AddIOp>();
  if (!sum || !sum.getType().isInteger(32) ||
      !llvm::is_contained(sum->getOperands(), step.accumulatorIn))
    return false;
  auto term = (sum.getLhs() == step.accumulatorIn ? sum.getRhs() : sum.getLhs())
                  .getDefiningOp<arith::MulIOp>();
  return term && llvm::all_of(product.factors, [&](const Factor &factor) {
           return factor.element.getType().isInteger(8) && factor.widening &&
                  llvm::is_contained(term->getOperands(),
                                     factor.widening->getResult(0));
         });
}

std::optional<Product> Product::read(const Layout &layout, StringRef &whyNot) {
  const Stage &step = layout.nest.step;
  if (auto marked = step.accumulatorOut.getDefiningOp<TensorCoreStepOp>()) {
    Product product{
        layout,
        {factorOf(layout, marked.getLhs()), factorOf(layout, marked.getRhs())}};
    assignLoops(product);
    product.family = findTensorCoreFamily(marked.getFamily());
    product.usesTensorCores = true;
    return product;
  }
  auto refuse = [&](StringRef why) {
    whyNot = why;
    return std::nullopt;
  };
  if (layout.step.size() != 2 || !layout.nest.hasOneAccumulator() ||
      !step.reads[0].isArray() || !step.reads[1].isArray())
    return refuse("it needs two reads of arrays and one accumulator");
  if (!llvm::all_of(step.computation(),
                    [](Operation *op) { return isPure(op); }))
    return refuse("its step has effects, or may fail");
  Product product{layout,
                  {factorOf(layout, step.reads[0].element),
                   factorOf(layout, step.reads[1].element)}};
  assignLoops(product);
  // One row still gains from fetching ahead, but a depthwise filter does not.
  size_t numAxes = llvm::count_if(
      product.factors, [](const Factor &each) { return !each.axis.empty(); });
  if (numAxes < (product.depth.size() == 1 ? 1 : 2))
    return refuse("its reads are not rows and columns");
  product.usesTensorCores = multipliesBytes(product);
  return product;
}

Value Product::extentOf(ScalarBuilder &b, ArrayRef<unsigned> axis) const {
  return productOf(b, llvm::map_to_vector(axis, [&](unsigned loop) {
                     return layout.extents[loop];
                   }));
}

bool Product::liesAlongDepth(unsigned side) const {
  const Factor &factor = factors[side];
  return isUnit(factor, depth) &&
         (isFlat(*factor.stream, depth) || !isUnit(factor, factor.axis));
}

bool Product::isFlat(const Stream &stream, ArrayRef<unsigned> axis) const {
  for (size_t i = 1; i < axis.size(); ++i) {
    std::optional<int64_t> outer =
                               getConstantIntValue(stream.strides[axis[i - 1]]),
                           inner = getConstantIntValue(stream.strides[axis[i]]),
                           extent = layout.staticExtent(axis[i]);
    if (!inner || (*inner != 0 && !extent) ||
        outer != *inner * extent.value_or(0))
      return false;
  }
  return true;
}
