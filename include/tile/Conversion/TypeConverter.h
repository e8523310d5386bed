// The LLVM types of a kernel's values.

#ifndef TILE_CONVERSION_TYPECONVERTER_H
#define TILE_CONVERSION_TYPECONVERTER_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "tile/Dialect/Tile/Shapes.h"

namespace tile {

/// Holds f16 and bf16 as i16. LLVM would otherwise convert them, even to move
/// one, with library calls that may be missing or flush subnormals.
class KernelTypeConverter : public LLVMTypeConverter {
public:
  explicit KernelTypeConverter(MLIRContext *context)
      : LLVMTypeConverter(context) {
    addConversion([](FloatType type) -> Type {
      if (isNarrowFloat(type))
        return IntegerType::get(type.getContext(), 16);
      return type;
    });
  }
};

} // namespace tile

#endif // TILE_CONVERSION_TYPECONVERTER_H
