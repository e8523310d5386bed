// The driver API, carried out on this CPU. Work on a stream is done at once.

#include "Block.h"

#include <cstring>

using namespace tile::emulator;

namespace {

constexpr uint64_t kMaxThreads = 1024, kMaxParameterBytes = 4096;

struct Kernel {
  /// An image that states none is held to what the largest chip allows.
  TileEmulatedLimits limits{0, kMaxThreads, kMaxSharedBytes};
  /// A launch may use more than the default only after asking.
  uint32_t sharedBytes = TileDriverDefaultSharedBytes;
};

struct Device {
  GlobalMemory memory;
  TileEmulatorCounts *counts = nullptr;
  bool isQuiet = false;
  int capability = 80;
  std::map<void *, Kernel> kernels;
  /// Its address is every stream that the runtime makes for itself.
  char ownStream = 0;
  std::string error;
};

} // namespace

static Device device;

static int fail(int code, const std::string &why) {
  device.error = why;
  return code;
}

template <typename Visit>
static void forEachSymbol(const void *module, Visit visit) {
  for (const auto *symbol = static_cast<const TileEmulatedSymbol *>(module);
       symbol->name; ++symbol)
    visit(*symbol);
}

template <typename Visit>
static void forEachKernel(const void *module, Visit visit) {
  const TileEmulatedSymbol *previous = nullptr;
  forEachSymbol(module, [&](const TileEmulatedSymbol &symbol) {
    if (previous && std::strcmp(symbol.name, TILE_EMULATED_LIMITS) == 0)
      visit(*previous,
            *static_cast<const TileEmulatedLimits *>(symbol.address));
    previous = &symbol;
  });
}

static int loadModule(void **module, const void *image) {
  if (std::strncmp(static_cast<const char *>(image), "//\n// Gen",
                   sizeof(void *)) == 0)
    return fail(TileDriverInvalidValue,
                "the emulator needs an object compiled with --emulate");
  std::string refusal;
  forEachKernel(image, [&](const TileEmulatedSymbol &kernel,
                           const TileEmulatedLimits &limits) {
    if (limits.parameterBytes > kMaxParameterBytes)
      refusal = std::string(kernel.name) + " takes " +
                std::to_string(limits.parameterBytes) +
                " bytes of parameters, which is past CUDA's limits";
  });
  if (!refusal.empty())
    return fail(TileDriverInvalidPtx, refusal);
  forEachKernel(image, [](const TileEmulatedSymbol &kernel,
                          const TileEmulatedLimits &limits) {
    device.kernels[kernel.address].limits = limits;
  });
  forEachSymbol(image, [](const TileEmulatedSymbol &symbol) {
    if (symbol.bytes != 0)
      device.memory.addConstant(symbol.address, symbol.bytes);
  });
  *module = const_cast<void *>(image);
  return 0;
}

static int unloadModule(void *module) {
  forEachSymbol(module, [](const TileEmulatedSymbol &symbol) {
    device.memory.removeConstant(symbol.address);
    device.kernels.erase(symbol.address);
  });
  return 0;
}

static int findSymbol(void **address, void *module, const char *name) {
  *address = nullptr;
  forEachSymbol(module, [&](const TileEmulatedSymbol &symbol) {
    if (std::strcmp(symbol.name, name) == 0)
      *address = symbol.address;
  });
  return *address ? 0
                  : fail(TileDriverNotFound, "the module has no such symbol");
}

static int setAttribute(void *address, int attribute, int value) {
  if (attribute != TileDriverMaxDynamicSharedBytes)
    return fail(TileDriverInvalidValue, "the emulator has no such attribute");
  Kernel &kernel = device.kernels[address];
  if (static_cast<uint32_t>(value) > kernel.limits.mostSharedBytes)
    return fail(TileDriverInvalidValue,
                "a GPU that runs this kernel may have only " +
                    std::to_string(kernel.limits.mostSharedBytes) +
                    " bytes of shared memory for a block");
  kernel.sharedBytes = value;
  return 0;
}

