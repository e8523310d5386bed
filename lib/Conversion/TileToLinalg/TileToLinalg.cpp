#include "tile/Conversion/Passes.h"

#include "Bodies.h"
#include "UpstreamProducts.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/TensorCores.h"
#include "tile/Transforms/Composites.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Views.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTTILETOLINALGPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

/// A loop, and the static extent that the op's rules give it.
struct Loop {
  unsigned position;
  int64_t size;
};

using Loops = SmallVector<Loop, 4>;

/// Lowers one op, by laying its operands over the loops of a nest.
class Lowering {
public:
  Lowering(Operation *op, StringRef tensorCores)
      : op(op), b(op), tensorCores(tensorCores) {}

  LogicalResult run();

private:
  using Body = function_ref<Value(ScalarBuilder &, ValueRange, Value acc)>;

  Loops numberLoops(ArrayRef<int64_t> shape,
                    function_ref<bool(size_t)> isReduced);
  Access place(Value operand, ArrayRef<Loop> loops);
  Access placeResult(ArrayRef<Loop> loops);
  Value createEmpty(Type type, AffineMap map);
  Stage makeStage(ArrayRef<Access> reads, Type acc, const Access *write,
                  Body body);
  void reduce(Type acc, std::optional<Access> start, ArrayRef<Access> terms,
              const Access &result);
  void replace(Operation *replacement);

  void elementwise();
  void broadcast(BroadcastOp broadcast);
  void axpy(AxpyOp axpy);
  void dotOrSum(std::optional<uint64_t> axis);
  void matmul(MatmulOp matmul);
  template <typename Op>
  void transfer(Op transfer);

  Type resultType() const { return op->getResult(0).getType(); }
  void requireSame(Extent lhs, Extent rhs, const Twine &what) {
    consistent &= succeeded(requireEqual(b, op, lhs, rhs, what));
  }

  Operation *op;
  ScalarBuilder b;
  StringRef tensorCores;
  Nest nest;
  SmallVector<StageBuilder, 3> stages;
  /// Each loop's extent, from the first operand that spans it.
  SmallVector<std::optional<Extent>> extents;
  bool consistent = true;
};

} // namespace

static Shape broadcastShapeOf(ValueRange operands) {
  Shape shape;
  for (Type type : operands.getTypes())
    shape = broadcastShapes(shape, shapeOf(type));
  return shape;
}

/// One loop for each dimension of `shape`, with the reduced ones last.
Loops Lowering::numberLoops(ArrayRef<int64_t> shape,
                            function_ref<bool(size_t)> isReduced) {
  nest.numReduction = llvm::count_if(llvm::seq(shape.size()), isReduced);
  nest.numParallel = shape.size() - nest.numReduction;
  extents.resize(shape.size());
  Loops loops;
  unsigned parallel = 0, reduction = nest.numParallel;
  for (auto [dim, size] : llvm::enumerate(shape))
    loops.push_back({isReduced(dim) ? reduction++ : parallel++, size});
  return loops;
}

/// Lays `operand` over the last of `loops`, and checks its extents against
/// those of the operands before it.
Access Lowering::place(Value operand, ArrayRef<Loop> loops) {
  ArrayRef<int64_t> shape = shapeOf(operand.getType());
  SmallVector<AffineExpr> indices;
  for (auto [dim, loop] : llvm::enumerate(loops.take_back(shape.size()))) {
    if (shape[dim] == 1 && loop.size != 1) {
      indices.push_back(b.getAffineConstantExpr(0));
      continue;
    }
    indices.push_back(b.getAffineDimExpr(loop.position));
    Extent extent = traceExtent(operand, static_cast<int64_t>(dim));
    std::optional<Extent> &known = extents[loop.position];
    if (known)
      requireSame(*known, extent,
                  isa<MatmulOp>(op) && loop.position == nest.numParallel
                      ? Twine("inner extents")
                      : "extents of dimension " +
                            Twine(loops.size() - shape.size() + dim));
    if (!known || !extent.first)
      known = extent;
  }
  return {operand, AffineMap::get(extents.size(), 0, indices, b.getContext()),
          Value()};
}

