// Calling a kernel on a GPU or on the emulator, through the runtime library.

#include "Device.h"

#include "tile/Conversion/Targets.h"
#include "tile/Dialect/Tile/TensorCores.h"
#include "tile/Runtime/Emulation.h"
#include "llvm/ADT/ScopeExit.h"

using namespace tile;

static llvm::Error check(int status) {
  return status == 0 ? llvm::Error::success()
                     : llvm::createStringError(tileGpuLastError());
}

/// PTX runs on the chip that it was made for, and on later ones, but tensor
/// cores keep their bits only within a family.
static bool isGpuUnsuited(const CompileOptions &options) {
  const Chip *chip = findChip(options.chip);
  const TensorCoreFamily *family = findTensorCoreFamily(options.tensorCores);
  int capability = 0;
  return (chip && tileGpuComputeCapability(&capability) == 0 &&
          capability < chip->capability) ||
         (family && tileGpuRequireChip(family->oldest, family->newest) != 0);
}

bool tile::usesEmulator(const RunOptions &options) {
  if (options.compile.emulate || options.collectStats)
    return true;
  DeviceTurn turn(/*emulate=*/false);
  std::array<char, 1> name{};
  return tileGpuDeviceName(name.data(), name.size()) != 0 ||
         isGpuUnsuited(options.compile);
}

static llvm::Error callOnDevice(const Jit &jit, Call &call,
                                TileEmulatorCounts *counts, RunResult *timed) {
  // The shapes of the results are for the host.
  auto isOnHost = [&](const Call::Buffer &buffer) {
    return call.kernel.isShapeFunction &&
           buffer.operand >= call.kernel.numArguments();
  };
  std::vector<char *> addresses;
  std::vector<void *> allocations;
  llvm::scope_exit release([&] {
    for (void *allocation : allocations)
      tileGpuFree(allocation, nullptr);
  });
  for (Call::Buffer &buffer : call.buffers) {
    void *address = buffer.bytes.data();
    auto size = static_cast<int64_t>(buffer.bytes.size());
    if (!isOnHost(buffer)) {
      if (llvm::Error error = check(tileGpuAllocate(&address, size, nullptr)))
        return error;
      allocations.push_back(address);
      if (llvm::Error error =
              check(tileGpuWrite(address, buffer.bytes.data(), size, nullptr)))
        return error;
    }
    addresses.push_back(static_cast<char *>(address));
  }

  std::vector<uint64_t> words = call.wordsAt(addresses);
  tileEmulatorCount(counts);
  auto *kernel = jit.lookup<int(const uint64_t *)>(kPackedEntry);
  call.code = kernel(words.data());
  tileEmulatorCount(nullptr);
  call.extents = *jit.lookup<std::array<int64_t, 2>>(kFailedExtentsSymbol);
  if (call.code != 0 &&
      call.kernel.errors[call.code - 1].message == kDriverFailure)
    return llvm::createStringError(tileGpuLastError());
  if (llvm::Error error = check(tileGpuWait(nullptr)))
    return error;
  std::fflush(stdout);
  for (auto [buffer, address] : llvm::zip(call.buffers, addresses))
    if (buffer.isWritable && !isOnHost(buffer))
      if (llvm::Error error = check(
              tileGpuRead(buffer.bytes.data(), address,
                          static_cast<int64_t>(buffer.bytes.size()), nullptr)))
        return error;
  int status = 0;
  if (timed && call.code == 0)
    timeCalls(
        [&] {
          kernel(words.data());
          status |= tileGpuWait(nullptr);
        },
        *timed);
  return check(status);
}

/// The emulator serves one thread at a time, and the driver is global.
static std::mutex driverInUse;

DeviceTurn::DeviceTurn(bool emulate, StringRef tensorCores)
    : lock(driverInUse), emulate(emulate) {
  if (!emulate)
    return;
  tileGpuUseDriverWithExtras(tileEmulatorDriver(), tileEmulatorDriverExtras());
  const TensorCoreFamily *family = findTensorCoreFamily(tensorCores);
  tileEmulatorSetCapability((family ? *family : kTensorCoreFamilies[0]).oldest);
}

DeviceTurn::~DeviceTurn() {
  if (emulate)
    tileGpuUseDriver(nullptr);
}

llvm::Error tile::callWithCopies(const Jit &jit, Call &call) {
  return callOnDevice(jit, call, /*counts=*/nullptr, /*timed=*/nullptr);
}

llvm::Error tile::callOnGpu(StringRef object, Call &call,
                            const RunOptions &options, RunResult &result) {
  DeviceTurn turn(usesEmulator(options), options.compile.tensorCores);
  tileEmulatorSetQuiet(options.quiet);
  std::array<char, 256> name{};
  std::unique_ptr<Jit> jit;
  if (llvm::Error error = check(tileGpuDeviceName(name.data(), name.size())))
    return error;
  if (llvm::Error error = Jit::load(object, kPackedEntry).moveInto(jit))
    return error;
  TileEmulatorCounts counts{};
  if (llvm::Error error =
          callOnDevice(*jit, call, options.collectStats ? &counts : nullptr,
                       options.benchmark ? &result : nullptr))
    return error;
  result.place = std::string("nvvm on ") + name.data();
  if (options.collectStats)
    result.stats = {{"launches", counts.launches},
                    {"waits for the stream", counts.waits},
                    {"global bytes loaded", counts.bytesLoaded},
                    {"global bytes stored", counts.bytesStored},
                    {"global bytes in wide accesses", counts.wideBytes},
                    {"global sectors", counts.sectors},
                    {"bank conflicts", counts.bankConflicts}};
  return llvm::Error::success();
}
