#include "Reshapes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Views.h"

using namespace tile;

static bool isReshape(Operation *op) {
  return isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op);
}

/// The map from the indices of `to` to those of `from`, if a reshape between
/// them can only split static dimensions, and add and drop unit ones.
static AffineMap mapOfReshape(RankedTensorType from, RankedTensorType to) {
  // Equal element counts settle one dynamic extent, but not two.
  if (from.getNumDynamicDims() > 1 || llvm::is_contained(from.getShape(), 0) ||
      llvm::is_contained(to.getShape(), 0))
    return {};
  MLIRContext *context = from.getContext();
  auto dims = llvm::filter_to_vector(llvm::seq(to.getRank()), [&](int64_t dim) {
    return to.getDimSize(dim) != 1;
  });
  ArrayRef<int64_t> unused = dims;
  SmallVector<AffineExpr> indices;
  for (int64_t left : from.getShape()) {
    AffineExpr &index = indices.emplace_back(getAffineConstantExpr(0, context));
    while (left != 1) {
      if (unused.empty())
        return {};
      int64_t dim = unused.consume_front(), extent = to.getDimSize(dim);
      if (extent != left && (ShapedType::isDynamic(left) ||
                             ShapedType::isDynamic(extent) || left % extent))
        return {};
      left /= extent;
      index = index + getAffineDimExpr(dim, context) * left;
    }
  }
  return unused.empty() ? AffineMap::get(to.getRank(), 0, indices, context)
                        : AffineMap();
}

/// A generic that only reads `source` at `map`.
static void replaceByView(RewriterBase &rewriter, Operation *reshape,
                          Value source, AffineMap map) {
  Location loc = reshape->getLoc();
  SmallVector<Value> extents = createDynamicExtents(rewriter, loc, source);
  // The extent that was declared must still be checked.
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(reshape);
      expand && expand.getOutputShape().size() == extents.size())
    extents = expand.getOutputShape();
  StageBuilder stage(reshape->getContext(), loc);
  Value element = stage.read(source, map);
  stage.write(tensor::EmptyOp::create(rewriter, loc,
                                      reshape->getResultTypes()[0], extents),
              rewriter.getMultiDimIdentityMap(map.getNumDims()), element);
  Nest nest;
  nest.numParallel = map.getNumDims();
  nest.finish = stage.stage();
  rewriter.replaceOp(reshape, nest.create(rewriter, loc));
}

/// Makes the reduction `nest` run over the reshaped result's dimensions.
static void splitLoops(RewriterBase &rewriter, Operation *reshape, Nest nest,
                       AffineMap map, Location loc) {
  Access &write = nest.finish.writes.front();
  AffineMap parallel = writerLoops(write.map, map);
  nest.numParallel = map.getNumDims();
  SmallVector<AffineExpr> loops(parallel.getResults());
  for (unsigned loop : llvm::seq(nest.numParallel, nest.numLoops()))
    loops.push_back(rewriter.getAffineDimExpr(loop));
  AffineMap all =
      AffineMap::get(nest.numLoops(), 0, loops, rewriter.getContext());
  for (Access &read : nest.start.reads)
    read.map = read.map.compose(parallel);
  for (Access &read : nest.step.reads)
    read.map = read.map.compose(all);
  write.map = rewriter.getMultiDimIdentityMap(nest.numParallel);
  write.array = tensor::EmptyOp::create(
      rewriter, loc, reshape->getResultTypes()[0], ValueRange());
  rewriter.replaceOp(reshape, nest.create(rewriter, loc));
}

bool tile::convertReshapeToMaps(RewriterBase &rewriter, Operation *op) {
  if (!isReshape(op) || (op->hasOneUse() && isReshape(*op->user_begin())))
    return false;
  Value source = op->getOperand(0);
  bool isOnlyUse = source.hasOneUse();
  while (isReshape(source.getDefiningOp())) {
    source = source.getDefiningOp()->getOperand(0);
    isOnlyUse &= source.hasOneUse();
  }
  Operation *producer = source.getDefiningOp();
  AffineMap map = mapOfReshape(cast<RankedTensorType>(source.getType()),
                               cast<RankedTensorType>(op->getResultTypes()[0]));
  if (!isa_and_present<linalg::LinalgOp, FusedOp>(producer) || !map)
    return false;
  if (llvm::none_of(map.getResults(), llvm::IsaPred<AffineBinaryOpExpr>)) {
    replaceByView(rewriter, op, source, map);
    return true;
  }

  // The reduction is built again here, so it must be free to move.
  std::optional<Nest> nest = Nest::read(producer);
  auto structured = dyn_cast<linalg::LinalgOp>(producer);
  if (!structured || !nest || !nest->hasOneAccumulator() || !isOnlyUse ||
      structured.hasDynamicShape() || producer->getBlock() != op->getBlock() ||
      !isMemoryEffectFree(producer))
    return false;
  splitLoops(rewriter, op, *nest, map, producer->getLoc());
  return true;
}

void tile::decomposeReshape(tensor::ReshapeOp op) {
  auto from = dyn_cast<RankedTensorType>(op.getSource().getType());
  auto to = dyn_cast<RankedTensorType>(op.getType());
  auto isOrdinary = [](RankedTensorType type) {
    return type && type.getRank() != 0 &&
           !llvm::is_contained(type.getShape(), 0);
  };
  if (!isOrdinary(from) || !isOrdinary(to))
    return;
  ScalarBuilder b(op);
  auto allOf = [](RankedTensorType type) {
    return SmallVector<ReassociationIndices>{
        llvm::to_vector<2>(llvm::seq(type.getRank()))};
  };
  Value line = op.getSource();
  if (from.getRank() > 1)
    line = b.make<tensor::CollapseShapeOp>(line, allOf(from));
  line = b.fold<tensor::CastOp>(to.clone(to.hasStaticShape()
                                             ? to.getNumElements()
                                             : ShapedType::kDynamic),
                                line);
  SmallVector<OpFoldResult> extents;
  for (auto [dim, declared] : llvm::enumerate(to.getShape())) {
    if (ShapedType::isStatic(declared)) {
      extents.push_back(b.getIndexAttr(declared));
      continue;
    }
    Value extent = b.fold<tensor::ExtractOp>(
        op.getShape(), ValueRange(b.index(static_cast<int64_t>(dim))));
    extents.push_back(
        extent.getType().isIndex()
            ? extent
            : b.fold<arith::IndexCastOp>(b.getIndexType(), extent));
  }
  if (to.getRank() > 1)
    line = b.make<tensor::ExpandShapeOp>(to, line, allOf(to), extents);
  op.replaceAllUsesWith(line);
  op.erase();
}
