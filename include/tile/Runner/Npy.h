// NumPy's .npy format.

#ifndef TILE_RUNNER_NPY_H
#define TILE_RUNNER_NPY_H

#include "tile/Runner/Array.h"

namespace tile {

/// The file is sound, but Tile has no element type for its dtype.
struct ForeignDtypeError : llvm::ErrorInfo<ForeignDtypeError> {
  static char ID; // NOLINT(readability-identifier-naming)

  explicit ForeignDtypeError(StringRef descr) : descr(descr) {}
  /// As `complex64`, where the dtype is a number.
  std::string name() const;
  void log(raw_ostream &os) const override;
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  std::string descr;
};

/// Takes versions 1 to 3, in either byte order and either element order.
llvm::Expected<Array> decodeNpy(StringRef file, MLIRContext *context);

std::string encodeNpy(const Array &array);

/// NumPy's name of an element type, such as `float32`.
std::string numpyName(Type element);

} // namespace tile

#endif // TILE_RUNNER_NPY_H
