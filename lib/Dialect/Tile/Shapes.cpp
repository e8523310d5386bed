#include "tile/Dialect/Tile/Shapes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace tile;

ArrayRef<int64_t> tile::shapeOf(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.getShape() : ArrayRef<int64_t>();
}

bool tile::isNegativeExtent(int64_t extent) {
  return extent < 0 && ShapedType::isStatic(extent);
}

bool tile::mayBeEqual(int64_t lhs, int64_t rhs) {
  return lhs == rhs || ShapedType::isDynamic(lhs) || ShapedType::isDynamic(rhs);
}

Shape tile::broadcastShapes(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  Shape result(std::max(lhs.size(), rhs.size()), 1);
  for (ArrayRef<int64_t> shape : {lhs, rhs})
    for (auto [merged, extent] :
         llvm::zip(llvm::reverse(result), llvm::reverse(shape)))
      if (extent != 1 && (merged == 1 || ShapedType::isDynamic(merged)))
        merged = extent;
  return result;
}

Type tile::inferElementwiseType(ArrayRef<Type> operands) {
  Type element = getElementTypeOrSelf(operands.front());
  if (llvm::none_of(operands, llvm::IsaPred<ShapedType>))
    return element;
  Shape shape;
  for (Type operand : operands)
    shape = broadcastShapes(shape, shapeOf(operand));
  return RankedTensorType::get(shape, element);
}

Type tile::inferReductionType(Type terms, std::optional<int64_t> axis) {
  Type element = accumulatorType(getElementTypeOrSelf(terms));
  Shape shape(shapeOf(terms));
  if (!axis || shape.size() < 2 || static_cast<size_t>(*axis) >= shape.size())
    return element;
  shape.erase(shape.begin() + *axis);
  return RankedTensorType::get(shape, element);
}

RankedTensorType tile::inferMatmulType(Type lhs, Type rhs) {
  Type element = accumulatorType(getElementTypeOrSelf(lhs));
  ArrayRef<int64_t> a = shapeOf(lhs), b = shapeOf(rhs);
  if (a.size() < 2 || b.size() < 2)
    return RankedTensorType::get({}, element);
  Shape shape = broadcastShapes(a.drop_back(2), b.drop_back(2));
  shape.append({a[a.size() - 2], b.back()});
  return RankedTensorType::get(shape, element);
}

Type tile::accumulatorType(Type element) {
  if (isNarrowFloat(element))
    return Float32Type::get(element.getContext());
  if (element.isInteger(8) || element.isInteger(16))
    return IntegerType::get(element.getContext(), 32);
  return element;
}

bool tile::isNarrowFloat(Type type) { return type.isF16() || type.isBF16(); }
