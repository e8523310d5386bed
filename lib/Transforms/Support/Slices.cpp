#include "Slices.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Dialect/Tile/TileOps.h"

using namespace tile;

/// How far `access` moves, in elements, in one iteration of `loop`. Past the
/// last loop, this gives the offset of the first iteration.
static Value strideOf(ScalarBuilder &b, const Access &access,
                      memref::ExtractStridedMetadataOp layout, unsigned loop) {
  Value sum = b.index(0);
  for (auto [expr, stride] :
       llvm::zip(access.map.getResults(), layout.getConstifiedMixedStrides())) {
    std::optional<int64_t> known = getConstantIntValue(stride);
    int64_t factor = (*linearCoefficients(expr, access.map.getNumDims()))[loop];
    sum = b.add(sum, b.mul(known ? b.index(*known) : cast<Value>(stride),
                           b.index(factor)));
  }
  return sum;
}

const LoopRange *tile::findRange(ArrayRef<LoopRange> ranges, unsigned loop) {
  const LoopRange *range = llvm::find_if(
      ranges, [&](const LoopRange &each) { return each.loop == loop; });
  return range == ranges.end() ? nullptr : range;
}

int64_t tile::lengthOf(const Nest &nest, unsigned loop,
                       ArrayRef<LoopRange> ranges) {
  const LoopRange *range = findRange(ranges, loop);
  return range
             ? getConstantIntValue(range->length).value_or(ShapedType::kDynamic)
             : nest.staticExtent(loop);
}

