// Which values of a function are worth computing while it is compiled.

#ifndef TILE_LIB_COMPILER_CONSTANTPARTS_H
#define TILE_LIB_COMPILER_CONSTANTPARTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Namespace.h"

namespace tile {

struct ConstantParts {
  static ConstantParts of(func::FuncOp function);

  /// The ops whose results depend only on constants, in the function's order.
  SetVector<Operation *> ops;
  /// Those of their results that should become constants.
  SetVector<Value> stored;
};

/// The operands of `op`, and what its regions use from outside.
SetVector<Value> inputsOf(Operation *op);

} // namespace tile

#endif // TILE_LIB_COMPILER_CONSTANTPARTS_H
