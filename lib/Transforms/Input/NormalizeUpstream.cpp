#include "tile/Transforms/Passes.h"

#include "../Checks/Guards.h"
#include "../Numerics/Math/MathFunctions.h"
#include "../Numerics/Rules.h"
#include "Outputs.h"
#include "Reshapes.h"
#include "Weights.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_NORMALIZEUPSTREAMPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Replaces an op that gives tensors of one shape by a generic with this body.
static void
replaceByGeneric(RewriterBase &rewriter, Operation *op, ValueRange extents,
                 function_ref<Values(StageBuilder &, AffineMap)> body) {
  Nest nest;
  nest.numParallel = shapeOf(op->getResultTypes()[0]).size();
  AffineMap identity = rewriter.getMultiDimIdentityMap(nest.numParallel);
  StageBuilder stage(op->getContext(), op->getLoc());
  for (auto [type, element] :
       llvm::zip(op->getResultTypes(), body(stage, identity)))
    stage.write(tensor::EmptyOp::create(rewriter, op->getLoc(), type, extents),
                identity, element);
  nest.finish = stage.stage();
  rewriter.replaceOp(op, nest.create(rewriter, op->getLoc()));
}

static bool isTensorArithmetic(Operation *op) {
  return OpTrait::hasElementwiseMappableTraits(op) &&
         op->getNumResults() != 0 &&
         isa<RankedTensorType>(op->getResult(0).getType());
}

static void convertArithmetic(RewriterBase &rewriter, Operation *op) {
  Value shaped = *llvm::find_if(op->getOperands(), [](Value operand) {
    return isa<TensorType>(operand.getType());
  });
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  SmallVector<Value> extents;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      extents.push_back(createExtent(rewriter, op->getLoc(), shaped, dim));
  replaceByGeneric(rewriter, op, extents,
                   [&](StageBuilder &stage, AffineMap identity) {
                     Operation *scalar = stage.builder().clone(*op);
                     for (OpOperand &operand : scalar->getOpOperands())
                       operand.set(stage.read(operand.get(), identity));
                     for (Value result : scalar->getResults())
                       result.setType(getElementTypeOrSelf(result));
                     return Values(scalar->getResults());
                   });
}

/// A splat becomes a loop, so that its size never shows in the object.
static void convertSplat(RewriterBase &rewriter, Operation *op) {
  Value element;
  SmallVector<Value> extents;
  if (auto splat = dyn_cast<tensor::SplatOp>(op)) {
    element = splat.getInput();
    extents = splat.getDynamicSizes();
  } else if (SplatElementsAttr value; matchPattern(op, m_Constant(&value)) &&
                                      isa<TensorType>(value.getType())) {
    element = arith::ConstantOp::create(rewriter, op->getLoc(),
                                        value.getSplatValue<TypedAttr>());
  }
  if (element)
    replaceByGeneric(rewriter, op, extents, [&](StageBuilder &, AffineMap) {
      return Values{element};
    });
}

/// The constant that every element of `value` is, or null.
static TypedAttr repeatedConstant(Value value) {
  TypedAttr constant;
  while (!matchPattern(value, m_Constant(&constant))) {
    Operation *op = value.getDefiningOp();
    if (auto generic = dyn_cast_if_present<linalg::GenericOp>(op)) {
      OpOperand *output = generic.getTiedOpOperand(cast<OpResult>(value));
      if (!generic.getMatchingIndexingMap(output).isPermutation())
        return nullptr;
      value = generic.getMatchingYieldValue(output)->get();
      if (auto element = dyn_cast<BlockArgument>(value);
          element && element.getOwner() == generic.getBlock())
        value = generic.getMatchingOpOperand(element)->get();
    } else if (isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                               tensor::ExpandShapeOp, BroadcastOp>(op)) {
      value = op->getOperand(0);
    } else {
      return nullptr;
    }
  }
  return isa<ShapedType>(constant.getType()) ? nullptr : constant;
}

/// Shows a power its exponent, and a shift or a division its count, if that is
/// one constant that comes as a tensor.
static void exposeConstantOperands(linalg::GenericOp op) {
  for (OpOperand *input : op.getDpsInputOperands()) {
    BlockArgument element = op.getMatchingBlockArgument(input);
    TypedAttr constant =
        element.use_empty() ? nullptr : repeatedConstant(input->get());
    if (!constant)
      continue;
    OpBuilder builder(op);
    element.replaceAllUsesWith(
        arith::ConstantOp::create(builder, op.getLoc(), constant));
  }
}

