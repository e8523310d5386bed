// The order of a maximum's terms does not show, so a window goes first down and
// then across. Only the last pass reads elements that lie apart:
//
//   rows[c, y, x] = max over kh of image[c, y * stride + kh, x]
//   wide[p]       = max over kw of rows[p + kw]        all rows as one
//   out[c, y, x]  = epilogue(max(start, wide[c, y, x * stride]))
//
// Rows whose windows reach over an edge leave those taps out, and take the
// border instead.

#include "Planes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/Shapes.h"

using namespace tile;

/// Up to this many taps across, the last pass reads each of them itself.
static constexpr int64_t kMostStridedTaps = 2;

bool tile::isExtreme(const Nest &nest, const Access &image) {
  SmallVector<Operation *> ops = nest.step.computation();
  return nest.hasOneAccumulator() && ops.size() == 1 &&
         isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
             arith::MinNumFOp, arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp,
             arith::MinUIOp>(ops.front()) &&
         ops.front()->getResult(0) == nest.step.accumulatorOut &&
         llvm::is_contained(ops.front()->getOperands(), image.element) &&
         llvm::is_contained(ops.front()->getOperands(),
                            nest.step.accumulatorIn);
}

namespace {

class Pooler {
public:
  Pooler(ScalarBuilder &b, const PlaneBlock &block, Value rows,
         bool ignoresNaNs)
      : b(b), block(block), rows(rows), ignoresNaNs(ignoresNaNs),
        update(block.nest.step.accumulatorOut.getDefiningOp()) {}

  void emit();

private:
  Value join(OpBuilder &inside, Values terms) const;
  void createJoin(ValueRange sources, Value target);
  Value view(Value buffer, int64_t offset, ArrayRef<int64_t> sizes,
             ArrayRef<int64_t> strides);
  void poolDown();
  Values poolAcross();

  ScalarBuilder &b;
  const PlaneBlock &block;
  Value rows;
  bool ignoresNaNs;
  Operation *update;
};

} // namespace

Value Pooler::join(OpBuilder &inside, Values terms) const {
  ScalarBuilder each(b.getLoc(), inside);
  // A pooling mostly starts from the infinity that never wins, and pads with
  // it.
  auto neverWins = [&](Value term) {
    return (isa<arith::MaximumFOp>(update) &&
            matchPattern(term, m_NegInfFloat())) ||
           (isa<arith::MinimumFOp>(update) &&
            matchPattern(term, m_PosInfFloat()));
  };
  if (!llvm::all_of(terms, neverWins))
    llvm::erase_if(terms, neverWins);
  Value result = terms.front();
  for (Value term : llvm::drop_begin(terms))
    if (!ignoresNaNs)
      result = mlir::clone(each, update, term.getType(), {result, term})
                   ->getResult(0);
    else if (isa<arith::MaximumFOp>(update))
      result = each.make<arith::MaxNumFOp>(result, term);
    else
      result = each.make<arith::MinNumFOp>(result, term);
  return result;
}

void Pooler::createJoin(ValueRange sources, Value target) {
  Nest nest;
  nest.numParallel = shapeOf(target.getType()).size();
  AffineMap all = b.getMultiDimIdentityMap(nest.numParallel);
  StageBuilder stage(b.getContext(), b.getLoc());
  Values terms = llvm::map_to_vector(
      sources, [&](Value source) { return stage.read(source, all); });
  stage.write(target, all, join(stage.builder(), terms));
  nest.finish = stage.stage();
  nest.create(b, b.getLoc());
}

Value Pooler::view(Value buffer, int64_t offset, ArrayRef<int64_t> sizes,
                   ArrayRef<int64_t> strides) {
  return b.make<memref::ReinterpretCastOp>(
      buffer, OpFoldResult(b.getIndexAttr(offset)),
      getAsIndexOpFoldResult(b.getContext(), sizes),
      getAsIndexOpFoldResult(b.getContext(), strides));
}

