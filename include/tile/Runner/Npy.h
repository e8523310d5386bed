// NumPy's .npy format.

#ifndef TILE_RUNNER_NPY_H
#define TILE_RUNNER_NPY_H

#include "tile/Runner/Array.h"

namespace tile {

/// Takes versions 1 to 3, in either byte order and either element order.
llvm::Expected<Array> decodeNpy(StringRef file, MLIRContext *context);

std::string encodeNpy(const Array &array);

/// NumPy's name of an element type, such as `float32`.
std::string numpyName(Type element);

} // namespace tile

#endif // TILE_RUNNER_NPY_H
