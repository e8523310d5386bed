#include "tile/Transforms/Passes.h"

#include "Guards.h"
#include "Numerics/Math/MathFunctions.h"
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

static void pinRounding(Operation *op) {
  if (auto fast = dyn_cast<arith::ArithFastMathInterface>(op);
      fast && fast.getFastMathFlagsAttr())
    op->setAttr(fast.getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(op->getContext(),
                                              arith::FastMathFlags::none));
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    narrowing.setRoundingmode(arith::RoundingMode::to_nearest_even);
}

/// Makes one FMA of a sum or difference and a product that nothing else uses.
static void contract(Operation *op) {
  if (!isa<arith::AddFOp, arith::SubFOp>(op) || op->getParentOfType<FusedOp>())
    return;
  for (unsigned side : {0, 1}) {
    auto product = op->getOperand(side).getDefiningOp<arith::MulFOp>();
    if (!product || !product->hasOneUse() ||
        product->getBlock() != op->getBlock())
      continue;
    ScalarBuilder b(op);
    Value factor = product.getLhs(), addend = op->getOperand(1 - side);
    if (isa<arith::SubFOp>(op)) {
      Value &subtracted = side == 0 ? addend : factor;
      subtracted = b.make<arith::NegFOp>(subtracted);
    }
    op->replaceAllUsesWith(
        b.make<math::FmaOp>(factor, product.getRhs(), addend));
    op->erase();
    product.erase();
    return;
  }
}

/// Replaces an op with one tensor result by a generic with the given body.
static void
replaceByGeneric(RewriterBase &rewriter, Operation *op, ValueRange extents,
                 function_ref<Value(StageBuilder &, AffineMap)> body) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  AffineMap identity = rewriter.getMultiDimIdentityMap(type.getRank());
  StageBuilder stage(op->getContext(), op->getLoc());
  stage.write(tensor::EmptyOp::create(rewriter, op->getLoc(), type, extents),
              identity, body(stage, identity));
  Nest nest;
  nest.numParallel = type.getRank();
  nest.finish = stage.stage();
  rewriter.replaceOp(op, nest.create(rewriter, op->getLoc()));
}

static bool isTensorArithmetic(Operation *op) {
  return OpTrait::hasElementwiseMappableTraits(op) &&
         op->getNumResults() == 1 &&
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
                     scalar->getResult(0).setType(type.getElementType());
                     return scalar->getResult(0);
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
    replaceByGeneric(rewriter, op, extents,
                     [&](StageBuilder &, AffineMap) { return element; });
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

/// Rewrites pads, concatenations and generators into fills and slices,
/// which no longer show all that must hold of the extents.
static LogicalResult decompose(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<tensor::PadOp, tensor::ConcatOp, tensor::GenerateOp>(op))
      ops.push_back(op);
  });
  if (ops.empty())
    return success();
  for (Operation *op : ops)
    if (failed(guard(op)))
      return failure();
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
  if (convertReshapeToMaps(rewriter, op))
    return;
  auto named = dyn_cast<linalg::LinalgOp>(op);
  if (named && !isa<linalg::GenericOp>(op)) {
    // What stays named is lowered through the same interface.
    (void)linalg::generalizeNamedOp(rewriter, named);
  } else if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
    replaceIfEmpty(rewriter, collapse);
  } else if (isTensorArithmetic(op)) {
    convertArithmetic(rewriter, op);
  } else {
    convertSplat(rewriter, op);
  }
}

namespace {

struct NormalizeUpstream
    : tile::impl::NormalizeUpstreamPassBase<NormalizeUpstream> {
  using Base::Base;
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    function.walk(pinRounding);
    function.walk([](arith::ConstantOp op) { inlineResources(op); });
    if (fpContract)
      function.walk(contract);
    if (failed(decompose(function)))
      return signalPassFailure();
    function.walk(hideOffsetsAtEnd);
    IRRewriter rewriter(&getContext());
    function.walk([&](Operation *op) { normalize(rewriter, op); });
    function.walk(expandMathFunction);
    // The expansions narrow their results too.
    function.walk(pinRounding);
  }
};

} // namespace
