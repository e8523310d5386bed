// The LLVM types of a kernel's values.

#ifndef TILE_CONVERSION_TYPECONVERTER_H
#define TILE_CONVERSION_TYPECONVERTER_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/IR/PatternMatch.h"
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
    addConversion([](VectorType type) -> std::optional<Type> {
      if (type.getRank() != 1 || type.isScalable() ||
          !isNarrowFloat(type.getElementType()))
        return std::nullopt;
      return type.clone(IntegerType::get(type.getContext(), 16));
    });
  }
};

/// `value` as the type that conversion will give it, or that it had before.
Value castUnrealized(ImplicitLocOpBuilder &b, Value value, Type type);

/// The pointer to a buffer's first element.
Value createAddress(ImplicitLocOpBuilder &b, Value buffer);

/// Readies the scalar ops under `root` for that converter, applies `patterns`
/// and those of the upstream dialects that kernels use, and leaves only LLVM
/// and NVVM.

LogicalResult convertToLLVM(Operation *root, KernelTypeConverter &converter,
                            RewritePatternSet patterns);

} // namespace tile

#endif // TILE_CONVERSION_TYPECONVERTER_H