bool tile::canRunInSlices(Operation *op) {
  auto isPlain = [](Value operand) {
    auto buffer = dyn_cast<MemRefType>(operand.getType());
    return buffer ? buffer.isStrided() && !operand.getDefiningOp<WindowOp>()
                  : !isa<ShapedType>(operand.getType());
  };
  auto hasEffects = [](Operation *inner) {
    return inner->getNumRegions() != 0 || isMemoryEffectFree(inner)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return llvm::all_of(op->getOperands(), isPlain) &&
         !op->hasAttr(kAtomicAttr) && !op->walk(hasEffects).wasInterrupted();
}

Value tile::sliceOf(ScalarBuilder &b, const Access &access,
                    ArrayRef<LoopRange> ranges) {
  if (llvm::none_of(ranges, [&](const LoopRange &range) {
        return access.map.isFunctionOfDim(range.loop);
      }))
    return access.array;
  auto whole = cast<MemRefType>(access.array.getType());
  auto layout = b.make<memref::ExtractStridedMetadataOp>(access.array);
  SmallVector<OpFoldResult> sizes = layout.getConstifiedMixedSizes();
  bool isContiguous = whole.getLayout().isIdentity();
  Value offset = layout.getOffset();
  for (const LoopRange &range : ranges)
    offset = b.add(offset,
                   b.mul(range.begin, strideOf(b, access, layout, range.loop)));
  for (auto [dim, expr] : llvm::enumerate(access.map.getResults()))
    for (const LoopRange &range : ranges) {
      if (!expr.isFunctionOfDim(range.loop))
        continue;
      // A dimension that several loops move along gives none its extent.
      if (isa<AffineDimExpr>(expr))
        sizes[dim] = getAsOpFoldResult(range.length);
      isContiguous &=
          llvm::all_of(ArrayRef(sizes).take_front(dim), isOneInteger);
    }
  auto slice = b.make<memref::ReinterpretCastOp>(
      layout.getBaseBuffer(), OpFoldResult(offset), sizes,
      layout.getConstifiedMixedStrides());
  if (!isContiguous)
    return slice;
  // Back ends merge loops only where the types show that they can.
  auto rebased = b.make<UnrealizedConversionCastOp>(
      MemRefType::get(slice.getType().getShape(), whole.getElementType()),
      slice.getResult());
  rebased->setAttr(kRebaseAttr, b.getUnitAttr());
  return rebased.getResult(0);
}

void tile::shiftIndices(Operation *op, unsigned loop, Value begin) {
  op->walk([&](linalg::IndexOp index) {
    if (index.getDim() != loop)
      return;
    ScalarBuilder b(index->getNextNode());
    auto shifted = b.make<arith::AddIOp>(index, begin);
    index.getResult().replaceAllUsesExcept(shifted, shifted);
  });
}

Operation *tile::createSlice(ScalarBuilder &b, Nest nest,
                             ArrayRef<LoopRange> ranges,
                             const DenseMap<Value, Value> &own) {
  DenseMap<std::pair<Value, AffineMap>, Value> slices;
  for (Access &access :
       llvm::concat<Access>(nest.start.reads, nest.step.reads,
                            nest.finish.reads, nest.finish.writes)) {
    if (!access.isArray())
      continue;
    Value &slice = slices[{access.array, access.map}];
    if (!slice)
      slice = own.contains(access.array) ? own.at(access.array)
                                         : sliceOf(b, access, ranges);
    access.array = slice;
  }
  Operation *op = nest.create(b, b.getLoc());
  for (const LoopRange &range : ranges)
    shiftIndices(op, range.loop, range.begin);
  return op;
}

void tile::forEachBlock(ScalarBuilder &b, ValueRange extents, ValueRange sizes,
                        bool isGrid,
                        function_ref<void(ValueRange, ValueRange)> body) {
  // Only the last loop's blocks may be longer than one.
  Value extent = extents.back(), size = sizes.back(), zero = b.index(0);
  bool isStatic = getConstantIntValue(extent) && getConstantIntValue(size);
  auto run = [&](Value from, Value to, Value length) {
    Values firsts(extents.size(), zero), limits(extents);
    firsts.back() = from;
    limits.back() = to;
    auto block = [&](OpBuilder &, Location, ValueRange begins) {
      Values lengths(sizes);
      lengths.back() =
          isStatic ? length : b.min(size, b.sub(extent, begins.back()));
      body(begins, lengths);
    };
    if (!isGrid)
      return (void)scf::buildLoopNest(b, b.getLoc(), firsts, limits, sizes,
                                      block);
    b.make<scf::ForallOp>(
        getAsOpFoldResult(firsts), getAsOpFoldResult(limits),
        getAsOpFoldResult(sizes), ValueRange(), std::nullopt,
        [&](OpBuilder &inside, Location loc, ValueRange begins) {
          block(inside, loc, begins);
          b.make<scf::InParallelOp>();
        });
  };
  Value rest = isStatic ? b.rem(extent, size) : zero;
  run(zero, b.sub(extent, rest), size);
  if (!isConstantIntValue(rest, 0))
    run(b.sub(extent, rest), extent, rest);
}

int64_t tile::evenBlockSize(int64_t extent, int64_t wanted, int64_t slack) {
  for (int64_t distance : llvm::seq_inclusive<int64_t>(0, slack))
    for (int64_t size : {wanted + distance, wanted - distance})
      if (size > 0 && extent % size == 0)
        return size;
  return llvm::divideCeilSigned(extent, llvm::divideCeilSigned(extent, wanted));
}

int64_t tile::greatestDivisor(int64_t number, int64_t most) {
  int64_t divisor = std::clamp<int64_t>(most, 1, number);
  while (number % divisor != 0)
    --divisor;
  return divisor;
}

Value tile::createRun(ScalarBuilder &b, const Access &access,
                      ValueRange indices, Value length) {
  auto layout = b.make<memref::ExtractStridedMetadataOp>(access.array);
  Value offset =
      b.add(layout.getOffset(), strideOf(b, access, layout, indices.size()));
  Value stride;
  for (auto [loop, index] : llvm::enumerate(indices)) {
    stride = strideOf(b, access, layout, loop);
    offset = b.add(offset, b.mul(index, stride));
  }
  return b.make<memref::ReinterpretCastOp>(
      layout.getBaseBuffer(), OpFoldResult(offset),
      ArrayRef{OpFoldResult(length)}, ArrayRef{getAsOpFoldResult(stride)});
}
