// One compiled function that needs no module or context, and can be stored and
// called again and again, on any target.

#ifndef TILE_RUNNER_PROGRAM_H
#define TILE_RUNNER_PROGRAM_H

#include "tile/Compiler/Interface.h"
#include "tile/Runner/Run.h"

namespace tile {

/// The elements of arrays, as their owners name them.
enum class Element : uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64
};

/// A caller's array, where it lies. A scalar has an empty shape.
struct ArrayView {
  char *data;
  Element element;
  ArrayRef<int64_t> shape;
  /// In elements. Empty stands for row-major.
  ArrayRef<int64_t> strides;
  bool isOnDevice;
};

/// An argument or a result, as the source declares it.
struct Operand {
  /// Empty where the source has none.
  std::string name;
  Element element;
  ArrayRef<int64_t> shape;
  /// Empty stands for row-major.
  Shape strides;
  /// Whether it is an argument that is passed by value.
  bool isScalar;
  bool isBuffer;
  bool isWritten;
};

class Program {
public:
  /// Compiles `entry` for this machine, and passes on the bytes that `load`
  /// takes, in pieces. Errors go to the function's context.
  static LogicalResult compile(func::FuncOp entry,
                               const CompileOptions &options,
                               function_ref<void(StringRef)> write);
  /// All that `compile` takes from this machine. Its bytes load only where this
  /// is the same.
  static std::string describeMachine(const CompileOptions &options);
  static llvm::Expected<std::unique_ptr<Program>> load(StringRef bytes,
                                                       unsigned vlen);
  ~Program();

  StringRef name() const;
  bool prints() const;
  unsigned numArguments() const;
  /// The arguments, then the results.
  ArrayRef<Operand> operands() const { return declared; }

  /// Whether an argument of the right type can be passed where it lies: it is
  /// aligned, has strides that the function takes, and overlaps no other that
  /// is written.
  bool takesInPlace(ArrayRef<ArrayView> arguments, unsigned position) const;

  /// Checks the arguments, and gives the results' dynamic extents in order.
  llvm::Error resultExtents(ArrayRef<ArrayView> arguments, void *stream,
                            int64_t *extents) const;

  /// Takes the arguments and then the results. Threads may call it at once. On
  /// a GPU, device arrays are used on `stream`, and host arrays are copied.
  llvm::Error call(ArrayRef<ArrayView> arrays, void *stream) const;

private:
  struct Function;
  struct State;

  Program();
  llvm::Error check(ArrayRef<ArrayView> arrays) const;
  llvm::Error invoke(const Function &function, ArrayRef<ArrayView> arrays,
                     void *stream) const;
  llvm::Error invokeOnCopies(const Function &function,
                             ArrayRef<ArrayView> arrays) const;

  std::unique_ptr<State> state;
  std::vector<Operand> declared;
};

} // namespace tile

#endif // TILE_RUNNER_PROGRAM_H
