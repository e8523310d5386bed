// The outputs of a linalg.generic, one at a time. Back ends take reductions
// that have one accumulator.

#ifndef TILE_LIB_TRANSFORMS_INPUT_OUTPUTS_H
#define TILE_LIB_TRANSFORMS_INPUT_OUTPUTS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "tile/Namespace.h"

namespace tile {

/// The values of a body that `value` is computed from, and itself.
SetVector<Value> sourcesOf(Value value, Block *body);

/// A copy of `op`, which is on tensors, that has only this output. Null if that
/// needs another's accumulator, or the body has effects.
linalg::GenericOp extractOutput(linalg::GenericOp op, OpOperand &output);

/// Reduces a reduction to its one result that is used, such as the maximum of a
/// softmax that torch-mlir computes together with its place.
void dropUnusedResults(linalg::GenericOp op);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_INPUT_OUTPUTS_H
