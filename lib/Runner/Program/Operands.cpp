#include "Operands.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace tile;

/// Each one's name and bytes, in the order of Element.
static constexpr std::array<std::pair<StringRef, size_t>, 13> kElements{
    {{"bool", 1},
     {"int8", 1},
     {"int16", 2},
     {"int32", 4},
     {"int64", 8},
     {"uint8", 1},
     {"uint16", 2},
     {"uint32", 4},
     {"uint64", 8},
     {"float16", 2},
     {"bfloat16", 2},
     {"float32", 4},
     {"float64", 8}}};

size_t tile::bytesOf(Element element) {
  return kElements[llvm::to_underlying(element)].second;
}

static Element elementOf(Type type) {
  if (isa<FloatType>(type))
    return type.isF16()    ? Element::Float16
           : type.isBF16() ? Element::BFloat16
           : type.isF32()  ? Element::Float32
                           : Element::Float64;
  if (type.isInteger(1))
    return Element::Bool;
  Element narrowest = type.isUnsignedInteger() ? Element::UInt8 : Element::Int8;
  return static_cast<Element>(llvm::to_underlying(narrowest) +
                              llvm::Log2_64(Array::elementBytes(type)));
}

std::vector<Operand> tile::declareOperands(const KernelInterface &kernel) {
  std::vector<Operand> operands;
  unsigned arguments = kernel.numArguments();
  for (unsigned position :
       llvm::seq(arguments + kernel.signature.getNumResults())) {
    Type type = kernel.typeOf(position);
    auto buffer = dyn_cast<MemRefType>(type);
    bool isStrided = buffer && !buffer.getLayout().isIdentity();
    operands.push_back(
        {position < arguments ? kernel.names[position] : "",
         elementOf(getElementTypeOrSelf(type)), shapeOf(type),
         isStrided ? Shape(buffer.getStridesAndOffset().first) : Shape(),
         position < arguments && !isa<ShapedType>(type), buffer != nullptr,
         kernel.isWritten(position)});
  }
  return operands;
}

bool tile::hasTypeOf(const ArrayView &array, const Operand &operand) {
  return array.element == operand.element &&
         llvm::equal(array.shape, operand.shape,
                     [](int64_t given, int64_t declared) {
                       return given >= 0 && mayBeEqual(given, declared);
                     });
}

static int64_t rowMajorStride(ArrayRef<int64_t> shape, unsigned dim) {
  return llvm::product_of(shape.drop_front(dim + 1));
}

int64_t tile::strideOf(const ArrayView &array, unsigned dim) {
  return array.strides.empty() ? rowMajorStride(array.shape, dim)
                               : array.strides[dim];
}

bool tile::hasLayoutOf(const ArrayView &array, const Operand &operand) {
  if (llvm::is_contained(array.shape, 0))
    return true;
  for (auto [dim, extent] : llvm::enumerate(array.shape)) {
    int64_t needed = operand.strides.empty() ? rowMajorStride(array.shape, dim)
                                             : operand.strides[dim];
    if (extent != 1 && !mayBeEqual(needed, strideOf(array, dim)))
      return false;
  }
  return reinterpret_cast<uintptr_t>(array.data) % bytesOf(array.element) == 0;
}

static std::pair<intptr_t, intptr_t> spanOf(const ArrayView &array) {
  if (llvm::is_contained(array.shape, 0))
    return {0, 0};
  auto width = static_cast<intptr_t>(bytesOf(array.element));
  intptr_t first = reinterpret_cast<intptr_t>(array.data), end = first + width;
  for (auto [dim, extent] : llvm::enumerate(array.shape)) {
    intptr_t reach = (extent - 1) * strideOf(array, dim) * width;
    (reach < 0 ? first : end) += reach;
  }
  return {first, end};
}

bool tile::mayOverlap(const ArrayView &lhs, const ArrayView &rhs) {
  auto [lhsFirst, lhsEnd] = spanOf(lhs);
  auto [rhsFirst, rhsEnd] = spanOf(rhs);
  return lhs.isOnDevice == rhs.isOnDevice && lhsFirst < rhsEnd &&
         rhsFirst < lhsEnd;
}

std::string tile::describeShape(ArrayRef<int64_t> shape) {
  auto extents = llvm::map_range(shape, [](int64_t extent) {
    return ShapedType::isDynamic(extent) ? "?" : std::to_string(extent);
  });
  return "(" + llvm::join(llvm::to_vector(extents), ", ") +
         (shape.size() == 1 ? ",)" : ")");
}

std::string tile::describeType(Element element, ArrayRef<int64_t> shape) {
  return kElements[llvm::to_underlying(element)].first.str() + " of shape " +
         describeShape(shape);
}

/// Calls back with the places of each element in the array and in its copy.
static void pairUp(const ArrayView &array,
                   function_ref<void(char *, size_t)> callback) {
  auto width = static_cast<int64_t>(bytesOf(array.element));
  Shape strides;
  for (unsigned dim : llvm::seq(array.shape.size()))
    strides.push_back(strideOf(array, dim));
  forEachOffset(array.shape, strides, [&](size_t position, int64_t offset) {
    callback(array.data + offset * width, position * width);
  });
}

llvm::Expected<Array> tile::copyOf(const ArrayView &array, Type element) {
  llvm::Expected<Array> copy = Array::filled(element, array.shape, 0);
  if (copy)
    pairUp(array, [&](char *theirs, size_t ours) {
      std::memcpy(&copy->bytes[ours], theirs, bytesOf(array.element));
    });
  return copy;
}

void tile::copyBack(const Array &copy, const ArrayView &array) {
  pairUp(array, [&](char *theirs, size_t ours) {
    std::memcpy(theirs, &copy.bytes[ours], bytesOf(array.element));
  });
}
