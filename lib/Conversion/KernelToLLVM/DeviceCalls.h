// The host's side of a GPU kernel, as calls of the runtime library.

#ifndef TILE_LIB_CONVERSION_KERNELTOLLVM_DEVICECALLS_H
#define TILE_LIB_CONVERSION_KERNELTOLLVM_DEVICECALLS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tile/Conversion/Passes.h"
#include "tile/Conversion/TypeConverter.h"
#include "tile/Dialect/Tile/TensorCores.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

class DeviceCalls {
public:
  /// `entry` is the first block of the function that makes the calls.
  DeviceCalls(ModuleOp module, const KernelTypeConverter &converter,
              Block *entry, Value stream);

  /// Launches, waits, loads from device memory and the addresses of constants.
  static bool handles(Operation *op);

  /// Finds the constants on the device, and returns the runtime's status. It
  /// must dominate every use of one.
  Value placeConstants(ScalarBuilder &b);

  /// Returns the runtime's status.
  Value requireFamily(ScalarBuilder &b, const TensorCoreFamily &family);
  /// The runtime's status, and the address of the host's copy of the record.
  std::pair<Value, Value> readStatus(ScalarBuilder &b, ReadStatusOp read);

  /// The runtime's status if it was called, and the loaded value or the
  /// address, if any.
  std::pair<Value, Value> lower(ScalarBuilder &b, Operation *op);

private:
  Value call(ScalarBuilder &b, StringRef callee, ValueRange arguments);
  Value frameSlot(ScalarBuilder &b, Type type);
  Value text(ScalarBuilder &b, StringRef contents);
  Value passParameters(ScalarBuilder &b, ValueRange values);
  Value launch(ScalarBuilder &b, gpu::LaunchFuncOp launch);

  ModuleOp module;
  const KernelTypeConverter &converter;
  Block *entry;
  Value stream;
  Type pointer;
  SymbolTable symbols;
  /// The constants' block of device memory, and each one's offset in it.
  Value constants;
  DenseMap<StringAttr, int64_t> offsets;
  /// All launches share one word for each parameter, and one table of the
  /// words' addresses. Both grow with the longest list so far.
  LLVM::AllocaOp words, table;
  int32_t numWords = 0;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_KERNELTOLLVM_DEVICECALLS_H
