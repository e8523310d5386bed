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
/* As in a chip's name: 86 for sm_86. */
int tileGpuComputeCapability(int *capability);

/* These are ordered on `stream`, a CUstream or null. Reading also waits for it.
 */
int tileGpuAllocate(void **device, int64_t bytes, void *stream);
int tileGpuFree(void *device, void *stream);
int tileGpuWrite(void *device, const void *host, int64_t bytes, void *stream);
int tileGpuRead(void *host, const void *device, int64_t bytes, void *stream);
int tileGpuWait(void *stream);

/* While `code` is not null, this thread's calls do not wait to learn whether a
 * check in a kernel failed. They return 0, and their stream sets `*code` to the
 * error code, or to 0. A call with no such check leaves it alone. It is in host
 * memory, which must be page-locked for the copy to be asynchronous. */
void tileGpuDeferStatus(int *code);

/* The rest is for generated code. */

/* Fails unless the GPU's compute capability is one of these, or between. */
int tileGpuRequireChip(int oldest, int newest);
/* Reads a call's error code and two extents, unless they may be and are put
 * off: the code then reads as 0. */
int tileGpuReadStatus(int64_t *record, const void *device, int mayDefer,
                      void *stream);

/* An object's kernels and constants, loaded once into each context. */
typedef struct TileGpuModule {
  const void *image;
  struct TileGpuLoadedModule *loaded;
} TileGpuModule;

/* A block of scratch memory that only grows. */
typedef struct TileGpuSlot {
  void *device;
  uint64_t bytes;
} TileGpuSlot;

/* A constant, and its place in the block of device memory that holds them all.
 * The list starts with the one that ends the block. */
typedef struct TileGpuConstant {
  const void *data;
  uint64_t bytes, offset;
  const struct TileGpuConstant *next;
} TileGpuConstant;

/* A kernel's parameters may take 4 KiB, and each takes at most a word. One that
 * needs more takes all but one of these, and then the address of the others in
 * device memory. The image's TILE_GPU_STORE_KERNEL puts them there: it takes an
 * address and TileGpuStoredWords words. */
enum { TileGpuParameterWords = 512, TileGpuStoredWords = 256 };
#define TILE_GPU_STORE_KERNEL "__tile_store_parameters"

int tileGpuLaunch(TileGpuModule *module, const char *kernel, int64_t blocks,
                  int64_t threads, int64_t sharedBytes, void **parameters,
                  void *stream);
/* For `count` parameters, more than TileGpuParameterWords, of a word each. */
int tileGpuLaunchLong(TileGpuModule *module, const char *kernel, int64_t blocks,
                      int64_t threads, int64_t sharedBytes, void **parameters,
                      void *stream, int64_t count);
/* The block that holds `constants`, ready for use on any stream. */
int tileGpuPlaceConstants(TileGpuModule *module,
                          const TileGpuConstant *constants, void **block,
                          void *stream);
/* For objects whose constants are in their PTX. */
int tileGpuFindConstant(TileGpuModule *module, const char *name, void **device);
/* Null if the memory is not to be had. */
void *tileGpuReserve(TileGpuSlot *slot, uint64_t bytes, void *stream);
/* For code that is about to be unmapped. No kernel of it may be running. What
 * it holds in a context that is not current is freed when the runtime next
 * loads or unloads something there, or else with that context. */
void tileGpuUnload(TileGpuModule *module);

#ifdef __cplusplus
}
#endif

#endif /* TILE_RUNTIME_GPU_H */
