// The interface through which an op gives its derivative.

#ifndef TILE_TRANSFORMS_AUTODIFF_DIFFERENTIABLE_H
#define TILE_TRANSFORMS_AUTODIFF_DIFFERENTIABLE_H

#include "mlir/IR/OpDefinition.h"
#include "tile/Transforms/AutoDiff/Sweep.h"

#include "tile/Transforms/AutoDiff/Differentiable.h.inc"

#endif // TILE_TRANSFORMS_AUTODIFF_DIFFERENTIABLE_H