void Pooler::poolDown() {
  const Sliding &down = block.down, &across = block.across;
  auto rowOf = [&](int64_t y, int64_t tap) {
    return y * down.stride + tap * down.dilation - down.low;
  };
  auto tapsInside = [&](int64_t y) {
    return llvm::filter_to_vector(llvm::seq(down.taps), [&](int64_t tap) {
      return rowOf(y, tap) >= 0 && rowOf(y, tap) < down.size;
    });
  };
  for (int64_t first = 0, end = 0; first < down.outputs; first = end) {
    auto taps = tapsInside(first);
    while (end < down.outputs && tapsInside(end) == taps)
      ++end;
    Values sources;
    for (int64_t tap : taps)
      sources.push_back(viewOfPlanes(b, block.image, rowOf(first, tap),
                                     end - first, down.stride, 0, across.size));
    if (static_cast<int64_t>(taps.size()) != down.taps)
      sources.push_back(block.border);
    createJoin(sources, viewOfPlanes(b, rows, first, end - first, 1, across.low,
                                     across.size));
  }
}

/// Returns views of the output's shape, which remain to be joined.
Values Pooler::poolAcross() {
  const Sliding &across = block.across;
  auto type = cast<MemRefType>(rows.getType());
  SmallVector<int64_t> shape(type.getShape()),
      strides = type.getStridesAndOffset().first;
  shape.back() = across.outputs;
  strides.back() = across.stride;
  auto viewsOfTaps = [&](ArrayRef<int64_t> sizes, ArrayRef<int64_t> steps) {
    return llvm::map_to_vector(llvm::seq(across.taps), [&](int64_t tap) {
      return view(rows, tap * across.dilation, sizes, steps);
    });
  };
  if (across.taps <= kMostStridedTaps || across.stride == 1)
    return viewsOfTaps(shape, strides);
  int64_t length = type.getNumElements() - (across.taps - 1) * across.dilation;
  Value wide =
      b.make<memref::AllocOp>(MemRefType::get(length, type.getElementType()));
  createJoin(viewsOfTaps(length, 1), wide);
  return {view(wide, 0, shape, strides)};
}

void Pooler::emit() {
  const Nest &nest = block.nest;
  poolDown();
  StageBuilder finish(b.getContext(), b.getLoc());
  Values terms = finish.instantiate(nest.start, {});
  DenseMap<Value, Value> own;
  for (Value part : poolAcross()) {
    own[part] = part;
    terms.push_back(finish.read(part, nest.finish.writes.front().map));
  }
  finish.append(nest.finish, join(finish.builder(), terms));
  createSlice(
      b, {nest.numParallel, 0, /*laneOrder=*/false, {}, {}, finish.stage()},
      block.ranges, own);
}

/// A sum of squares is a NaN only if one of its terms is.
static Value hasNaN(ScalarBuilder &b, Value image) {
  MLIRContext *context = b.getContext();
  Type element = getElementTypeOrSelf(image);
  auto rank = static_cast<unsigned>(shapeOf(image.getType()).size());
  Value sum = b.make<memref::AllocOp>(MemRefType::get({}, element));
  StageBuilder start(context, b.getLoc()), step(context, b.getLoc()),
      finish(context, b.getLoc());
  start.setAccumulator(b.zero(element));
  Value x = step.read(image, b.getMultiDimIdentityMap(rank));
  step.setAccumulator(math::FmaOp::create(step.builder(), b.getLoc(), x, x,
                                          step.accumulator(element)));
  finish.write(sum, AffineMap::get(context), finish.accumulator(element));
  Nest{0, rank, /*laneOrder=*/true, start.stage(), step.stage(), finish.stage()}
      .create(b, b.getLoc());
  return b.isNaN(b.make<memref::LoadOp>(sum));
}

static bool isNumber(Value value) {
  APFloat constant(0.0);
  return matchPattern(value, m_ConstantFloat(&constant)) && !constant.isNaN();
}

void tile::poolSeparately(ScalarBuilder &b, const PlaneBlock &block, Value rows,
                          bool scansForNaNs) {
  Value extreme = block.nest.step.accumulatorOut;
  bool scans =
      scansForNaNs &&
      isa<arith::MaximumFOp, arith::MinimumFOp>(extreme.getDefiningOp()) &&
      !isNarrowFloat(extreme.getType()) &&
      isNumber(block.nest.start.accumulatorOut) &&
      (!block.border || isNumber(block.border));
  auto emit = [&](bool ignoresNaNs) {
    Pooler(b, block, rows, ignoresNaNs).emit();
    return Values();
  };
  b.ifElse(
      scans ? hasNaN(b, block.image) : b.integer(b.getI1Type(), 1),
      [&] { return emit(false); }, [&] { return emit(true); });
}
