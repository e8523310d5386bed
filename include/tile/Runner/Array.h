// The values that go into and come out of a kernel.

#ifndef TILE_RUNNER_ARRAY_H
#define TILE_RUNNER_ARRAY_H

#include "tile/Dialect/Tile/Shapes.h"
#include "llvm/Support/Error.h"

#include <string>

namespace tile {

/// Row-major, little-endian elements. A scalar has an empty shape, and an i1 is
/// a byte of 0 or 1.
struct Array {
  Type element;
  Shape shape;
  std::string bytes;

  /// Refuses a size that overflows or that the machine's memory cannot hold.
  static llvm::Expected<Array> filled(Type element, ArrayRef<int64_t> shape,
                                      char byte);

  size_t size() const { return bytes.size() / elementBytes(element); }
  uint64_t bits(size_t position) const;
  void setBits(size_t position, uint64_t value);
  /// The value of a float element.
  double real(size_t position) const;

  /// As `64x32xf32`.
  std::string typeName() const;
  /// The values if there are few, else the first ones and a hash of the bits.
  std::string summary() const;

  /// The element of an array that holds such values: an index is an i64, and a
  /// signed integer is signless.
  static Type storedType(Type element);
  static size_t elementBytes(Type element);
  static bool fitsInMemory(uint64_t bytes);
};

/// The first position at which two arrays of one type differ. All NaNs are
/// equal.
std::optional<size_t> firstDifference(const Array &lhs, const Array &rhs);

/// Calls back with each element's row-major position and its offset under
/// `strides`, in elements.
void forEachOffset(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides,
                   function_ref<void(size_t, int64_t)> callback);

/// The argument that a `--input` stands for: a .npy file, a number, or
/// `random:64x32`, which depends only on `seed`.
llvm::Expected<Array> parseInput(StringRef text, Type type, uint64_t seed);

/// Fails, naming the cure, unless such an array can be an argument of `type`.
/// `text` says where the array is from.
llvm::Error checkInput(StringRef text, Type element, ArrayRef<int64_t> shape,
                       Type type);

/// Words an error from reading the file `text` for an argument of `type`.
llvm::Error explainUnreadable(StringRef text, Type type, llvm::Error error);

} // namespace tile

#endif // TILE_RUNNER_ARRAY_H
