#include "tile/Transforms/Extents.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Scalars.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tile;

/// The array with the same shape that `array` was made from, or null.
static Value shapeSource(Value array) {
  auto result = dyn_cast<OpResult>(array);
  if (!result)
    return nullptr;
  return TypeSwitch<Operation *, Value>(result.getOwner())
      .Case<tensor::CastOp, memref::CastOp, SharedOp, LoadOp>(
          [](Operation *op) { return op->getOperand(0); })
      .Case([&](DestinationStyleOpInterface op) {
        return op.getTiedOpOperand(result)->get();
      })
      .Default([](Operation *) { return nullptr; });
}

/// The operand that sets a dynamic extent of `array`, or null.
static OpFoldResult sizeOperand(Value array, int64_t dim) {
  Operation *producer = array.getDefiningOp();
  if (!producer)
    return {};
  auto type = cast<ShapedType>(array.getType());
  return TypeSwitch<Operation *, OpFoldResult>(producer)
      .Case<tensor::EmptyOp, tensor::SplatOp, memref::AllocOp>([&](auto op) {
        return op.getDynamicSizes()[type.getDynamicDimIndex(dim)];
      })
      .Case([&](ScratchOp op) {
        return op.getExtents()[type.getDynamicDimIndex(dim)];
      })
      .Case<tensor::ExtractSliceOp, memref::SubViewOp>([&](auto op) {
        return op.getSizes().size() == type.getNumDynamicDims()
                   ? op.getSizes()[type.getDynamicDimIndex(dim)]
                   : Value();
      })
      .Case(
          [&](memref::ReinterpretCastOp op) { return op.getMixedSizes()[dim]; })
      .Case<tensor::ExpandShapeOp, memref::ExpandShapeOp>(
          [&](auto op) { return op.getMixedOutputShape()[dim]; })
      .Default([](Operation *) { return OpFoldResult(); });
}

Extent tile::traceExtent(Value array, int64_t dim) {
  while (cast<ShapedType>(array.getType()).isDynamicDim(dim)) {
    if (OpFoldResult size = sizeOperand(array, dim))
      return traceExtent(size);
    if (auto transpose = array.getDefiningOp<memref::TransposeOp>())
      return traceExtent(transpose.getIn(),
                         transpose.getPermutation().getDimPosition(dim));
    Value source = shapeSource(array);
    if (!source)
      return {array, dim};
    array = source;
  }
  return {Value(), shapeOf(array.getType())[dim]};
}

Extent tile::traceExtent(OpFoldResult index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return {Value(), *constant};
  auto value = cast<Value>(index);
  if (auto op = value.getDefiningOp<ShapedDimOpInterface>()) {
    std::optional<int64_t> dim = getConstantIntValue(op.getDimension());
    auto type = cast<ShapedType>(op.getShapedValue().getType());
    if (dim && type.hasRank() && *dim >= 0 && *dim < type.getRank())
      return traceExtent(op.getShapedValue(), *dim);
  }
  return {value, 0};
}

Value tile::materialize(OpBuilder &builder, Location loc, Extent extent) {
  auto [value, number] = extent;
  if (!value)
    return arith::ConstantIndexOp::create(builder, loc, number);
  if (isa<TensorType>(value.getType()))
    return tensor::DimOp::create(builder, loc, value, number);
  if (isa<MemRefType>(value.getType()))
    return memref::DimOp::create(builder, loc, value, number);
  return value;
}

Value tile::createExtent(ImplicitLocOpBuilder &builder, const Nest &nest,
                         unsigned loop) {
  auto [array, dim] = nest.extentSource(loop);
  return createExtent(builder, builder.getLoc(), array, dim);
}

SmallVector<Value> tile::createExtents(ImplicitLocOpBuilder &builder,
                                       const Nest &nest) {
  return llvm::map_to_vector(llvm::seq(nest.numLoops()), [&](unsigned loop) {
    return createExtent(builder, nest, loop);
  });
}

SmallVector<Value> tile::createDynamicExtents(OpBuilder &builder, Location loc,
                                              Value array) {
  SmallVector<Value> extents;
  for (auto [dim, extent] : llvm::enumerate(shapeOf(array.getType())))
    if (ShapedType::isDynamic(extent))
      extents.push_back(
          createExtent(builder, loc, array, static_cast<int64_t>(dim)));
  return extents;
}

