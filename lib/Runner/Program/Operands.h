// Matching a caller's arrays with what a function declares.

#ifndef TILE_LIB_RUNNER_PROGRAM_OPERANDS_H
#define TILE_LIB_RUNNER_PROGRAM_OPERANDS_H

#include "tile/Runner/Program.h"

namespace tile {

size_t bytesOf(Element element);

std::vector<Operand> declareOperands(const KernelInterface &kernel);

bool hasTypeOf(const ArrayView &array, const Operand &operand);
/// Whether it is aligned, and has the strides that `operand` fixes.
bool hasLayoutOf(const ArrayView &array, const Operand &operand);
/// Whether the stretches of memory that the two span have a byte in common.
bool mayOverlap(const ArrayView &lhs, const ArrayView &rhs);

int64_t strideOf(const ArrayView &array, unsigned dim);

/// As `float32 of shape (?, 4)`.
std::string describeType(Element element, ArrayRef<int64_t> shape);
std::string describeShape(ArrayRef<int64_t> shape);

/// `element` is the array's, as a type.
llvm::Expected<Array> copyOf(const ArrayView &array, Type element);
void copyBack(const Array &copy, const ArrayView &array);

} // namespace tile

#endif // TILE_LIB_RUNNER_PROGRAM_OPERANDS_H
