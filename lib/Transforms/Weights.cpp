#include "Weights.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace tile;

static int64_t bytesOf(Type element) {
  return element.isIndex()
             ? 8
             : llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

/// Null unless the resource has exactly the data that its type needs.
static const AsmResourceBlob *blobOf(DenseResourceElementsAttr resource) {
  const AsmResourceBlob *blob = resource.getRawHandle().getBlob();
  Type element = resource.getElementType();
  bool fits = blob && element.isIntOrIndexOrFloat() &&
              static_cast<int64_t>(blob->getData().size()) ==
                  resource.getNumElements() * bytesOf(element);
  return fits ? blob : nullptr;
}

LogicalResult tile::checkWeights(Operation *op) {
  for (NamedAttribute named : op->getAttrs()) {
    auto array = dyn_cast<ElementsAttr>(named.getValue());
    if (!array || isa<DenseElementsAttr>(array))
      continue;
    auto resource = dyn_cast<DenseResourceElementsAttr>(array);
    if (!resource)
      return op->emitOpError("must hold a dense or dense_resource array");
    if (blobOf(resource))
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

void tile::inlineResources(Operation *op) {
  for (NamedAttribute named : op->getAttrDictionary()) {
    auto resource = dyn_cast<DenseResourceElementsAttr>(named.getValue());
    const AsmResourceBlob *blob = resource ? blobOf(resource) : nullptr;
    if (!blob)
      continue;
    ShapedType type = resource.getType();
    // A resource gives each i1 a byte, where a dense array packs them.
    op->setAttr(
        named.getName(),
        type.getElementType().isInteger(1)
            ? DenseElementsAttr::get(type, SmallVector<bool>(blob->getData()))
            : DenseElementsAttr::getFromRawBuffer(type, blob->getData()));
  }
}

bool tile::foldIntoWeights(RewriterBase &rewriter,
                           linalg::TransposeOp transpose) {
  DenseElementsAttr weights;
  // With another use, the object would hold the weights twice.
  if (!matchPattern(transpose.getInput(), m_Constant(&weights)) ||
      !transpose.getInput().hasOneUse() || weights.isSplat() ||
      !weights.getElementType().isIntOrFloat() ||
      weights.getElementType().isInteger(1) || weights.empty())
    return false;
  auto type = dyn_cast<RankedTensorType>(transpose.getInit().getType());
  if (!type || !type.hasStaticShape())
    return false;

  int64_t size = bytesOf(type.getElementType());
  SmallVector<int64_t> strides = applyPermutation(
      computeStrides(weights.getType().getShape()), transpose.getPermutation());
  std::vector<char> data;
  data.reserve(weights.getRawData().size());
  for (int64_t position : llvm::seq(type.getNumElements())) {
    int64_t source = 0;
    for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
      source += position % type.getDimSize(dim) * strides[dim];
      position /= type.getDimSize(dim);
    }
    llvm::append_range(data, weights.getRawData().slice(source * size, size));
  }
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      transpose, DenseElementsAttr::getFromRawBuffer(type, data));
  return true;
}
