#include "tile/Transforms/Constants.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace tile;

int64_t tile::storedBytes(Type type) {
  Type element = getElementTypeOrSelf(type);
  return ShapedType::getNumElements(shapeOf(type)) *
         (element.isIndex()
              ? 8
              : llvm::divideCeil(element.getIntOrFloatBitWidth(), 8));
}

ArrayRef<char> tile::dataOf(Attribute array) {
  if (auto dense = dyn_cast_if_present<DenseIntOrFPElementsAttr>(array))
    return dense.isSplat() || dense.getElementType().isInteger(1)
               ? ArrayRef<char>()
               : dense.getRawData();
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(array);
  if (!resource || !resource.getElementType().isIntOrIndexOrFloat() ||
      static_cast<int64_t>(resource.getData().size()) !=
          storedBytes(resource.getType()))
    return {};
  return resource.getData();
}

AsmResourceBlob tile::allocateArray(Type type) {
  return HeapAsmResourceBlob::allocate(storedBytes(type), alignof(uint64_t));
}

/// A few columns at a time, so that a transposed source's lines stay in cache.
template <int64_t Width>
static void copyMatrix(char *target, const char *source, int64_t rows,
                       int64_t columns, int64_t down, int64_t across) {
  constexpr int64_t kColumns = 32;
  for (int64_t first = 0; first < columns; first += kColumns)
    for (int64_t row : llvm::seq(rows))
      for (int64_t column :
           llvm::seq(first, std::min(first + kColumns, columns)))
        std::memcpy(target + (row * columns + column) * Width,
                    source + (row * down + column * across) * Width, Width);
}

char *tile::copyStrided(char *target, const char *source, int64_t width,
                        ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  if (shape.size() > 2) {
    for (int64_t i : llvm::seq(shape[0]))
      target = copyStrided(target, source + i * strides[0] * width, width,
                           shape.drop_front(), strides.drop_front());
    return target;
  }
  std::array copies{copyMatrix<1>, copyMatrix<2>, copyMatrix<4>, copyMatrix<8>};
  copies.at(llvm::Log2_64(width))(target, source, shape[0], shape[1],
                                  strides[0], strides[1]);
  return target + shape[0] * shape[1] * width;
}

ElementsAttr tile::createArray(ShapedType type, AsmResourceBlob data) {
  ArrayRef<char> bytes = data.getData();
  size_t width = storedBytes(type.getElementType());
  if (!bytes.empty() && bytes.drop_front(width) == bytes.drop_back(width))
    bytes = bytes.take_front(width);
  if (bytes.size() < kLargeConstantBytes)
    return type.getElementType().isInteger(1)
               ? DenseElementsAttr::get(type, SmallVector<bool>(bytes))
               : DenseElementsAttr::getFromRawBuffer(type, bytes);

  std::string key =
      "tile_" +
      llvm::utohexstr(llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size())));
  MLIRContext *context = type.getContext();
  auto *known = DenseResourceElementsHandle::getManagerInterface(context)
                    .getBlobManager()
                    .lookup(key);
  if (known && known->getBlob() && known->getBlob()->getData() == bytes)
    return DenseResourceElementsAttr::get(
        type, {known, context->getLoadedDialect<BuiltinDialect>()});
  return DenseResourceElementsAttr::get(type, key, std::move(data));
}
