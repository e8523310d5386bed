/* The part of the CUDA 12 driver API that the runtime uses. Handles and device
 * addresses are pointers here; a test compares the signatures with cuda.h. */

#ifndef TILE_RUNTIME_DRIVER_H
#define TILE_RUNTIME_DRIVER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* X(field, symbol, parameters) */
#define TILE_DRIVER_FUNCTIONS(X)                                               \
  X(init, cuInit, (unsigned flags))                                            \
  X(getErrorString, cuGetErrorString, (int error, const char **text))          \
  X(deviceGet, cuDeviceGet, (int *device, int ordinal))                        \
  X(deviceGetName, cuDeviceGetName, (char *name, int size, int device))        \
  X(primaryContextRetain, cuDevicePrimaryCtxRetain,                            \
    (void **context, int device))                                              \
  X(contextGetCurrent, cuCtxGetCurrent, (void **context))                      \
  X(contextSetCurrent, cuCtxSetCurrent, (void *context))                       \
  X(contextGetDevice, cuCtxGetDevice, (int *device))                           \
  X(contextGetId, cuCtxGetId, (void *context, unsigned long long *id))         \
  X(moduleLoadData, cuModuleLoadData, (void **module, const void *image))      \
  X(moduleUnload, cuModuleUnload, (void *module))                              \
  X(moduleGetFunction, cuModuleGetFunction,                                    \
    (void **function, void *module, const char *name))                         \
  X(moduleGetGlobal, cuModuleGetGlobal_v2,                                     \
    (void **device, size_t *bytes, void *module, const char *name))            \
  X(functionSetAttribute, cuFuncSetAttribute,                                  \
    (void *function, int attribute, int value))                                \
  X(launchKernel, cuLaunchKernel,                                              \
    (void *function, unsigned gridX, unsigned gridY, unsigned gridZ,           \
     unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,  \
     void *stream, void **parameters, void **extra))                           \
  X(allocate, cuMemAllocAsync, (void **device, size_t bytes, void *stream))    \
  X(release, cuMemFreeAsync, (void *device, void *stream))                     \
  X(copyToDevice, cuMemcpyHtoDAsync_v2,                                        \
    (void *device, const void *host, size_t bytes, void *stream))              \
  X(copyToHost, cuMemcpyDtoHAsync_v2,                                          \
    (void *host, const void *device, size_t bytes, void *stream))              \
  X(streamSynchronize, cuStreamSynchronize, (void *stream))

/* A driver may lack these, and scratch memory then comes from `allocate`. */
#define TILE_DRIVER_POOL_FUNCTIONS(X)                                          \
  X(poolCreate, cuMemPoolCreate,                                               \
    (void **pool, const TileGpuPoolProperties *properties))                    \
  X(poolSetAttribute, cuMemPoolSetAttribute,                                   \
    (void *pool, int attribute, void *value))                                  \
  X(allocateFromPool, cuMemAllocFromPoolAsync,                                 \
    (void **device, size_t bytes, void *pool, void *stream))

/* A driver may lack any of these. A call then cannot be its context's first
 * while a graph is being captured, and constants come from `allocate`. */
#define TILE_DRIVER_EXTRA_FUNCTIONS(X)                                         \
  X(deviceGetAttribute, cuDeviceGetAttribute,                                  \
    (int *value, int attribute, int device))                                   \
  X(exchangeCaptureMode, cuThreadExchangeStreamCaptureMode, (int *mode))       \
  X(streamIsCapturing, cuStreamIsCapturing, (void *stream, int *status))       \
  X(streamCreate, cuStreamCreate, (void **stream, unsigned flags))             \
  X(streamDestroy, cuStreamDestroy_v2, (void *stream))                         \
  X(allocateInContext, cuMemAlloc_v2, (void **device, size_t bytes))           \
  X(releaseInContext, cuMemFree_v2, (void *device))

typedef struct TileGpuPoolProperties {
  int allocationType, handleTypes, locationType, device;
  size_t unused[9];
} TileGpuPoolProperties;

enum {
  TileDriverInvalidValue = 1,
  TileDriverOutOfMemory = 2,
  TileDriverNoDevice = 100,
  TileDriverInvalidPtx = 218,
  TileDriverNotFound = 500,
  TileDriverLaunchFailed = 719,
  TileDriverNotSupported = 801,
  TileDriverCaptureUnsupported = 900,
  /* The function attribute that lets a launch ask for more than the default. */
  TileDriverMaxDynamicSharedBytes = 8,
  TileDriverDefaultSharedBytes = 48 * 1024,
  TileDriverPinnedAllocation = 1,
  TileDriverDeviceLocation = 1,
  /* The pool attribute for the free bytes that it keeps. */
  TileDriverReleaseThreshold = 4,
  /* The device attributes for the two parts of its compute capability. */
  TileDriverCapabilityMajor = 75,
  TileDriverCapabilityMinor = 76,
  TileDriverRelaxedCapture = 2,
  TileDriverNonBlockingStream = 1,
};

typedef struct TileGpuDriver {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define TILE_DRIVER_FIELD(field, symbol, parameters) int(*field) parameters;
  TILE_DRIVER_FUNCTIONS(TILE_DRIVER_FIELD)
  TILE_DRIVER_POOL_FUNCTIONS(TILE_DRIVER_FIELD)
} TileGpuDriver;

/* These have a table of their own, so that a TileGpuDriver keeps its size. */
typedef struct TileGpuDriverExtras {
  TILE_DRIVER_EXTRA_FUNCTIONS(TILE_DRIVER_FIELD)
#undef TILE_DRIVER_FIELD
} TileGpuDriverExtras;

/* Sends the calling thread's later calls to `driver`, or with null to CUDA's.
 */
void tileGpuUseDriver(const TileGpuDriver *driver);
/* The same, for a driver that has some of the extra functions. */
void tileGpuUseDriverWithExtras(const TileGpuDriver *driver,
                                const TileGpuDriverExtras *extras);

#ifdef __cplusplus
}
#endif

#endif /* TILE_RUNTIME_DRIVER_H */
