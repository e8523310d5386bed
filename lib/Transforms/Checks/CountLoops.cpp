#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Limits.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_COUNTLOOPSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Whether the index is so far from the limits that adding two cannot wrap.
static bool isModest(OpFoldResult index) {
  auto [value, number] = traceExtent(index);
  return value ? isa<ShapedType>(value.getType())
               : llvm::AbsoluteValue(number) <= kMaxElements;
}

/// The counter's last value is the first at or past the end, and must fit. So
/// must the distance between the bounds.
static bool mayWrap(OpFoldResult start, OpFoldResult end, OpFoldResult step) {
  if (isZeroInteger(start) && isOneInteger(step))
    return false;
  return !isModest(start) || !isModest(end) || !isModest(step);
}

/// Gives the uses of `number`, which now counts from zero, its former values.
static void recomputeCounter(Value number, Value from, Value step, Type type) {
  ScalarBuilder b(&number.getParentBlock()->front());
  b.setLoc(number.getLoc());
  auto uses = llvm::to_vector(llvm::make_pointer_range(number.getUses()));
  number.setType(b.getIndexType());
  Value counter = b.add(b.mul(number, step), from);
  if (!type.isIndex())
    counter = b.make<arith::IndexCastOp>(type, counter);
  for (OpOperand *use : uses)
    use->set(counter);
}

static void countLoop(scf::ForOp loop) {
  Type type = loop.getStep().getType();
  bool isUnsigned = loop.getUnsignedCmp();
  if (type.isIndex() && !isUnsigned &&
      !mayWrap(loop.getLowerBound(), loop.getUpperBound(), loop.getStep()))
    return;
  ScalarBuilder b(loop);
  auto widen = [&](Value x) {
    return type.isIndex() ? x
           : isUnsigned   ? b.fold<arith::IndexCastUIOp>(b.getIndexType(), x)
                          : b.fold<arith::IndexCastOp>(b.getIndexType(), x);
  };
  Value from = widen(loop.getLowerBound()), step = widen(loop.getStep());
  loop.setUpperBound(
      countTrips(b, from, widen(loop.getUpperBound()), step, isUnsigned));
  loop.setLowerBound(b.index(0));
  loop.setStep(b.index(1));
  loop.setUnsignedCmp(false);
  recomputeCounter(loop.getInductionVar(), from, step, type);
}

static void countGrid(scf::ForallOp grid) {
  SmallVector<OpFoldResult> starts = grid.getMixedLowerBound(),
                            ends = grid.getMixedUpperBound(),
                            steps = grid.getMixedStep();
  ScalarBuilder b(grid);
  auto valueOf = [&](OpFoldResult index) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), index);
  };
  bool changed = false;
  for (auto [counter, start, end, stride] :
       llvm::zip(grid.getInductionVars(), starts, ends, steps)) {
    if (!mayWrap(start, end, stride))
      continue;
    Value from = valueOf(std::exchange(start, b.getIndexAttr(0))),
          step = valueOf(std::exchange(stride, b.getIndexAttr(1)));
    end = countTrips(b, from, valueOf(end), step);
    recomputeCounter(counter, from, step, b.getIndexType());
    changed = true;
  }
  if (!changed)
    return;
  auto counted = b.make<scf::ForallOp>(starts, ends, steps, grid.getOutputs(),
                                       grid.getMapping());
  counted.getRegion().takeBody(grid.getRegion());
  grid->replaceAllUsesWith(counted);
  grid.erase();
}

namespace {

struct CountLoops : tile::impl::CountLoopsPassBase<CountLoops> {
  void runOnOperation() override {
    getOperation().walk(countLoop);
    getOperation().walk(countGrid);
  }
};

} // namespace
