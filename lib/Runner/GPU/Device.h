// Calls of an nvvm object that stays loaded between them.

#ifndef TILE_LIB_RUNNER_GPU_DEVICE_H
#define TILE_LIB_RUNNER_GPU_DEVICE_H

#include "../Call.h"
#include "tile/Runner/Jit.h"

#include <mutex>

namespace tile {

/// While it lives, the runtime library talks to the emulator or to a GPU, and
/// for this thread alone.
class DeviceTurn {
public:
  /// The emulator acts as a GPU with those tensor cores.
  explicit DeviceTurn(bool emulate, StringRef tensorCores = "");
  ~DeviceTurn();

private:
  std::scoped_lock<std::mutex> lock;
  bool emulate;
};

/// Copies the call's buffers to the device and back. It needs a turn.
llvm::Error callWithCopies(const Jit &jit, Call &call);

} // namespace tile

#endif // TILE_LIB_RUNNER_GPU_DEVICE_H
