// Builders and verifiers of the ops that compute a tile from tiles.

#include "tile/Dialect/Tile/TileOps.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace tile;

static LogicalResult verifySameElements(Operation *op, Type lhs, Type rhs) {
  if (getElementTypeOrSelf(lhs) == getElementTypeOrSelf(rhs))
    return success();
  InFlightDiagnostic error = op->emitOpError("cannot mix the element types of ")
                             << lhs << " and " << rhs;
  error.attachNote() << "convert one of them with 'tile.cast'";
  return error;
}

/// Checks all but the last `skip` dimensions.
static LogicalResult verifyShapesBroadcast(Operation *op, Type lhs, Type rhs,
                                           size_t skip = 0) {
  ArrayRef<int64_t> a = shapeOf(lhs), b = shapeOf(rhs);
  for (size_t back = skip + 1; back <= std::min(a.size(), b.size()); ++back) {
    int64_t x = a[a.size() - back], y = b[b.size() - back];
    if (x == 1 || y == 1 || mayBeEqual(x, y))
      continue;
    InFlightDiagnostic error = op->emitOpError("cannot broadcast ")
                               << lhs << " with " << rhs << ": ";
    if (back == 1)
      error << "the last dimension";
    else
      error << "dimension " << back << " from the end";
    error << " is " << x << " in one and " << y << " in the other";

    auto [matrix, vector] =
        a.size() > b.size() ? std::pair(a, b) : std::pair(b, a);
    if (vector.size() == 1 && matrix.size() > 1 &&
        matrix[matrix.size() - 2] == vector[0])
      error.attachNote() << "for one value a row, use "
                         << RankedTensorType::get({vector[0], 1},
                                                  getElementTypeOrSelf(lhs));
    return error;
  }
  return success();
}

static LogicalResult verifyBroadcast(Operation *op, Type lhs, Type rhs,
                                     size_t skip = 0) {
  if (failed(verifySameElements(op, lhs, rhs)))
    return failure();
  return verifyShapesBroadcast(op, lhs, rhs, skip);
}

static bool stretchesTo(Type from, RankedTensorType to) {
  bool fits = getElementTypeOrSelf(from) == to.getElementType() &&
              shapeOf(from).size() <= to.getShape().size();
  for (auto [small, large] :
       llvm::zip(llvm::reverse(shapeOf(from)), llvm::reverse(to.getShape())))
    fits &= small == 1 || mayBeEqual(small, large);
  return fits;
}

/// The declared type may be more or less static than the inferred one, and a
/// scalar may be declared as a tile of rank 0.
static LogicalResult verifyResult(Operation *op, Type inferred) {
  Type declared = op->getResult(0).getType();
  if (getElementTypeOrSelf(declared) == getElementTypeOrSelf(inferred) &&
      succeeded(verifyCompatibleShape(shapeOf(declared), shapeOf(inferred))))
    return success();
  return op->emitOpError("has the result type ")
         << declared << ", but its operands give " << inferred;
}

static LogicalResult verifyBinary(Operation *op) {
  Type lhs = op->getOperand(0).getType(), rhs = op->getOperand(1).getType();
  if (failed(verifyBroadcast(op, lhs, rhs)))
    return failure();
  return verifyResult(op, inferElementwiseType({lhs, rhs}));
}

static LogicalResult verifyAxis(Operation *op, Type type, int64_t axis) {
  if (static_cast<size_t>(axis) < shapeOf(type).size())
    return success();
  return op->emitOpError("axis ") << axis << " is out of range for " << type
                                  << " of rank " << shapeOf(type).size();
}

/// The result has `element`s, if that is given.
static LogicalResult verifyReduction(Operation *op, Type terms,
                                     IntegerAttr axisAttr, Type element = {}) {
  std::optional<int64_t> axis;
  if (axisAttr)
    axis = axisAttr.getInt();
  if (axis && failed(verifyAxis(op, terms, *axis)))
    return failure();
  Type reduced = inferReductionType(terms, axis);
  Shape shape(shapeOf(reduced));
  if (axis && keepsAxis(op)) {
    shape.insert(shape.begin() + *axis, 1);
    if (shapeOf(op->getResultTypes()[0])[*axis] != 1)
      return op->emitOpError(
                 "keeps its axis as a static 1, but has the result type ")
             << op->getResultTypes()[0];
  }
  element = element ? element : getElementTypeOrSelf(reduced);
  return verifyResult(
      op, shape.empty() ? element : RankedTensorType::get(shape, element));
}

