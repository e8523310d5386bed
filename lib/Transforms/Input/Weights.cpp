#include "Weights.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "tile/Transforms/Constants.h"

using namespace tile;

LogicalResult tile::checkWeights(Operation *op) {
  for (NamedAttribute named : op->getAttrs()) {
    auto array = dyn_cast<ElementsAttr>(named.getValue());
    if (!array || isa<DenseElementsAttr>(array))
      continue;
    auto resource = dyn_cast<DenseResourceElementsAttr>(array);
    if (!resource)
      return op->emitOpError("must hold a dense or dense_resource array");
    if (!dataOf(resource).empty() ||
        (resource.empty() && resource.getData().empty()))
      continue;
    InFlightDiagnostic error = op->emitOpError("uses the resource '");
    error << resource.getRawHandle().getKey() << "', ";
    if (const AsmResourceBlob *blob = resource.getRawHandle().getBlob())
      return error << "whose " << blob->getData().size() << " bytes are not a "
                   << resource.getType();
    return error << "whose data is not in the module";
  }
  return success();
}

bool tile::foldIntoWeights(RewriterBase &rewriter,
                           linalg::TransposeOp transpose) {
  ElementsAttr weights;
  auto type = dyn_cast<RankedTensorType>(transpose.getInit().getType());
  if (!type || !type.hasStaticShape() || type.getRank() < 2 ||
      !matchPattern(transpose.getInput(), m_Constant(&weights)) ||
      dataOf(weights).empty())
    return false;
  // With another kind of use, the object would hold the weights twice.
  for (Operation *user : transpose.getInput().getUsers())
    if (auto other = dyn_cast<linalg::TransposeOp>(user);
        !other || other.getPermutation() != transpose.getPermutation())
      return false;

  SmallVector<int64_t> strides =
      applyPermutation(computeStrides(weights.getShapedType().getShape()),
                       transpose.getPermutation());
  AsmResourceBlob data = allocateArray(type);
  copyStrided(data.getMutableData().data(), dataOf(weights).data(),
              storedBytes(type.getElementType()), type.getShape(), strides);
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      transpose, createArray(type, std::move(data)));
  return true;
}
