// A tensor that is built piece by piece, as stores to one buffer.

#ifndef TILE_LIB_TRANSFORMS_BUFFERS_INSERTIONS_H
#define TILE_LIB_TRANSFORMS_BUFFERS_INSERTIONS_H

#include "mlir/IR/Operation.h"
#include "tile/Namespace.h"

namespace tile {

/// Replaces each chain of tensor.insert_slice and tensor.insert ops, such as a
/// concatenation becomes. Upstream's analysis takes cubic time in their length.
void storeInsertions(Operation *root);

/// Replaces a tensor.extract or extract_slice by a load from `buffer`.
void loadPart(Operation *extraction, Value buffer);

/// Stores to `buffer` what a tensor.insert or insert_slice inserts.
void storePart(Operation *insertion, Value buffer, Operation *before);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_BUFFERS_INSERTIONS_H