LogicalResult tile::requireEqual(OpBuilder &builder, Operation *op, Extent lhs,
                                 Extent rhs, const Twine &what) {
  if (lhs == rhs)
    return success();
  std::string message =
      ("'" + op->getName().getStringRef() + "' op " + what + " differ").str();
  if (!lhs.first && !rhs.first)
    return emitError(op->getLoc(), message)
           << ": " << lhs.second << " and " << rhs.second;
  Location loc = op->getLoc();
  Value a = materialize(builder, loc, lhs), b = materialize(builder, loc, rhs);
  RequireOp::create(
      builder, loc,
      arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq, a, b),
      message, ValueRange{a, b});
  return success();
}

static memref::CollapseShapeOp collapseBehind(Extent extent) {
  return extent.first ? extent.first.getDefiningOp<memref::CollapseShapeOp>()
                      : nullptr;
}

/// As `materialize`, but an extent that a collapse made is a product.
static Value multiplyOut(OpBuilder &builder, Location loc, Extent extent) {
  memref::CollapseShapeOp collapse = collapseBehind(extent);
  if (!collapse)
    return materialize(builder, loc, extent);
  Value product = arith::ConstantIndexOp::create(builder, loc, 1);
  ReassociationIndices parts =
      collapse.getReassociationIndices()[extent.second];
  for (int64_t part : parts)
    product = builder.createOrFold<arith::MulIOp>(
        loc, multiplyOut(builder, loc, traceExtent(collapse.getSrc(), part)),
        product);
  return product;
}

/// The same extent, nearer to where it comes from, or null.
static Value resolvedExtent(OpBuilder &builder, ShapedDimOpInterface dim) {
  Extent extent = traceExtent(dim->getResult(0));
  if (!collapseBehind(extent) && (extent.first == dim.getShapedValue() ||
                                  extent.first == dim->getResult(0)))
    return nullptr;
  return multiplyOut(builder, dim.getLoc(), extent);
}

void tile::resolveDim(ShapedDimOpInterface dim) {
  IRRewriter rewriter(dim);
  if (Value extent = resolvedExtent(rewriter, dim))
    rewriter.replaceOp(dim, extent);
}

template <typename Op>
static LogicalResult foldDim(Op op, PatternRewriter &rewriter) {
  Value extent = resolvedExtent(rewriter, op);
  if (extent)
    rewriter.replaceOp(op, extent);
  return success(extent != nullptr);
}

static LogicalResult dropPassedCheck(RequireOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

/// Upstream counts a loop's trips in its own signed type.
static bool wouldBeMiscounted(scf::ForOp loop) {
  APInt from, to, step;
  if (matchPattern(loop.getStep(), m_ConstantInt(&step)) && step.isNegative())
    return true;
  if (!matchPattern(loop.getLowerBound(), m_ConstantInt(&from)) ||
      !matchPattern(loop.getUpperBound(), m_ConstantInt(&to)))
    return false;
  bool overflows = false;
  std::ignore = to.ssub_ov(from, overflows);
  return overflows ||
         (loop.getUnsignedCmp() && (from.isNegative() || to.isNegative()));
}

namespace {

/// One of upstream's patterns for scf.for, on the loops that it gets right.
struct UnlessMiscounted : OpRewritePattern<scf::ForOp> {
  explicit UnlessMiscounted(std::unique_ptr<RewritePattern> pattern)
      : OpRewritePattern(pattern->getContext(), pattern->getBenefit()),
        pattern(std::move(pattern)) {}

  LogicalResult matchAndRewrite(scf::ForOp loop,
                                PatternRewriter &rewriter) const override {
    if (wouldBeMiscounted(loop))
      return rewriter.notifyMatchFailure(loop, "its bounds are too far apart");
    return pattern->matchAndRewrite(loop, rewriter);
  }

  std::unique_ptr<RewritePattern> pattern;
};

} // namespace

void tile::simplify(Operation *op) {
  MLIRContext *context = op->getContext();
  RewritePatternSet patterns(context);
  patterns.add(foldDim<tensor::DimOp>, /*benefit=*/10);
  patterns.add(foldDim<memref::DimOp>, /*benefit=*/10);
  patterns.add(dropPassedCheck);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  RewritePatternSet ofLoops(context);
  scf::ForOp::getCanonicalizationPatterns(ofLoops, context);
  for (std::unique_ptr<RewritePattern> &pattern : ofLoops.getNativePatterns())
    if (pattern->getRootKind() == OperationName("scf.for", context))
      patterns.add<UnlessMiscounted>(std::move(pattern));
    else
      patterns.add(std::move(pattern));
  scf::IfOp::getCanonicalizationPatterns(patterns, context);
  FrozenRewritePatternSet frozen(std::move(patterns));
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Disabled);

  // The second round folds what the first showed to be equal. Not converging
  // only leaves the IR less simple.
  IRRewriter rewriter(context);
  for (int round = 0; round < 2; ++round) {
    (void)applyPatternsGreedily(op, frozen, config);
    DominanceInfo dominance;
    bool changed = false;
    eliminateCommonSubExpressions(rewriter, dominance, op, &changed);
    if (!changed)
      break;
  }
}

