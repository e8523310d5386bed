// The device's side of tileGpuLaunchLong.

#ifndef TILE_LIB_CONVERSION_GPUTONVVM_LONGPARAMETERS_H
#define TILE_LIB_CONVERSION_GPUTONVVM_LONGPARAMETERS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace tile {

/// Makes each kernel with more parameters than CUDA allows load the excess from
/// device memory, and adds the kernel that stores them there.
void shortenParameterLists(mlir::gpu::GPUModuleOp kernels);

} // namespace tile

#endif // TILE_LIB_CONVERSION_GPUTONVVM_LONGPARAMETERS_H
