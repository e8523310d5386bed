// The dialect's rules for shapes and element types.

#ifndef TILE_DIALECT_TILE_SHAPES_H
#define TILE_DIALECT_TILE_SHAPES_H

#include "mlir/IR/BuiltinTypes.h"
#include "tile/Namespace.h"

#include <optional>

namespace tile {

using Shape = SmallVector<int64_t, 4>;

/// A scalar's shape is empty.
ArrayRef<int64_t> shapeOf(Type type);

/// A dynamic extent does not count, though its marker is negative.
bool isNegativeExtent(int64_t extent);

/// Whether two extents can be equal at run time.
bool mayBeEqual(int64_t lhs, int64_t rhs);

/// Aligns at the right and stretches static ones. Where static extents clash
/// the first wins, so that a builder leaves the error to the verifier.
Shape broadcastShapes(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs);

/// The broadcast of the operands; a scalar if all of them are.
Type inferElementwiseType(ArrayRef<Type> operands);

/// The type of dot's or sum's result, from the operands' broadcast type.
Type inferReductionType(Type terms, std::optional<int64_t> axis);

/// Whether a reduction is written with `keep`, and so has its operands' rank.
bool keepsAxis(Operation *reduction);

RankedTensorType inferMatmulType(Type lhs, Type rhs);

/// f32 for f16 and bf16, i32 for i8 and i16, and otherwise `element`.
Type accumulatorType(Type element);

/// Whether `type` is f16 or bf16, which compute in f32.
bool isNarrowFloat(Type type);

} // namespace tile

#endif // TILE_DIALECT_TILE_SHAPES_H