static int launchKernel(void *kernel, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, void *,
                        void **parameters, void **) {
  const Kernel &known = device.kernels[kernel];
  if (gridY != 1 || gridZ != 1 || blockY != 1 || blockZ != 1)
    return fail(TileDriverInvalidValue,
                "the emulator runs only one-dimensional launches");
  if (gridX == 0 || gridX > INT32_MAX || blockX == 0 ||
      blockX > known.limits.mostThreads || sharedBytes > known.sharedBytes)
    return fail(TileDriverInvalidValue,
                "a launch of " + std::to_string(gridX) + " blocks of " +
                    std::to_string(blockX) + " threads with " +
                    std::to_string(sharedBytes) +
                    " bytes of shared memory is past CUDA's limits");
  if (device.counts)
    ++device.counts->launches;
  Launch launch{reinterpret_cast<void (*)(void **)>(kernel),
                parameters,
                gridX,
                blockX,
                sharedBytes,
                &device.memory,
                device.counts,
                device.isQuiet,
                device.capability};
  // Blocks may run in any order; backwards shows up code that assumes one.
  for (uint32_t index = gridX; index-- > 0;)
    if (std::string fault = runBlock(launch, index); !fault.empty())
      return fail(TileDriverLaunchFailed,
                  "in block " + std::to_string(index) + ", " + fault);
  return 0;
}

static int copy(void *to, const void *from, size_t bytes, bool toDevice) {
  if (!device.memory.allows(toDevice ? to : from, bytes, toDevice))
    return fail(TileDriverInvalidValue, "the copy is out of bounds");
  std::memcpy(to, from, bytes);
  return 0;
}

template <typename T>
static int give(T *place, T value) {
  *place = value;
  return 0;
}

static TileGpuDriver createDriver() {
  TileGpuDriver driver{};
  driver.init = [](unsigned) { return 0; };
  driver.getErrorString = [](int, const char **text) {
    return give(text, device.error.c_str());
  };
  driver.deviceGet = [](int *number, int ordinal) {
    return give(number, ordinal);
  };
  driver.deviceGetName = [](char *name, int size, int) {
    std::snprintf(name, size, "the emulator");
    return 0;
  };
  // There is one context, and it is always current.
  driver.primaryContextRetain = [](void **context, int) {
    return give<void *>(context, &device);
  };
  driver.contextGetCurrent = [](void **context) {
    return give<void *>(context, &device);
  };
  driver.contextSetCurrent = [](void *) { return 0; };
  driver.contextGetDevice = [](int *number) { return give(number, 0); };
  driver.contextGetId = [](void *, unsigned long long *id) {
    return give(id, 0ULL);
  };
  driver.moduleLoadData = loadModule;
  driver.moduleUnload = unloadModule;
  driver.moduleGetFunction = findSymbol;
  driver.moduleGetGlobal = [](void **address, size_t *, void *module,
                              const char *name) {
    return findSymbol(address, module, name);
  };
  driver.functionSetAttribute = setAttribute;
  driver.launchKernel = launchKernel;
  driver.allocate = [](void **address, size_t bytes, void *) {
    *address = device.memory.allocate(bytes);
    return *address ? 0 : fail(TileDriverOutOfMemory, "out of memory");
  };
  driver.release = [](void *address, void *) {
    return device.memory.release(address)
               ? 0
               : fail(TileDriverInvalidValue, "that is not an allocation");
  };
  driver.copyToDevice = [](void *to, const void *from, size_t bytes, void *) {
    return copy(to, from, bytes, true);
  };
  driver.copyToHost = [](void *to, const void *from, size_t bytes, void *) {
    return copy(to, from, bytes, false);
  };
  driver.streamSynchronize = [](void *stream) {
    if (device.counts && stream != &device.ownStream)
      ++device.counts->waits;
    return 0;
  };
  return driver;
}

const TileGpuDriver *tileEmulatorDriver() {
  static const TileGpuDriver driver = createDriver();
  return &driver;
}

static TileGpuDriverExtras createExtras() {
  TileGpuDriverExtras extras{};
  extras.streamCreate = [](void **stream, unsigned) {
    return give<void *>(stream, &device.ownStream);
  };
  extras.streamDestroy = [](void *) { return 0; };
  extras.deviceGetAttribute = [](int *value, int attribute, int) {
    return give(value, attribute == TileDriverCapabilityMajor
                           ? device.capability / 10
                           : device.capability % 10);
  };
  return extras;
}

const TileGpuDriverExtras *tileEmulatorDriverExtras() {
  static const TileGpuDriverExtras extras = createExtras();
  return &extras;
}

void tileEmulatorCount(TileEmulatorCounts *counts) { device.counts = counts; }

void tileEmulatorSetCapability(int capability) {
  device.capability = capability;
}

void tileEmulatorSetQuiet(int isQuiet) { device.isQuiet = isQuiet != 0; }