Value Lowering::createEmpty(Type type, AffineMap map) {
  Values sizes;
  for (auto [size, expr] : llvm::zip(shapeOf(type), map.getResults())) {
    auto loop = dyn_cast<AffineDimExpr>(expr);
    Extent extent(Value(), 1);
    if (loop)
      extent = extents[loop.getPosition()].value_or(extent);
    if (ShapedType::isDynamic(size))
      sizes.push_back(materialize(b, b.getLoc(), extent));
    else
      requireSame(extent, {Value(), size},
                  "computed and declared extents of the result");
  }
  return b.make<tensor::EmptyOp>(shapeOf(type), getElementTypeOrSelf(type),
                                 sizes);
}

/// A fresh result over `loops`; one that is reduced has extent one in it.
Access Lowering::placeResult(ArrayRef<Loop> loops) {
  SmallVector<AffineExpr> indices;
  Shape shape(shapeOf(resultType()));
  for (auto [loop, size] : llvm::zip(loops, shape)) {
    bool isReduced = loop.position >= nest.numParallel;
    indices.push_back(isReduced ? b.getAffineConstantExpr(0)
                                : b.getAffineDimExpr(loop.position));
    size = isReduced && ShapedType::isDynamic(size) ? 1 : size;
  }
  auto map = AffineMap::get(nest.numParallel, 0, indices, b.getContext());
  return {createEmpty(
              RankedTensorType::get(shape, getElementTypeOrSelf(resultType())),
              map),
          map, Value()};
}

/// A stage that writes `write`, or the accumulator if that is null.
Stage Lowering::makeStage(ArrayRef<Access> reads, Type acc, const Access *write,
                          Body body) {
  StageBuilder &stage = stages.emplace_back(b.getContext(), b.getLoc());
  Values elements;
  for (const Access &read : reads)
    elements.push_back(stage.read(read.array, read.map));
  ScalarBuilder inside(b.getLoc(), stage.builder());
  Value result = body(inside, elements, acc ? stage.accumulator(acc) : Value());
  if (write)
    stage.write(write->array, write->map, result);
  else
    stage.setAccumulator(result);
  return stage.stage();
}

