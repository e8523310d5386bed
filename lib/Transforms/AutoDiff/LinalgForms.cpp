#include "LinalgForms.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/AutoDiff/TileBuilder.h"
#include "tile/Transforms/Composites.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

/// The loops along which one element of `output` is visited again.
static SmallVector<unsigned> repeatingLoops(linalg::GenericOp op,
                                            OpOperand &output) {
  AffineMap map = op.getMatchingIndexingMap(&output);
  SmallVector<unsigned> loops;
  for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges()))
    if (extent != 1 &&
        !map.getResultPosition(getAffineDimExpr(loop, op.getContext())))
      loops.push_back(loop);
  return loops;
}

Fold tile::foldOf(linalg::GenericOp op, OpOperand &output) {
  if (repeatingLoops(op, output).empty())
    return Fold::Once;
  Value old = op.getMatchingBlockArgument(&output);
  Operation *last = op.getMatchingYieldValue(&output)->get().getDefiningOp();
  // A comparison may look at it too, for the place of an extreme.
  auto uses = llvm::filter_to_vector(
      llvm::make_pointer_range(old.getUses()),
      [](OpOperand *use) { return !isa<arith::CmpFOp>(use->getOwner()); });
  if (uses.size() != 1 || uses[0]->getOwner() != last || !last->hasOneUse())
    return Fold::Other;
  if (isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
          arith::MinNumFOp>(last))
    return op.getMatchingIndexingMap(&output).isProjectedPermutation(
               /*allowZeroInResults=*/true)
               ? Fold::Extreme
               : Fold::Other;
  unsigned position = uses[0]->getOperandNumber();
  bool adds = isa<arith::AddFOp>(last) ||
              (isa<arith::SubFOp>(last) && position == 0) ||
              (isa<math::FmaOp>(last) && position == 2);
  return adds && old.hasOneUse() ? Fold::Sum : Fold::Other;
}

/// Only where no output overlaps another operand does a load mean the same.
static void moveToTensors(linalg::GenericOp op) {
  for (OpOperand &output : op.getDpsInitsMutable())
    for (OpOperand &other : op->getOpOperands())
      if (mayRepeatElements(output.get()) ||
          (&other != &output && isa<MemRefType>(other.get().getType()) &&
           mayShareRoot(output.get(), other.get())))
        return;
  TileBuilder b(op);
  Values operands;
  for (OpOperand &operand : op->getOpOperands()) {
    Value array = operand.get();
    if (!isa<MemRefType>(array.getType()))
      operands.push_back(array);
    else if (op.isDpsInit(&operand) &&
             !op.payloadUsesValueFromOperand(&operand) &&
             coversOnce(op.getMatchingIndexingMap(&operand),
                        shapeOf(array.getType())))
      operands.push_back(b.make<tensor::EmptyOp>(b.extentsOf(array),
                                                 getElementTypeOrSelf(array)));
    else
      operands.push_back(b.make<LoadOp>(array));
  }
  ValueRange outputs = ValueRange(operands).take_back(op.getNumDpsInits());
  auto pure = b.make<linalg::GenericOp>(
      outputs.getTypes(), ValueRange(operands).drop_back(outputs.size()),
      outputs, op.getIndexingMapsArray(), op.getIteratorTypesArray());
  pure.getRegion().takeBody(op.getRegion());
  for (auto [result, buffer] : llvm::zip(pure.getResults(), op.getOutputs()))
    b.make<StoreOp>(result, buffer, ValueRange());
  op.erase();
}

static void generalize(Operation *op) {
  IRRewriter rewriter(op);
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) {
    if (softmax->getNumResults() == 0 ||
        softmax.getInput().getType() != softmax.getOutput().getType())
      return;
    if (FailureOr<Values> results = softmax.decomposeOperation(rewriter);
        succeeded(results))
      rewriter.replaceOp(op, *results);
  } else if (auto named = dyn_cast<linalg::LinalgOp>(op);
             named && !isa<linalg::GenericOp>(op)) {
    std::ignore = linalg::generalizeNamedOp(rewriter, named);
  }
}

static Value addInput(linalg::GenericOp op, Value input, AffineMap map) {
  unsigned position = op.getNumDpsInputs();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.insert(maps.begin() + position, map);
  op.getInputsMutable().append(input);
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  return op.getBlock()->insertArgument(position, getElementTypeOrSelf(input),
                                       input.getLoc());
}

