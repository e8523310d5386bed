// The forms of tile-run's --input.

#include "tile/Runner/Array.h"

#include "../Call.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Runner/Npy.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <random>

using namespace tile;
using llvm::createStringError;

static std::string nameOf(Type type) {
  std::string name;
  llvm::raw_string_ostream(name) << type;
  return name;
}

static uint64_t floatBits(FloatType type, double value) {
  APFloat number(value);
  bool isInexact = false;
  number.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                 &isInexact);
  return number.bitcastToAPInt().getZExtValue();
}

/// Floats are uniform in [-1, 1), and integers take all their values.
static llvm::Expected<Array> randomArray(StringRef extents, Type type,
                                         uint64_t seed) {
  Shape shape;
  if (extents.empty() && !ShapedType::isDynamicShape(shapeOf(type))) {
    shape = Shape(shapeOf(type));
  } else {
    for (StringRef extent : llvm::split(extents, 'x'))
      if (extent.getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
        return createStringError("give the shape, as in random:64x32");
  }
  llvm::Expected<Array> array =
      Array::filled(getElementTypeOrSelf(type), shape, 0);
  if (!array)
    return array;
  std::mt19937_64 generator(seed);
  auto real = dyn_cast<FloatType>(array->element);
  uint64_t mask = array->element.isInteger(1) ? 1 : UINT64_MAX;
  for (size_t i : llvm::seq(array->size())) {
    uint64_t bits = generator();
    array->setBits(
        i, real ? floatBits(real, static_cast<double>(bits >> 11) * 0x1p-52 - 1)
                : bits & mask);
  }
  return array;
}

static bool isTruthValue(StringRef text) {
  return text == "true" || text == "false";
}

static llvm::Expected<uint64_t> numberBits(StringRef text, Type element) {
  if (auto real = dyn_cast<FloatType>(element)) {
    APFloat number(real.getFloatSemantics());
    if (llvm::Error error =
            number.convertFromString(text, APFloat::rmNearestTiesToEven)
                .takeError())
      return error;
    return number.bitcastToAPInt().getZExtValue();
  }
  unsigned width = Array::storedType(element).getIntOrFloatBitWidth();
  if (width == 1 && isTruthValue(text))
    return text == "true";
  if (width == 1 || element.isUnsignedInteger()) {
    if (uint64_t value = 0;
        !text.getAsInteger(10, value) && llvm::isUIntN(width, value))
      return value;
  } else if (int64_t value = 0;
             !text.getAsInteger(10, value) && llvm::isIntN(width, value)) {
    return value;
  }
  return createStringError(text + " is not a value of " + nameOf(element));
}

/// A number fills an array whose shape is static.
static llvm::Expected<Array> numberArray(StringRef text, Type type) {
  if (ShapedType::isDynamicShape(shapeOf(type)))
    return createStringError("a number gives no shape for " + nameOf(type) +
                             "; pass a .npy file or random:SHAPE");
  uint64_t bits = 0;
  if (llvm::Error error =
          numberBits(text, getElementTypeOrSelf(type)).moveInto(bits))
    return error;
  llvm::Expected<Array> array =
      Array::filled(getElementTypeOrSelf(type), shapeOf(type), 0);
  if (array)
    for (size_t i : llvm::seq(array->size()))
      array->setBits(i, bits);
  return array;
}

static llvm::Error wrongDtype(StringRef text, StringRef given, Type type) {
  std::string wanted = numpyName(getElementTypeOrSelf(type));
  return createStringError("'" + text + "' holds " + given + ", but " +
                           nameOf(type) + " needs " + wanted +
                           "; save it with astype(" +
                           (wanted == "bfloat16" ? "ml_dtypes." : "np.") +
                           wanted + (wanted == "bool" ? "_)" : ")"));
}

llvm::Error tile::explainUnreadable(StringRef text, Type type,
                                    llvm::Error error) {
  return llvm::handleErrors(
      std::move(error),
      [&](const ForeignDtypeError &dtype) {
        return wrongDtype(text, dtype.name(), type);
      },
      [&](const llvm::ErrorInfoBase &other) {
        return createStringError("cannot read '" + text +
                                 "': " + other.message());
      });
}

llvm::Error tile::checkInput(StringRef text, Type element,
                             ArrayRef<int64_t> shape, Type type) {
  if (std::string given = numpyName(element);
      given != numpyName(getElementTypeOrSelf(type)))
    return wrongDtype(text, given, type);
  Array outline{element, Shape(shape), ""};
  if (failed(verifyCompatibleShape(shape, shapeOf(type))))
    return createStringError("'" + text + "' is " + outline.typeName() +
                             ", which does not fit " + nameOf(type) +
                             "; reshape it, or change the function's type");
  if (!Call::fitsInMemory(type, outline))
    return createStringError("with the strides of " + nameOf(type) + ", '" +
                             text + "' does not fit in memory");
  return llvm::Error::success();
}

static llvm::Expected<Array> fileArray(StringRef path, Type type) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  llvm::Expected<Array> array =
      file ? decodeNpy((*file)->getBuffer(), type.getContext())
           : llvm::Expected<Array>(llvm::errorCodeToError(file.getError()));
  if (!array)
    return explainUnreadable(path, type, array.takeError());
  return array;
}

llvm::Expected<Array> tile::parseInput(StringRef text, Type type,
                                       uint64_t seed) {
  double number = 0;
  bool isNumber =
      !text.getAsDouble(number) ||
      (isTruthValue(text) && getElementTypeOrSelf(type).isInteger(1));
  llvm::Expected<Array> array =
      text == "random" || text.starts_with("random:")
          ? randomArray(text.split(':').second, type, seed)
      : isNumber ? numberArray(text, type)
                 : fileArray(text, type);
  if (!array)
    return array;
  if (llvm::Error error = checkInput(text, array->element, array->shape, type))
    return error;
  return array;
}
