// A function's buffers, and the attributes that describe them.

#ifndef TILE_TRANSFORMS_INTERFACE_H
#define TILE_TRANSFORMS_INTERFACE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Namespace.h"

namespace tile {

/// The buffer in which a caller passes a tile or a scalar.
MemRefType bufferFor(Type value);

/// `type` with its integers, or those of its elements, of this signedness.
Type withSignedness(Type type, IntegerType::SignednessSemantics signedness);
inline Type withoutSign(Type type) {
  return withSignedness(type, IntegerType::Signless);
}

/// The positions of the memref arguments that `function` may write.
SmallVector<int64_t> writtenArguments(func::FuncOp function);

/// Fails unless the function has none of the attributes of Attributes.h, or has
/// them as binding leaves them. A source file may hold any attributes at all.
LogicalResult verifyInterfaceAttributes(func::FuncOp function);

/// The C interface lets a result be the same array as an argument. This gives
/// all the buffers that may be one array the same name.
using Twins = DenseMap<Value, Value>;
Twins twinsOf(func::FuncOp function);

} // namespace tile

#endif // TILE_TRANSFORMS_INTERFACE_H
