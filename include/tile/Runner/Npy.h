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

/// What a file says before its elements, for a reader that gets it in pieces.
struct NpyHeader {
  static constexpr size_t kMaxTextBytes = 1 << 16;
  static constexpr size_t kMaxBytes = 12 + kMaxTextBytes;

  /// `front` is all of a file of `fileBytes`, or at least its first kMaxBytes.
  static llvm::Expected<NpyHeader> decode(StringRef front, uint64_t fileBytes,
                                          MLIRContext *context);
  static std::string encode(const Array &array);

  /// `read` fills its argument with the `dataBytes` that follow the header.
  llvm::Expected<Array>
  readArray(function_ref<llvm::Error(MutableArrayRef<char>)> read) const;

  Type element;
  Shape shape;
  bool isFortran, isBigEndian;
  uint64_t headerBytes, dataBytes;
};

/// Takes versions 1 to 3, in either byte order and either element order.
llvm::Expected<Array> decodeNpy(StringRef file, MLIRContext *context);

std::string encodeNpy(const Array &array);

/// NumPy's name of an element type, such as `float32`.
std::string numpyName(Type element);

} // namespace tile

#endif // TILE_RUNNER_NPY_H
