// Compiles only if the runtime's table agrees with NVIDIA's header.

#include "tile/Runtime/Driver.h"

#include <cuda.h>
#include <type_traits>

/// The table holds handles and device addresses as pointers, and enums as ints.
template <typename Ours, typename Theirs>
constexpr bool passesAs() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using Pointee = std::remove_pointer_t<Ours>;
    if constexpr (!std::is_void_v<Pointee>)
      return passesAs<Pointee, std::remove_pointer_t<Theirs>>();
  }
  return sizeof(Ours) == sizeof(Theirs);
}

template <typename... Ours, typename... Theirs>
constexpr bool agree(int (*)(Ours...), CUresult (*)(Theirs...)) {
  return (passesAs<Ours, Theirs>() && ...);
}

struct Table : TileGpuDriver, TileGpuDriverExtras {};

#define TEXT(name) #name
#define CHECK(field, symbol, parameters)                                       \
  static_assert(agree(decltype(Table::field){}, decltype(&symbol){}),          \
                #symbol);                                                      \
  static_assert(sizeof(TEXT(symbol)) == sizeof(#symbol),                       \
                "cuda.h uses a later " #symbol);
TILE_DRIVER_FUNCTIONS(CHECK)
TILE_DRIVER_POOL_FUNCTIONS(CHECK)
TILE_DRIVER_EXTRA_FUNCTIONS(CHECK)

static_assert(int{TileDriverInvalidValue} == CUDA_ERROR_INVALID_VALUE);
static_assert(int{TileDriverOutOfMemory} == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(int{TileDriverNoDevice} == CUDA_ERROR_NO_DEVICE);
static_assert(int{TileDriverNotFound} == CUDA_ERROR_NOT_FOUND);
static_assert(int{TileDriverLaunchFailed} == CUDA_ERROR_LAUNCH_FAILED);
static_assert(int{TileDriverMaxDynamicSharedBytes} ==
              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
static_assert(int{TileDriverPinnedAllocation} == CU_MEM_ALLOCATION_TYPE_PINNED);
static_assert(int{TileDriverDeviceLocation} == CU_MEM_LOCATION_TYPE_DEVICE);
static_assert(int{TileDriverReleaseThreshold} ==
              CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
static_assert(int{TileDriverInvalidPtx} == CUDA_ERROR_INVALID_PTX);
static_assert(int{TileDriverNotSupported} == CUDA_ERROR_NOT_SUPPORTED);
static_assert(int{TileDriverCaptureUnsupported} ==
              CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
static_assert(int{TileDriverCapabilityMajor} ==
              CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(int{TileDriverCapabilityMinor} ==
              CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(int{TileDriverRelaxedCapture} == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(int{TileDriverNonBlockingStream} == CU_STREAM_NON_BLOCKING);
static_assert(offsetof(TileGpuPoolProperties, device) ==
              offsetof(CUmemPoolProps, location.id));
