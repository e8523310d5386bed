// Tensor cores' arithmetic for targets that have none. Each factor is copied
// into a temporary whose steps are padded with zeros to whole groups, and then
// one step of the reduction takes a whole group. f64 holds every product and
// every aligned sum exactly, so scaling and truncating is all that rounds.

#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Dialect/Tile/TensorCores.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_EXPANDTENSORCORESPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

static constexpr int kLeastExponent = -126, kLeastF16Exponent = -14;
static constexpr int kFractionBits = 23;

static Value powerOfTwo(ScalarBuilder &b, int exponent) {
  return b.real(b.getF64Type(), std::ldexp(1.0, exponent));
}

static Value larger(ScalarBuilder &b, Value x, Value y) {
  return b.select(b.less(x, y), y, x);
}

/// Two to the exponent of `x`, or to `least` if that is more.
static Value scaleOf(ScalarBuilder &b, Value x, int least) {
  Type bits = b.getI64Type();
  Value exponent = b.both(b.make<arith::BitcastOp>(bits, x),
                          b.integer(bits, int64_t{0x7FF} << 52));
  return larger(b, b.make<arith::BitcastOp>(x.getType(), exponent),
                powerOfTwo(b, least));
}

/// For numbers below 2^31. What others give is never used.
static Value truncate(ScalarBuilder &b, Value x) {
  return b.make<arith::FPToSIOp>(b.getI32Type(), x);
}

static Value addGroup(ScalarBuilder &b, const TensorCoreFamily &family,
                      int least, ValueRange lhs, ValueRange rhs, Value sum) {
  Type wide = b.getF64Type();
  auto widen = [&](Value x) -> Value { return b.make<arith::ExtFOp>(wide, x); };
  Value zero = b.zero(wide), top = powerOfTwo(b, family.floor), plain = zero;
  Values terms;
  auto take = [&](Value term, Value scale) {
    terms.push_back(term);
    plain = b.add(plain, term);
    top = larger(b, top, b.select(b.equal(term, zero), zero, scale));
  };
  sum = widen(sum);
  take(sum, scaleOf(b, sum, kLeastExponent));
  for (auto [left, right] : llvm::zip(lhs, rhs)) {
    Value x = widen(left), y = widen(right);
    Value scale = scaleOf(b, x, least);
    scale = b.mul(scale, scaleOf(b, y, least));
    take(b.mul(x, y), scale);
  }

  Value unit = b.mul(top, powerOfTwo(b, -family.fractionBits));
  Value perUnit = b.make<arith::DivFOp>(powerOfTwo(b, 0), unit), total = zero;
  for (Value term : terms)
    total =
        b.add(total,
              b.make<arith::SIToFPOp>(wide, truncate(b, b.mul(term, perUnit))));
  total = b.mul(total, unit);
  unit =
      b.mul(scaleOf(b, total, kLeastExponent), powerOfTwo(b, -kFractionBits));
  Value kept = b.make<arith::SIToFPOp>(
      wide, truncate(b, b.make<arith::DivFOp>(total, unit)));
  total = b.make<math::CopySignOp>(b.mul(kept, unit), total);
  Value isFinite = b.less(b.make<math::AbsFOp>(plain), b.real(wide, INFINITY));
  return b.make<arith::TruncFOp>(b.getF32Type(),
                                 b.select(isFinite, total, plain));
}

namespace {

class Expander {
public:
  Expander(TensorCoreStepOp marked, FusedOp op)
      : marked(marked), op(op), nest(*Nest::read(op)), b(op),
        family(*findTensorCoreFamily(marked.getFamily())) {}

  void run();

private:
  Value extentOf(unsigned loop) { return createExtent(b, nest, loop); }
  void write(Value buffer,
             function_ref<Value(ScalarBuilder &, StageBuilder &)> element);
  Values readGroup(Value factor, StageBuilder &step);

  TensorCoreStepOp marked;
  FusedOp op;
  Nest nest;
  ScalarBuilder b;
  const TensorCoreFamily &family;
};

} // namespace

