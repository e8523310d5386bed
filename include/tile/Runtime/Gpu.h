/* The runtime library of nvvm objects. It loads the CUDA driver when it is
 * first used, and works in the calling thread's context, or else in the primary
 * context of device 0. A function that returns an int returns 0 or a CUresult.
 */

#ifndef TILE_RUNTIME_GPU_H
#define TILE_RUNTIME_GPU_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What this thread's latest failure was. */
const char *tileGpuLastError(void);

/* Fails if there is no driver or no device. */
int tileGpuDeviceName(char *name, int size);

/* These are ordered on `stream`, a CUstream or null. Reading also waits for it.
 */
int tileGpuAllocate(void **device, int64_t bytes, void *stream);
int tileGpuFree(void *device, void *stream);
int tileGpuWrite(void *device, const void *host, int64_t bytes, void *stream);
int tileGpuRead(void *host, const void *device, int64_t bytes, void *stream);
int tileGpuWait(void *stream);

/* The rest is for generated code. */

/* An object's kernels, loaded once into each context that runs one. */
typedef struct TileGpuModule {
  const void *image;
  struct TileGpuLoadedModule *loaded;
} TileGpuModule;

/* A block of scratch memory that only grows. */
typedef struct TileGpuSlot {
  void *device;
  uint64_t bytes;
} TileGpuSlot;

int tileGpuLaunch(TileGpuModule *module, const char *kernel, int64_t blocks,
                  int64_t threads, int64_t sharedBytes, void **parameters,
                  void *stream);
int tileGpuFindConstant(TileGpuModule *module, const char *name, void **device);
/* Null if the memory is not to be had. */
void *tileGpuReserve(TileGpuSlot *slot, uint64_t bytes, void *stream);
/* For code that is about to be unmapped. No kernel of it may be running. */
void tileGpuUnload(TileGpuModule *module);

#ifdef __cplusplus
}
#endif

#endif /* TILE_RUNTIME_GPU_H */