/// Upstream's bufferization mistypes the collapse of a tile that is statically
/// empty.
static void replaceIfEmpty(RewriterBase &rewriter,
                           tensor::CollapseShapeOp collapse) {
  if (!llvm::is_contained(collapse.getSrcType().getShape(), 0))
    return;
  ScalarBuilder b(collapse);
  Values extents;
  for (auto [size, group] : llvm::zip(collapse.getType().getShape(),
                                      collapse.getReassociationIndices())) {
    if (ShapedType::isStatic(size))
      continue;
    Value &product = extents.emplace_back(b.index(1));
    for (int64_t dim : group)
      product =
          b.mul(product, createExtent(b, b.getLoc(), collapse.getSrc(), dim));
  }
  rewriter.replaceOpWithNewOp<tensor::EmptyOp>(collapse, collapse.getType(),
                                               extents);
}

/// Upstream's rewrite of a pad crashes on a dynamic extent that folds to a
/// constant, so those become static.
static void refineType(tensor::PadOp pad) {
  OpBuilder builder(pad);
  ReifiedRankedShapedTypeDims extents;
  if (failed(reifyResultShapes(builder, pad, extents)))
    return;
  RankedTensorType type = pad.getType();
  Shape shape(type.getShape());
  for (auto [size, extent] : llvm::zip(shape, extents.front()))
    if (ShapedType::isDynamic(size) && isa<Attribute>(extent))
      size = std::max<int64_t>(getConstantIntValue(extent).value_or(0), 0);
  if (type.clone(shape) == type)
    return;
  pad.getResult().setType(type.clone(shape));
  builder.setInsertionPointAfter(pad);
  auto restored = tensor::CastOp::create(builder, pad.getLoc(), type, pad);
  pad.getResult().replaceAllUsesExcept(restored, restored);
}

/// Rewrites pads, concatenations, generators and reshapes into simpler ops,
/// which no longer show all that must hold of the extents.
static LogicalResult decompose(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<tensor::PadOp, tensor::ConcatOp, tensor::GenerateOp,
            tensor::ReshapeOp>(op))
      ops.push_back(op);
  });
  if (ops.empty())
    return success();
  for (Operation *op : ops)
    if (failed(guard(op)))
      return failure();
  llvm::erase_if(ops, llvm::IsaPred<tensor::ReshapeOp>);
  function.walk(decomposeReshape);
  function.walk(refineType);
  RewritePatternSet patterns(function.getContext());
  linalg::populateConvertToDestinationStylePatterns(patterns);
  tensor::populateDecomposeTensorConcatPatterns(patterns);
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingOps);
  (void)applyOpPatternsGreedily(ops, std::move(patterns), config);
  return success();
}

/// Upstream's verifier refuses a static offset at the end of a static extent,
/// even in an empty slice, such as an empty part of a concatenation gives.
static void hideOffsetsAtEnd(tensor::InsertSliceOp insert) {
  SmallVector<OpFoldResult> offsets = insert.getMixedOffsets();
  ScalarBuilder b(insert);
  for (auto [offset, extent] : llvm::zip(offsets, insert.getType().getShape()))
    if (isa<Attribute>(offset) && isConstantIntValue(offset, extent))
      offset = b.index(extent);
  Values dynamic;
  SmallVector<int64_t> numbers;
  dispatchIndexOpFoldResults(offsets, dynamic, numbers);
  insert.getOffsetsMutable().assign(dynamic);
  insert.setStaticOffsets(numbers);
}

static void normalize(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  if (auto transpose = dyn_cast<linalg::TransposeOp>(op);
      transpose && foldIntoWeights(rewriter, transpose))
    return;
  auto named = dyn_cast<linalg::LinalgOp>(op);
  if (named && !isa<linalg::GenericOp>(op)) {
    // What stays named is lowered through the same interface.
    (void)linalg::generalizeNamedOp(rewriter, named);
  } else if (isTensorArithmetic(op)) {
    convertArithmetic(rewriter, op);
  } else {
    convertSplat(rewriter, op);
  }
}

static void normalizeReshape(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  if (convertReshapeToMaps(rewriter, op))
    return;
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op))
    replaceIfEmpty(rewriter, collapse);
}

namespace {

struct NormalizeUpstream
    : tile::impl::NormalizeUpstreamPassBase<NormalizeUpstream> {
  using Base::Base;
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    function.walk(dropLicences);
    if (fpContract)
      function.walk(contract);
    if (failed(decompose(function)))
      return signalPassFailure();
    function.walk(hideOffsetsAtEnd);
    IRRewriter rewriter(&getContext());
    function.walk([&](Operation *op) { normalize(rewriter, op); });
    function.walk(dropUnusedResults);
    function.walk(exposeConstantOperands);
    function.walk(hideNaNBits);
    function.walk(definePoison);
    if (tileSums)
      function.walk(applyTileSums);
    // A sum is known by its maps, which a reshape may go on to change.
    function.walk([&](Operation *op) { normalizeReshape(rewriter, op); });
    function.walk([&](Operation *op) { expandMathFunction(op, quickMath); });
    // The expansions narrow their results too.
    function.walk(dropLicences);
  }
};

} // namespace