void Expander::write(
    Value buffer,
    function_ref<Value(ScalarBuilder &, StageBuilder &)> element) {
  StageBuilder stage(b.getContext(), b.getLoc());
  ScalarBuilder inside(b.getLoc(), stage.builder());
  Nest copy;
  copy.numParallel = shapeOf(buffer.getType()).size();
  stage.write(buffer, b.getMultiDimIdentityMap(copy.numParallel),
              element(inside, stage));
  copy.finish = stage.stage();
  copy.create(b, b.getLoc());
}

/// The temporary's dimensions are the steps, then the loops that move `factor`.
Values Expander::readGroup(Value factor, StageBuilder &step) {
  const Access *read = llvm::find_if(nest.step.reads, [&](const Access &each) {
    return each.element == factor;
  });
  bool isRead = read != nest.step.reads.end();
  SmallVector<unsigned> loops{nest.numParallel};
  for (unsigned loop : llvm::seq(nest.numParallel))
    if (isRead && read->map.isFunctionOfDim(loop))
      loops.push_back(loop);
  auto extents = llvm::map_to_vector(
      loops, [&](unsigned loop) { return getAsOpFoldResult(extentOf(loop)); });
  Value groups = divideUp(b, extentOf(nest.numParallel), family.group);
  SmallVector<OpFoldResult> padded = extents, cut = extents;
  padded[0] = getAsOpFoldResult(b.mul(groups, b.index(family.group)));
  cut[0] = b.getIndexAttr(family.group);
  cut.insert(cut.begin(), getAsOpFoldResult(groups));

  Type single = b.getF32Type();
  Value steps = b.make<memref::AllocOp>(padded, single);
  write(steps, [&](ScalarBuilder &inside, StageBuilder &) {
    return inside.zero(single);
  });
  AffineMap toOwn = AffineMap::getMultiDimMapWithTargets(nest.numLoops(), loops,
                                                         b.getContext());
  SmallVector<OpFoldResult> zeros(loops.size(), b.getIndexAttr(0)),
      ones(loops.size(), b.getIndexAttr(1));
  write(b.make<memref::SubViewOp>(steps, zeros, extents, ones),
        [&](ScalarBuilder &inside, StageBuilder &stage) {
          if (isRead)
            factor =
                stage.read(read->array,
                           read->map.compose(
                               inverseAndBroadcastProjectedPermutation(toOwn)));
          return inside.make<arith::ExtFOp>(single, factor);
        });

  SmallVector<ReassociationIndices> merged{{0, 1}};
  for (int64_t dim : llvm::seq<int64_t>(2, static_cast<int64_t>(cut.size())))
    merged.push_back({dim});
  Value grouped = b.make<memref::ExpandShapeOp>(
      MemRefType::get(decomposeMixedValues(cut).first, single), steps, merged,
      cut);
  return llvm::map_to_vector(llvm::seq(family.group), [&](int64_t i) {
    return step.read(grouped,
                     toOwn.insertResult(b.getAffineConstantExpr(i), 1));
  });
}

void Expander::run() {
  StageBuilder step(b.getContext(), b.getLoc());
  Values lhs = readGroup(marked.getLhs(), step),
         rhs = readGroup(marked.getRhs(), step);
  ScalarBuilder inside(b.getLoc(), step.builder());
  step.setAccumulator(addGroup(
      inside, family,
      marked.getLhs().getType().isF16() ? kLeastF16Exponent : kLeastExponent,
      lhs, rhs, step.accumulator(b.getF32Type())));
  nest.step = step.stage();
  nest.create(b, b.getLoc());
  op.erase();
}

namespace {

struct ExpandTensorCores
    : tile::impl::ExpandTensorCoresPassBase<ExpandTensorCores> {
  void runOnOperation() override {
    SmallVector<TensorCoreStepOp> steps;
    getOperation().walk([&](TensorCoreStepOp step) { steps.push_back(step); });
    for (TensorCoreStepOp step : steps) {
      auto op = step->getParentOfType<FusedOp>();
      if (!op.hasPureBufferSemantics()) {
        op.emitOpError("must be bufferized first; run --tile-to-buffers");
        return signalPassFailure();
      }
      Expander(step, op).run();
    }
  }
};

} // namespace