static LogicalResult verifyMatrix(Operation *op, Type type) {
  if (shapeOf(type).size() >= 2)
    return success();
  return op->emitOpError("needs at least two dimensions, but got ") << type;
}

static IntegerAttr axisAttr(OpBuilder &builder, std::optional<int64_t> axis) {
  return axis ? builder.getI64IntegerAttr(*axis) : IntegerAttr();
}

static Type transposedType(Type type) {
  Shape shape(shapeOf(type));
  if (shape.size() >= 2)
    std::swap(shape[shape.size() - 2], shape.back());
  return RankedTensorType::get(shape, getElementTypeOrSelf(type));
}

static Type withElements(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

LogicalResult AddOp::verify() { return verifyBinary(*this); }
LogicalResult SubOp::verify() { return verifyBinary(*this); }
LogicalResult MulOp::verify() { return verifyBinary(*this); }
LogicalResult MaxOp::verify() { return verifyBinary(*this); }
LogicalResult MinOp::verify() { return verifyBinary(*this); }

LogicalResult DivOp::verify() {
  if (!isa<FloatType>(getElementTypeOrSelf(getLhs())))
    return emitOpError("divides only floats, but got ") << getLhs().getType();
  return verifyBinary(*this);
}

LogicalResult ReluOp::verify() {
  return verifyResult(*this, getInput().getType());
}

void AxpyOp::build(OpBuilder &builder, OperationState &state, Value alpha,
                   Value src, Value dest, bool atomic) {
  build(builder, state, dest.getType(), alpha, src, dest, atomic);
}

LogicalResult AxpyOp::verify() {
  if (failed(verifySameElements(*this, getAlpha().getType(),
                                getSrc().getType())) ||
      failed(verifyBroadcast(*this, getSrc().getType(), getDest().getType())))
    return failure();
  return verifyResult(*this, getDest().getType());
}

void DotOp::build(OpBuilder &builder, OperationState &state, Value lhs,
                  Value rhs, std::optional<int64_t> axis) {
  Type terms = inferElementwiseType({lhs.getType(), rhs.getType()});
  build(builder, state, inferReductionType(terms, axis), lhs, rhs,
        axisAttr(builder, axis));
}

LogicalResult DotOp::verify() {
  Type lhs = getLhs().getType(), rhs = getRhs().getType();
  if (failed(verifyBroadcast(*this, lhs, rhs)))
    return failure();
  return verifyReduction(*this, inferElementwiseType({lhs, rhs}),
                         getAxisAttr());
}

void SumOp::build(OpBuilder &builder, OperationState &state, Value input,
                  std::optional<int64_t> axis) {
  build(builder, state, inferReductionType(input.getType(), axis), input,
        axisAttr(builder, axis));
}

LogicalResult SumOp::verify() {
  return verifyReduction(*this, getInput().getType(), getAxisAttr());
}

static LogicalResult verifyExtreme(Operation *op, IntegerAttr axis) {
  Type input = op->getOperandTypes()[0];
  return verifyReduction(op, input, axis,
                         isa<AmaxOp, AminOp>(op)
                             ? getElementTypeOrSelf(input)
                             : IntegerType::get(op->getContext(), 64));
}

LogicalResult AmaxOp::verify() { return verifyExtreme(*this, getAxisAttr()); }
LogicalResult AminOp::verify() { return verifyExtreme(*this, getAxisAttr()); }
LogicalResult ArgmaxOp::verify() { return verifyExtreme(*this, getAxisAttr()); }
LogicalResult ArgminOp::verify() { return verifyExtreme(*this, getAxisAttr()); }

LogicalResult CumsumOp::verify() {
  RankedTensorType input = getInput().getType();
  if (failed(verifyAxis(*this, input, getAxisAttr().getInt())))
    return failure();
  return verifyResult(*this,
                      input.clone(accumulatorType(input.getElementType())));
}

LogicalResult GatherOp::verify() {
  RankedTensorType table = getTable().getType(),
                   indices = getIndices().getType();
  int64_t axis = getAxisAttr().getInt();
  if (failed(verifyAxis(*this, table, axis)))
    return failure();
  if (!indices.getElementType().isInteger())
    return emitOpError("needs integer indices, but got ") << indices;
  Shape shape(table.getShape());
  shape.insert(shape.erase(shape.begin() + axis), indices.getShape().begin(),
               indices.getShape().end());
  return verifyResult(*this, table.clone(shape));
}

void TransposeOp::build(OpBuilder &builder, OperationState &state,
                        Value input) {
  build(builder, state, transposedType(input.getType()), input);
}

LogicalResult TransposeOp::verify() {
  if (failed(verifyMatrix(*this, getInput().getType())))
    return failure();
  return verifyResult(*this, transposedType(getInput().getType()));
}

void CastOp::build(OpBuilder &builder, OperationState &state, Value input,
                   Type elementType) {
  build(builder, state, withElements(input.getType(), elementType), input);
}

LogicalResult CastOp::verify() {
  return verifyResult(*this, withElements(getInput().getType(),
                                          getElementTypeOrSelf(getType())));
}

static Type maskType(Type lhs, Type rhs) {
  return withElements(inferElementwiseType({lhs, rhs}),
                      IntegerType::get(lhs.getContext(), 1));
}

void CompareOp::build(OpBuilder &builder, OperationState &state,
                      StringRef relation, Value lhs, Value rhs) {
  build(builder, state, maskType(lhs.getType(), rhs.getType()), relation, lhs,
        rhs);
}

LogicalResult CompareOp::verify() {
  if (!llvm::is_contained<StringRef>({"eq", "ne", "lt", "le", "gt", "ge"},
                                     getRelation()))
    return emitOpError("has the relation ")
           << getRelationAttr() << ", which is not eq, ne, lt, le, gt or ge";
  Type lhs = getLhs().getType(), rhs = getRhs().getType();
  if (failed(verifyBroadcast(*this, lhs, rhs)))
    return failure();
  return verifyResult(*this, maskType(lhs, rhs));
}

void SelectOp::build(OpBuilder &builder, OperationState &state, Value mask,
                     Value onTrue, Value onFalse) {
  build(builder, state,
        inferElementwiseType(
            {onTrue.getType(), onFalse.getType(), mask.getType()}),
        mask, onTrue, onFalse);
}

LogicalResult SelectOp::verify() {
  Type mask = getMask().getType();
  Type onTrue = getOnTrue().getType(), onFalse = getOnFalse().getType();
  if (failed(verifyBroadcast(*this, onTrue, onFalse)) ||
      failed(verifyShapesBroadcast(*this, onTrue, mask)) ||
      failed(verifyShapesBroadcast(*this, onFalse, mask)))
    return failure();
  return verifyResult(*this, inferElementwiseType({onTrue, onFalse, mask}));
}

void BroadcastOp::build(OpBuilder &builder, OperationState &state, Value input,
                        ArrayRef<OpFoldResult> shape) {
  auto [sizes, extents] = decomposeMixedValues(shape);
  build(builder, state,
        RankedTensorType::get(sizes, getElementTypeOrSelf(input)), input,
        extents);
}

LogicalResult BroadcastOp::verify() {
  if (!stretchesTo(getInput().getType(), getType()))
    return emitOpError("cannot broadcast ")
           << getInput().getType() << " to " << getType();
  if (getExtents().size() != getType().getNumDynamicDims())
    return emitOpError("has ")
           << getExtents().size() << " extents, but " << getType() << " needs "
           << getType().getNumDynamicDims();
  return success();
}

void MatmulOp::build(OpBuilder &builder, OperationState &state, Value lhs,
                     Value rhs, Value acc) {
  build(builder, state, inferMatmulType(lhs.getType(), rhs.getType()), lhs, rhs,
        acc);
}

LogicalResult MatmulOp::verify() {
  RankedTensorType lhs = getLhs().getType(), rhs = getRhs().getType();
  if (failed(verifyMatrix(*this, lhs)) || failed(verifyMatrix(*this, rhs)) ||
      failed(verifyBroadcast(*this, lhs, rhs, /*skip=*/2)))
    return failure();
  int64_t columns = lhs.getShape().back();
  int64_t rows = rhs.getDimSize(rhs.getRank() - 2);
  if (!mayBeEqual(columns, rows))
    return emitOpError("cannot multiply ")
           << lhs << " by " << rhs << ": the first has " << columns
           << " columns and the second has " << rows << " rows";

  RankedTensorType product = inferMatmulType(lhs, rhs);
  if (failed(verifyResult(*this, product)))
    return failure();
  if (!getAcc())
    return success();

  RankedTensorType acc = getAcc().getType();
  for (RankedTensorType target : {product, getType()})
    if (!stretchesTo(acc, target))
      return emitOpError("cannot broadcast the accumulator ")
             << acc << " to the product " << target;
  return success();
}