void Lowering::replace(Operation *replacement) {
  Value result = replacement->getResult(0);
  if (!isa<TensorType>(resultType()))
    result = b.make<tensor::ExtractOp>(result, ValueRange());
  else if (result.getType() != resultType())
    result = b.make<tensor::CastOp>(resultType(), result);
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

/// Adds up the products of two `terms`, or one term alone, from `start` or +0.
void Lowering::reduce(Type acc, std::optional<Access> start,
                      ArrayRef<Access> terms, const Access &result) {
  if (!consistent)
    return;
  SmallVector<Access> seeds;
  if (start)
    seeds.push_back({start->array,
                     AffineMap::get(nest.numParallel, 0,
                                    start->map.getResults(), b.getContext()),
                     Value()});
  nest.start =
      makeStage(seeds, {}, nullptr, [&](ScalarBuilder &b, ValueRange x, Value) {
        return x.empty() ? b.zero(acc) : emitCast(b, x[0], acc);
      });
  bool isOnTensorCores =
      !tensorCores.empty() && isa<MatmulOp>(op) && acc.isF32() &&
      isNarrowFloat(getElementTypeOrSelf(terms.front().array));
  nest.step = makeStage(
      terms, acc, nullptr,
      [&](ScalarBuilder &b, ValueRange x, Value sum) -> Value {
        if (isOnTensorCores)
          return b.make<TensorCoreStepOp>(acc, tensorCores, x[0], x[1], sum);
        return x.size() == 1 ? b.add(sum, emitCast(b, x[0], acc))
                             : emitMultiplyAdd(b, x[0], x[1], sum);
      });
  Type element = getElementTypeOrSelf(resultType());
  nest.finish =
      makeStage({}, acc, &result, [&](ScalarBuilder &b, ValueRange, Value sum) {
        return emitCast(b, sum, element);
      });
  readThroughViews(b, nest);
  if (nest.laneOrder || isOnTensorCores)
    return replace(nest.create(b, b.getLoc()));

  Value accumulator = result.array;
  if (element != acc || !result.map.isIdentity())
    accumulator =
        createEmpty(RankedTensorType::get(
                        Shape(nest.numParallel, ShapedType::kDynamic), acc),
                    b.getMultiDimIdentityMap(nest.numParallel));
  replace(nest.createUnfused(b, b.getLoc(), accumulator));
}

void Lowering::elementwise() {
  if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) &&
      !isa<TensorType>(resultType())) {
    op->getResult(0).replaceAllUsesWith(
        emitElementwise(b, op, op->getOperands()));
    return op->erase();
  }
  Shape shape = broadcastShapeOf(op->getOperands());
  if (isa<TransposeOp>(op))
    std::swap(shape.end()[-2], shape.back());
  Loops loops = numberLoops(shape, [](size_t) { return false; });
  Loops read = loops;
  if (isa<TransposeOp>(op))
    std::swap(read.end()[-2], read.back());

  SmallVector<Access> operands;
  for (Value operand : op->getOperands())
    operands.push_back(place(operand, read));
  Access result = placeResult(loops);
  if (!consistent)
    return;
  nest.finish = makeStage(operands, {}, &result,
                          [&](ScalarBuilder &b, ValueRange x, Value) {
                            return emitElementwise(b, op, x);
                          });
  readThroughViews(b, nest);
  replace(nest.create(b, b.getLoc()));
}

void Lowering::broadcast(BroadcastOp broadcast) {
  ArrayRef<int64_t> shape = broadcast.getType().getShape();
  Loops loops = numberLoops(shape, [](size_t) { return false; });
  for (auto [extent, size] :
       llvm::zip(extents, getMixedValues(shape, broadcast.getExtents(), b)))
    extent = traceExtent(size);
  for (Value size : broadcast.getExtents())
    if (!size.getDefiningOp<ShapedDimOpInterface>())
      b.make<RequireOp>(b.lessEqual(b.index(0), size),
                        "'tile.broadcast' op extent is negative", ValueRange());
  Access input = place(broadcast.getInput(), loops);
  Access result = placeResult(loops);
  if (!consistent)
    return;
  nest.finish =
      makeStage(input, {}, &result,
                [](ScalarBuilder &, ValueRange x, Value) { return x[0]; });
  readThroughViews(b, nest);
  replace(nest.create(b, b.getLoc()));
}

void Lowering::axpy(AxpyOp axpy) {
  Shape shape = broadcastShapeOf(op->getOperands());
  ArrayRef<int64_t> dest = axpy.getDest().getType().getShape();
  size_t missing = shape.size() - dest.size();
  auto isReduced = [&](size_t dim) {
    return dim < missing || (dest[dim - missing] == 1 && shape[dim] != 1);
  };
  if (llvm::none_of(llvm::seq(shape.size()), isReduced))
    return elementwise();
  Loops loops = numberLoops(shape, isReduced);
  std::array terms{place(axpy.getAlpha(), loops), place(axpy.getSrc(), loops)};
  Access start = place(axpy.getDest(), loops);
  reduce(computeType(axpy.getAlpha().getType()), start, terms,
         placeResult(ArrayRef(loops).drop_front(missing)));
}

void Lowering::dotOrSum(std::optional<uint64_t> axis) {
  Shape shape = broadcastShapeOf(op->getOperands());
  Loops loops =
      numberLoops(shape, [&](size_t dim) { return dim == axis.value_or(dim); });
  nest.laneOrder = !axis || *axis + 1 == shape.size();
  SmallVector<Access> terms;
  for (Value operand : op->getOperands())
    terms.push_back(place(operand, loops));
  if (!keepsAxis(op))
    llvm::erase_if(
        loops, [&](Loop loop) { return loop.position >= nest.numParallel; });
  reduce(getElementTypeOrSelf(resultType()), std::nullopt, terms,
         placeResult(loops));
}

