// Calls in and out through upstream's memref descriptors.

#ifndef TILE_LIB_CONVERSION_KERNELTOLLVM_DESCRIPTORS_H
#define TILE_LIB_CONVERSION_KERNELTOLLVM_DESCRIPTORS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tile/Conversion/TypeConverter.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// A call of the C function `name`, which is declared if need be. Null after an
/// error.
LLVM::CallOp createCCall(ScalarBuilder &b, ModuleOp module, StringRef name,
                         ValueRange arguments, Type result = {});

LogicalResult lowerExternalCalls(ModuleOp module,
                                 const KernelTypeConverter &converter);

/// Adds `_mlir_ciface_NAME`, which calls the C function `kernel`.
LogicalResult addDescriptorEntry(LLVM::LLVMFuncOp kernel,
                                 const KernelTypeConverter &converter);

} // namespace tile

#endif // TILE_LIB_CONVERSION_KERNELTOLLVM_DESCRIPTORS_H
