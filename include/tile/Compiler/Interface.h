// A compiled kernel as its caller sees it.

#ifndef TILE_COMPILER_INTERFACE_H
#define TILE_COMPILER_INTERFACE_H

#include "mlir/IR/BuiltinOps.h"
#include "tile/Namespace.h"

#include <string>
#include <vector>

namespace tile {

/// One parameter of a kernel's C function.
struct Parameter {
  enum class Kind : uint8_t { Scalar, Data, Extent, Stride, Stream };

  Kind kind;
  /// The argument's position, or the number of arguments plus the result's.
  unsigned operand;
  /// The dimension of an extent or stride.
  unsigned dim = 0;
};

struct KernelError {
  std::string message;
  Location location;
  /// Whether the check leaves two extents, with `recordExtents`.
  bool hasExtents;
};

/// Valid while the context of the compiled module lives.
struct KernelInterface {
  std::string symbol;
  /// The function's type in the source.
  FunctionType signature;
  /// The arguments' names in the source, empty where unknown.
  std::vector<std::string> names;
  /// The memref arguments that the kernel may write.
  std::vector<int64_t> written;
  /// A result, and an argument that the caller may pass in its place.
  std::vector<std::pair<int64_t, int64_t>> inPlace;
  /// Code n is error n - 1.
  std::vector<KernelError> errors;
  /// Whether this only gives the dynamic result extents of another kernel.
  bool isShapeFunction = false;
  /// Whether its pointers are device pointers, and a CUDA stream comes last.
  bool takesStream = false;
  /// Whether it follows tileSetThreads.
  bool usesThreads = false;

  unsigned numArguments() const { return signature.getNumInputs(); }
  /// The type of an argument, or past those of a result.
  Type typeOf(unsigned operand) const;
  bool isWritten(unsigned operand) const;
  std::vector<Parameter> parameters() const;
};

/// The kernels of a module that a pipeline has lowered.
std::vector<KernelInterface> readInterfaces(ModuleOp lowered);

/// Declarations for C and C++, with each kernel's error messages.
std::string createHeader(ArrayRef<KernelInterface> kernels);

} // namespace tile

#endif // TILE_COMPILER_INTERFACE_H
