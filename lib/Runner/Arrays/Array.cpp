#include "tile/Runner/Array.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/xxhash.h"

#include <cmath>
#include <unistd.h>

using namespace tile;

Type Array::storedType(Type element) {
  if (element.isIndex())
    return IntegerType::get(element.getContext(), 64);
  if (element.isSignedInteger() || element.isInteger(1))
    return IntegerType::get(element.getContext(),
                            element.getIntOrFloatBitWidth());
  return element;
}

size_t Array::elementBytes(Type element) {
  return element.isIndex()
             ? 8
             : llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

bool Array::fitsInMemory(uint64_t bytes) {
  return bytes <=
         static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

llvm::Expected<Array> Array::filled(Type element, ArrayRef<int64_t> shape,
                                    char byte) {
  Array array{storedType(element), Shape(shape), ""};
  std::optional<int64_t> bytes = static_cast<int64_t>(elementBytes(element));
  for (int64_t extent : shape)
    bytes = bytes && extent >= 0
                ? llvm::checkedMul(*bytes, std::max<int64_t>(extent, 1))
                : std::nullopt;
  if (bytes && llvm::is_contained(shape, 0))
    return array;
  if (!bytes || !fitsInMemory(*bytes))
    return llvm::createStringError("an array of " + array.typeName() +
                                   " does not fit in memory");
  array.bytes.assign(*bytes, byte);
  return array;
}

uint64_t Array::bits(size_t position) const {
  uint64_t value = 0;
  size_t width = elementBytes(element);
  std::memcpy(&value, &bytes[position * width], width);
  return value;
}

void Array::setBits(size_t position, uint64_t value) {
  size_t width = elementBytes(element);
  std::memcpy(&bytes[position * width], &value, width);
}

double Array::real(size_t position) const {
  auto type = cast<FloatType>(element);
  return APFloat(type.getFloatSemantics(),
                 APInt(type.getWidth(), bits(position)))
      .convertToDouble();
}

std::string Array::typeName() const {
  std::string name;
  llvm::raw_string_ostream os(name);
  for (int64_t extent : shape)
    os << extent << 'x';
  os << element;
  return name;
}

static bool isNaN(const Array &array, size_t position) {
  auto type = dyn_cast<FloatType>(array.element);
  if (!type)
    return false;
  uint64_t magnitude = llvm::maskTrailingOnes<uint64_t>(type.getWidth() - 1);
  uint64_t infinity = magnitude & ~llvm::maskTrailingOnes<uint64_t>(
                                      type.getFPMantissaWidth() - 1);
  return (array.bits(position) & magnitude) > infinity;
}

std::string Array::summary() const {
  constexpr size_t kShownWhole = 64, kShownOfMany = 6;
  std::string text = typeName() + (shape.empty() ? " = " : " = [");
  llvm::raw_string_ostream os(text);
  size_t shown = size() <= kShownWhole ? size() : kShownOfMany;
  for (size_t i : llvm::seq(shown)) {
    os << (i == 0 ? "" : " ");
    if (isNaN(*this, i))
      os << "nan";
    else if (isa<FloatType>(element))
      os << llvm::format(element.isF64() ? "%.17g" : "%.9g", real(i));
    else if (element.isUnsignedInteger())
      os << bits(i);
    else
      os << llvm::SignExtend64(bits(i), 8 * elementBytes(element));
  }
  if (shown == size())
    return text + (shape.empty() ? "" : "]");
  // All NaNs hash alike, which takes a copy only if there is one.
  std::optional<Array> canonical;
  for (size_t i : llvm::seq(size()))
    if (isNaN(*this, i))
      (canonical ? *canonical : canonical.emplace(*this))
          .setBits(i, UINT64_MAX);
  os << " ...] hash "
     << llvm::format_hex_no_prefix(
            llvm::xxh3_64bits(canonical ? canonical->bytes : bytes), 16);
  return text;
}

std::optional<size_t> tile::firstDifference(const Array &lhs,
                                            const Array &rhs) {
  if (lhs.bytes != rhs.bytes)
    for (size_t i : llvm::seq(lhs.size()))
      if (lhs.bits(i) != rhs.bits(i) && !(isNaN(lhs, i) && isNaN(rhs, i)))
        return i;
  return std::nullopt;
}

void tile::forEachOffset(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides,
                         function_ref<void(size_t, int64_t)> callback) {
  if (llvm::is_contained(shape, 0))
    return;
  Shape indices(shape.size());
  int64_t offset = 0;
  for (size_t position = 0, count = ShapedType::getNumElements(shape);
       position < count; ++position) {
    callback(position, offset);
    for (size_t dim = shape.size(); dim-- > 0;) {
      offset += strides[dim];
      if (++indices[dim] < shape[dim])
        break;
      offset -= strides[dim] * std::exchange(indices[dim], 0);
    }
  }
}