/// Where each iteration's `read` lies in its table, counted in row-major order.
/// Null if that depends on an output.
static Value createPlaces(TileBuilder &b, linalg::GenericOp op,
                          tensor::ExtractOp read) {
  SetVector<Value> needed(read.getIndices().begin(), read.getIndices().end());
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *producer = needed[i].getDefiningOp();
    if (llvm::is_contained(op.getRegionOutputArgs(), needed[i]) ||
        (producer && op->isProperAncestor(producer) &&
         producer->getNumRegions() != 0))
      return nullptr;
    if (producer && op->isProperAncestor(producer))
      needed.insert_range(producer->getOperands());
  }
  Values limits;
  for (int64_t dim : llvm::seq<int64_t>(read.getIndices().size()))
    limits.push_back(createExtent(b, b.getLoc(), read.getTensor(), dim));
  SmallVector<OpFoldResult> extents;
  for (Range loop : cast<linalg::LinalgOp>(*op).createLoopRanges(b, b.getLoc()))
    extents.push_back(loop.size);
  return createTile(
      b, extents,
      [&](ScalarBuilder &inside, StageBuilder &stage, AffineMap all) -> Value {
        IRMapping mapping;
        for (OpOperand *input : op.getDpsInputOperands())
          if (Value element = op.getMatchingBlockArgument(input);
              needed.contains(element))
            mapping.map(element, stage.read(input->get(),
                                            op.getMatchingIndexingMap(input)));
        for (Operation &each : op.getBlock()->without_terminator())
          if (auto index = dyn_cast<linalg::IndexOp>(each))
            mapping.map(
                index.getResult(),
                stage.read(nullptr, all.getSliceMap(index.getDim(), 1)));
          else if (llvm::any_of(each.getResults(), [&](Value result) {
                     return needed.contains(result);
                   }))
            inside.clone(each, mapping);
        Value place = inside.index(0);
        for (auto [own, limit] : llvm::zip(read.getIndices(), limits)) {
          Value index = mapping.lookupOrDefault(own);
          inside.make<cf::AssertOp>(
              inside.make<arith::CmpIOp>(arith::CmpIPredicate::ult, index,
                                         limit),
              "'tensor.extract' op index is out of range");
          place = inside.add(inside.mul(place, limit), index);
        }
        return inside.make<arith::IndexCastOp>(b.getI64Type(), place);
      });
}

/// A tile.gather, whose gradient adds in a fixed order, takes the place of a
/// read from a table.
static void gatherFirst(linalg::GenericOp op, tensor::ExtractOp read) {
  TileBuilder b(op);
  Value table = read.getTensor();
  auto rank = static_cast<int64_t>(read.getIndices().size());
  if (op->isAncestor(table.getParentBlock()->getParentOp()))
    return;
  Value places = rank == 0 ? Value() : createPlaces(b, op, read);
  if (rank != 0 && !places)
    return;
  AffineMap map = b.getMultiDimIdentityMap(op.getNumLoops());
  if (rank > 1)
    table = b.make<tensor::CollapseShapeOp>(
        table,
        ArrayRef<ReassociationIndices>(llvm::to_vector<2>(llvm::seq(rank))));
  if (places)
    table = b.make<GatherOp>(
        cast<ShapedType>(places.getType()).clone(read.getType()), table, places,
        0);
  read.replaceAllUsesWith(
      addInput(op, table, places ? map : map.getSubMap({})));
  read.erase();
}

static void passCaptures(linalg::GenericOp op, const Activity &activity) {
  for (auto read : llvm::to_vector(op.getBlock()->getOps<tensor::ExtractOp>()))
    if (activity.isActive(read.getResult()))
      gatherFirst(op, read);
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op.getRegion(), captures);
  for (Value scalar : captures)
    if (isa<FloatType>(scalar.getType()) && activity.isActive(scalar))
      replaceAllUsesInRegionWith(
          scalar,
          addInput(op, scalar,
                   AffineMap::get(op.getNumLoops(), 0, op.getContext())),
          op.getRegion());
}

/// A product, or any other recurrence, becomes a loop over single steps.
static void peelOtherFolds(linalg::GenericOp op, const Activity &activity) {
  bool needsSteps =
      llvm::any_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
        return activity.isActive(op.getTiedOpResult(&output)) &&
               foldOf(op, output) == Fold::Other;
      });
  if (!needsSteps)
    return;
  SmallVector<int64_t> sizes(op.getNumLoops(), 0);
  for (OpOperand &output : op.getDpsInitsMutable())
    for (unsigned loop : repeatingLoops(op, output))
      sizes[loop] = 1;
  IRRewriter rewriter(op);
  FailureOr<linalg::TiledLinalgOp> steps = linalg::tileLinalgOp(
      rewriter, op, linalg::LinalgTilingOptions().setTileSizes(sizes));
  if (succeeded(steps))
    rewriter.replaceOp(op, steps->tensorResults);
}

void tile::simplifyLinalgOps(func::FuncOp function, bool isReversed,
                             function_ref<Activity()> analyze) {
  auto forEachActive =
      [&](function_ref<void(Operation *, const Activity &)> change) {
        SmallVector<Operation *> ops;
        function.walk([&](Operation *op) {
          if (isa<linalg::LinalgOp, linalg::SoftmaxOp>(op) &&
              !isa<FusedOp>(op->getParentOp()))
            ops.push_back(op);
        });
        if (ops.empty())
          return;
        Activity activity = analyze();
        for (Operation *op : llvm::filter_to_vector(
                 ops, [&](Operation *op) { return activity.isActive(op); }))
          change(op, activity);
      };
  auto forEachGeneric =
      [&](bool onTensors,
          function_ref<void(linalg::GenericOp, const Activity &)> change) {
        forEachActive([&](Operation *op, const Activity &activity) {
          if (auto generic = dyn_cast<linalg::GenericOp>(op);
              generic && generic.hasPureTensorSemantics() == onTensors)
            change(generic, activity);
        });
      };
  // A softmax's parts include named ops.
  for (int round = 0; round < 2; ++round)
    forEachActive([](Operation *op, const Activity &) { generalize(op); });
  forEachGeneric(
      false, [](linalg::GenericOp op, const Activity &) { moveToTensors(op); });
  forEachGeneric(true, passCaptures);
  if (isReversed)
    forEachGeneric(true, peelOtherFolds);
}