static bool isDefinedBefore(Value value, Operation *point) {
  Operation *ancestor = value.getParentBlock()->findAncestorOpInBlock(*point);
  Operation *producer = value.getDefiningOp();
  return ancestor && (!producer || producer->isBeforeInBlock(ancestor));
}

/// The iterations of a grid run at once, so each needs a buffer of its own.
static bool mayAllocateAt(Operation *op, Operation *point) {
  return isa<memref::AllocOp>(op) &&
         op->getParentOfType<scf::ForallOp>() ==
             point->getParentOfType<scf::ForallOp>();
}

/// The `x` of `x == unwanted ? 1 : x`, or null.
static Value beforeReplacing(Value value, int64_t unwanted) {
  auto choice = value ? value.getDefiningOp<arith::SelectOp>() : nullptr;
  auto test =
      choice ? choice.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  return test && test.getPredicate() == arith::CmpIPredicate::eq &&
                 test.getLhs() == choice.getFalseValue() &&
                 isConstantIntValue(test.getRhs(), unwanted) &&
                 isOneInteger(choice.getTrueValue())
             ? test.getLhs()
             : nullptr;
}

/// Upstream takes a division for safe only if its divisor is a constant.
static bool isSafeDivision(Operation *op) {
  if (isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op))
    return beforeReplacing(op->getOperand(1), 0) != nullptr;
  return isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
             arith::FloorDivSIOp>(op) &&
         beforeReplacing(beforeReplacing(op->getOperand(1), 0), -1);
}

bool tile::hoistBefore(Value value, Operation *point) {
  // A depth-first walk that lists each op after those it uses.
  SetVector<Operation *> slice;
  SmallVector<std::pair<Value, bool>> pending{{value, false}};
  while (!pending.empty()) {
    auto [next, operandsListed] = pending.pop_back_val();
    Operation *op = next.getDefiningOp();
    if (operandsListed) {
      slice.insert(op);
      continue;
    }
    if (isDefinedBefore(next, point) || slice.contains(op))
      continue;
    if (!op || op == point || isa<linalg::IndexOp>(op) ||
        op->getNumRegions() != 0 || isa<TensorType>(next.getType()) ||
        !(isPure(op) || isSafeDivision(op) || mayAllocateAt(op, point)))
      return false;
    pending.emplace_back(next, true);
    for (Value operand : op->getOperands())
      pending.emplace_back(operand, false);
  }
  for (Operation *op : slice)
    op->moveBefore(point);
  return true;
}

Skipping tile::whenSkipped(Operation *op, Operation *point) {
  ScalarBuilder b(op->getLoc(), point);
  Skipping skipping{b.integer(b.getI1Type(), 0), /*isExact=*/true};
  auto isKnown = [&](Value value) { return hoistBefore(value, point); };
  auto skipIf = [&](Value condition) {
    skipping.condition = b.either(condition, skipping.condition);
  };
  for (Block *block = op->getBlock(); block != point->getBlock();
       block = block->getParentOp()->getBlock()) {
    Operation *parent = block->getParentOp();
    if (auto branch = dyn_cast<scf::IfOp>(parent);
        branch && isKnown(branch.getCondition())) {
      Value taken = branch.getCondition();
      skipIf(block == branch.thenBlock() ? b.negate(taken) : taken);
    } else if (auto loop = dyn_cast<scf::ForOp>(parent);
               loop && isKnown(loop.getLowerBound()) &&
               isKnown(loop.getUpperBound())) {
      skipIf(b.fold<arith::CmpIOp>(loop.getUnsignedCmp()
                                       ? arith::CmpIPredicate::ule
                                       : arith::CmpIPredicate::sle,
                                   loop.getUpperBound(), loop.getLowerBound()));
    } else if (auto grid = dyn_cast<scf::ForallOp>(parent);
               grid && llvm::all_of(grid->getOperands(), isKnown)) {
      for (auto [from, to] :
           llvm::zip(grid.getLowerBound(b), grid.getUpperBound(b)))
        skipIf(b.lessEqual(to, from));
    } else {
      skipping.isExact = false;
    }
  }
  return skipping;
}

SmallVector<OpFoldResult> tile::mixedExtentsOf(OpBuilder &builder, Location loc,
                                               Value array) {
  return getMixedValues(shapeOf(array.getType()),
                        createDynamicExtents(builder, loc, array), builder);
}