void Lowering::matmul(MatmulOp matmul) {
  RankedTensorType lhs = matmul.getLhs().getType();
  Shape shape(inferMatmulType(lhs, matmul.getRhs().getType()).getShape());
  // An inner extent never stretches, so its loop claims to be one long.
  shape.push_back(1);
  Loops loops =
      numberLoops(shape, [&](size_t dim) { return dim + 1 == shape.size(); });
  Loop k = loops.pop_back_val();
  Loops left = loops, right = loops;
  left.back() = k;
  right.end()[-2] = k;
  std::array terms{place(matmul.getLhs(), left), place(matmul.getRhs(), right)};
  std::optional<Access> start;
  if (matmul.getAcc())
    start = place(matmul.getAcc(), loops);
  reduce(matmul.getType().getElementType(), start, terms, placeResult(loops));
}

/// Without offsets, a tile and its buffer have one shape.
template <typename Op>
void Lowering::transfer(Op transfer) {
  if (!transfer.getOffsets().empty())
    return;
  for (int64_t dim : llvm::seq(transfer.getTile().getType().getRank())) {
    requireSame(traceExtent(transfer.getTile(), dim),
                traceExtent(transfer.getBuffer(), dim),
                "extents of the tile and the buffer in dimension " +
                    Twine(dim));
  }
}

LogicalResult Lowering::run() {
  TypeSwitch<Operation *>(op)
      .Case<AddOp, SubOp, MulOp, DivOp, MaxOp, MinOp, ReluOp, CastOp,
            TransposeOp, CompareOp, SelectOp>([&](auto) { elementwise(); })
      .Case([&](BroadcastOp o) { broadcast(o); })
      .Case([&](AxpyOp o) { axpy(o); })
      .Case<DotOp, SumOp>([&](auto o) { dotOrSum(o.getAxis()); })
      .Case([&](MatmulOp o) { matmul(o); })
      .Case<LoadOp, StoreOp, AtomicAddOp>([&](auto o) { transfer(o); });
  return success(consistent);
}

static void convertToScan(CumsumOp cumsum) {
  ScalarBuilder b(cumsum);
  Type element = cumsum.getType().getElementType();
  Value terms = b.fold<CastOp>(cumsum.getInput(), element);
  Value empty =
      b.make<tensor::EmptyOp>(mixedExtentsOf(b, b.getLoc(), terms), element);
  auto scan = b.make<ScanOp>(empty.getType(), terms, empty, cumsum.getAxis());
  cumsum.replaceAllUsesWith(
      b.fold<tensor::CastOp>(cumsum.getType(), scan.getResult()));
  cumsum.erase();
}

namespace {

struct ConvertTileToLinalg
    : tile::impl::ConvertTileToLinalgPassBase<ConvertTileToLinalg> {
  using Base::Base;

  LogicalResult initialize(MLIRContext *context) override {
    if (tensorCores.empty() || findTensorCoreFamily(tensorCores))
      return success();
    return emitError(UnknownLoc::get(context), "unknown tensor cores '")
           << tensorCores << "'; the known ones are ampere and hopper";
  }

  void runOnOperation() override {
    if (!tensorCores.empty())
      getOperation()->walk([&](Operation *op) {
        if (!op->getParentOfType<FusedOp>())
          moveToTensorCores(op, tensorCores);
      });
    if (keepScans)
      getOperation()->walk(convertToScan);
    getOperation()->walk([](Operation *op) { decomposeTileOp(op); });
    WalkResult walk = getOperation()->walk([&](Operation *op) -> WalkResult {
      return Lowering(op, tensorCores).run();
    });
    if (walk.wasInterrupted())
      return signalPassFailure();
    eraseDeadOps(getOperation());
  }
};

} // namespace
