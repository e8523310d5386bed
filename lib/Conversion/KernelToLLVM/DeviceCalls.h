// The host's side of a GPU kernel, as calls of the runtime library.

#ifndef TILE_LIB_CONVERSION_KERNELTOLLVM_DEVICECALLS_H
#define TILE_LIB_CONVERSION_KERNELTOLLVM_DEVICECALLS_H

#include "tile/Conversion/Passes.h"
#include "tile/Conversion/TypeConverter.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

class DeviceCalls {
public:
  /// `entry` is the first block of the function that makes the calls.
  DeviceCalls(ModuleOp module, const KernelTypeConverter &converter,
              Block *entry, Value stream);

  /// Launches, waits, loads from device memory and the addresses of constants.
  static bool handles(Operation *op);

  /// The runtime's status, and the loaded value or the address, if any.
  std::pair<Value, Value> lower(ScalarBuilder &b, Operation *op);

private:
  Value call(ScalarBuilder &b, StringRef callee, ValueRange arguments);
  Value frameSlot(ScalarBuilder &b, Type type);
  Value text(ScalarBuilder &b, StringRef contents);
  Value launch(ScalarBuilder &b, gpu::LaunchFuncOp launch);

  ModuleOp module;
  const KernelTypeConverter &converter;
  Block *entry;
  Value stream;
  Type pointer;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_KERNELTOLLVM_DEVICECALLS_H
