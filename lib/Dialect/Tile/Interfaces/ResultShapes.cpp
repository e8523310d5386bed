#include "Models.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace tile;

static Type withElements(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

/// Null if the operands or the axis do not suit the op. A reduction drops its
/// axis, since only a declared type can say `keep`.
template <typename Op>
static Type inferType(typename Op::Adaptor op) {
  using llvm::is_one_of;
  auto types = llvm::to_vector(op.getOperands().getTypes());
  if (types.empty() || llvm::any_of(types, llvm::IsaPred<UnrankedTensorType>))
    return {};
  Type all = inferElementwiseType(types), element = getElementTypeOrSelf(all);
  Shape shape(shapeOf(types.front()));
  MLIRContext *context = all.getContext();
  if constexpr (is_one_of<Op, DotOp, SumOp, AmaxOp, AminOp, ArgmaxOp,
                          ArgminOp>::value) {
    IntegerAttr axis = op.getAxisAttr();
    Type sum = inferReductionType(all, axis ? std::optional(axis.getInt())
                                            : std::nullopt);
    if (is_one_of<Op, DotOp, SumOp>::value)
      return sum;
    return withElements(sum, is_one_of<Op, AmaxOp, AminOp>::value
                                 ? element
                                 : IntegerType::get(context, 64));
  } else if constexpr (std::is_same_v<Op, GatherOp>) {
    IntegerAttr axis = op.getAxisAttr();
    if (!axis || static_cast<size_t>(axis.getInt()) >= shape.size())
      return {};
    ArrayRef<int64_t> indices = shapeOf(types.back());
    shape.insert(shape.erase(shape.begin() + axis.getInt()), indices.begin(),
                 indices.end());
    return RankedTensorType::get(shape, element);
  } else if constexpr (std::is_same_v<Op, TransposeOp>) {
    if (shape.size() < 2)
      return {};
    std::swap(shape.end()[-2], shape.back());
    return RankedTensorType::get(shape, element);
  } else if constexpr (std::is_same_v<Op, MatmulOp>) {
    return types.size() < 2 ? Type() : inferMatmulType(types[0], types[1]);
  } else if constexpr (std::is_same_v<Op, CumsumOp>) {
    return withElements(all, accumulatorType(element));
  } else if constexpr (std::is_same_v<Op, CompareOp>) {
    return withElements(all, IntegerType::get(context, 1));
  } else if constexpr (std::is_same_v<Op, SelectOp>) {
    return withElements(all, getElementTypeOrSelf(types.back()));
  } else {
    return std::is_same_v<Op, AxpyOp> ? types.back() : all;
  }
}

namespace {

template <typename Op>
struct Inference : InferTypeOpInterface::FallbackModel<Inference<Op>> {
  static LogicalResult
  inferReturnTypes(MLIRContext *, std::optional<Location> loc,
                   ValueRange operands, DictionaryAttr attributes,
                   OpaqueProperties properties, RegionRange regions,
                   SmallVectorImpl<Type> &results) {
    Type type = inferType<Op>({operands, attributes, properties, regions});
    if (!type)
      return emitOptionalError(loc, "'", Op::getOperationName(),
                               "' op has no result type for these operands");
    results.assign(1, type);
    return success();
  }

  /// A declared type may be more or less static, which the verifier judges.
  static LogicalResult
  refineReturnTypes(MLIRContext *context, std::optional<Location> loc,
                    ValueRange operands, DictionaryAttr attributes,
                    OpaqueProperties properties, RegionRange regions,
                    SmallVectorImpl<Type> &results) {
    return results.empty()
               ? inferReturnTypes(context, loc, operands, attributes,
                                  properties, regions, results)
               : success();
  }

  static bool isCompatibleReturnTypes(TypeRange lhs, TypeRange rhs) {
    return llvm::equal(lhs, rhs, [](Type a, Type b) {
      return getElementTypeOrSelf(a) == getElementTypeOrSelf(b) &&
             succeeded(verifyCompatibleShape(shapeOf(a), shapeOf(b)));
    });
  }
};

template <typename Op>
struct Reification
    : ReifyRankedShapedTypeOpInterface::FallbackModel<Reification<Op>> {
  LogicalResult reifyResultShapes(Operation *op, OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &shapes) const {
    if (isa<ShapedType>(op->getResultTypes()[0]))
      shapes.push_back(reifyExtents(builder, op));
    return success();
  }
  FailureOr<SmallVector<OpFoldResult>>
  reifyShapeOfResult(Operation *op, OpBuilder &builder, int) const {
    return reifyExtents(builder, op);
  }
  FailureOr<OpFoldResult> reifyDimOfResult(Operation *op, OpBuilder &builder,
                                           int, int dim) const {
    return reifyExtents(builder, op)[dim];
  }
};

template <typename Op>
struct Bounds : ValueBoundsOpInterface::ExternalModel<Bounds<Op>, Op> {
  void populateBoundsForShapedValueDim(Operation *op, Value result, int64_t dim,
                                       ValueBoundsConstraintSet &known) const {
    auto type = cast<ShapedType>(result.getType());
    auto [array, own] = sourceOfResultDim(op, dim);
    if (!type.isDynamicDim(dim))
      return;
    if (auto broadcast = dyn_cast<BroadcastOp>(op))
      known.bound(result)[dim] ==
          broadcast.getExtents()[type.getDynamicDimIndex(dim)];
    else if (array)
      known.bound(result)[dim] == known.getExpr(array, own);
    else
      known.bound(result)[dim] == 1;
  }
};

} // namespace

void tile::attachShapeModels(MLIRContext &context) {
  attachToValueOps<Inference, SharedOp>(context);
  attachToValueOps<Reification, CastOp, BroadcastOp, SharedOp, LoadOp>(context);
  attachToValueOps<Bounds, CastOp, BroadcastOp, SharedOp, LoadOp>(context);
}
