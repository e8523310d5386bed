// A kernel's C function: its parameters, its one exit and its scratch memory.

#ifndef TILE_LIB_CONVERSION_KERNELTOLLVM_CFUNCTION_H
#define TILE_LIB_CONVERSION_KERNELTOLLVM_CFUNCTION_H

#include "tile/Conversion/Passes.h"
#include "tile/Conversion/TypeConverter.h"

namespace tile {

/// Replaces `function`, whose control flow is already branches, by an llvm.func
/// with the same body.
LogicalResult createCFunction(func::FuncOp function,
                              const KernelTypeConverter &converter,
                              const ConvertKernelToLLVMPassOptions &options);

} // namespace tile

#endif // TILE_LIB_CONVERSION_KERNELTOLLVM_CFUNCTION_H
