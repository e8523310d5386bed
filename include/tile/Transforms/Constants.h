// The bytes of constant arrays. Large ones are resources: those are never
// hashed as attributes, and no upstream fold makes a second copy of one.

#ifndef TILE_TRANSFORMS_CONSTANTS_H
#define TILE_TRANSFORMS_CONSTANTS_H

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "tile/Namespace.h"

namespace tile {

/// An array of fewer bytes is a `dense` attribute.
constexpr size_t kLargeConstantBytes = 4096;

/// The bytes that a static array or a scalar takes in memory.
int64_t storedBytes(Type type);

/// An array's elements as they lie in memory. Empty if the attribute does not
/// hold them so: a splat, a dense array of i1, or a resource without its data.
ArrayRef<char> dataOf(Attribute array);

/// Room for the elements of a static array or a scalar.
AsmResourceBlob allocateArray(Type type);

/// Writes in row-major order the elements, of `width` bytes, that lie at these
/// strides from `source`. The rank is at least two. Returns the end of
/// `target`.
char *copyStrided(char *target, const char *source, int64_t width,
                  ArrayRef<int64_t> shape, ArrayRef<int64_t> strides);

/// An attribute that takes over `data`. Equal data is kept once in a context.
ElementsAttr createArray(ShapedType type, AsmResourceBlob data);

} // namespace tile

#endif // TILE_TRANSFORMS_CONSTANTS_H
