#include "tile/Runtime/Gpu.h"

#include "tile/Runtime/Driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// A handle that belongs to one context: a module's, or a memory pool's.
struct TileGpuLoadedModule {
  const TileGpuDriver *driver;
  /// Unlike a context's address, its id is never used again.
  unsigned long long context;
  void *handle;
  struct TileGpuLoadedModule *next;
};

static TileGpuDriver cuda;
static char whyNoCuda[256];
static pthread_once_t cudaOnce = PTHREAD_ONCE_INIT;
static pthread_mutex_t handlesLock = PTHREAD_MUTEX_INITIALIZER;
static struct TileGpuLoadedModule *pools;
static _Thread_local const TileGpuDriver *driver;
static _Thread_local char lastError[512];

const char *tileGpuLastError(void) { return lastError; }

void tileGpuUseDriver(const TileGpuDriver *chosen) { driver = chosen; }

static int fail(int code, const char *what, const char *why) {
  snprintf(lastError, sizeof lastError, "%s: %s", what, why);
  return code;
}

static int check(int code, const char *what) {
  const char *why = NULL;
  if (code == 0)
    return 0;
  if (driver->getErrorString(code, &why) != 0 || !why)
    why = "an error that the driver cannot name";
  return fail(code, what, why);
}

/// Returns from the calling function if the driver's call fails.
#define TRY(call, what)                                                        \
  do {                                                                         \
    int code = check(driver->call, what);                                      \
    if (code != 0)                                                             \
      return code;                                                             \
  } while (0)

static void loadSymbol(void *library, const char *name, void *field,
                       int isNeeded) {
  void *address = dlsym(library, name);
  memcpy(field, (const void *)&address, sizeof address);
  if (!address && isNeeded)
    snprintf(whyNoCuda, sizeof whyNoCuda,
             "it lacks %s; CUDA 12 or later is needed", name);
}

static void loadCuda(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    snprintf(whyNoCuda, sizeof whyNoCuda, "%s", dlerror());
    return;
  }
#define LOAD(field, symbol, parameters)                                        \
  loadSymbol(library, #symbol, (void *)&cuda.field, isNeeded);
  int isNeeded = 1;
  TILE_DRIVER_FUNCTIONS(LOAD)
  isNeeded = 0;
  TILE_DRIVER_POOL_FUNCTIONS(LOAD)
#undef LOAD
}

/// Leaves a context current, as the CUDA runtime API would.
static int enter(void **context) {
  if (!driver) {
    pthread_once(&cudaOnce, loadCuda);
    if (whyNoCuda[0])
      return fail(TileDriverNoDevice, "loading the CUDA driver", whyNoCuda);
    driver = &cuda;
  }
  // Before cuInit, asking fails; either way there is no context yet.
  if (driver->contextGetCurrent(context) == 0 && *context)
    return 0;
  int device = 0;
  TRY(init(0), "starting the CUDA driver");
  TRY(deviceGet(&device, 0), "finding a GPU");
  TRY(primaryContextRetain(context, device), "making a context");
  TRY(contextSetCurrent(*context), "entering the context");
  return 0;
}

/// Declares `context`, and returns from the calling function if there is none.
#define ENTER()                                                                \
  void *context = NULL;                                                        \
  do {                                                                         \
    int code = enter(&context);                                                \
    if (code != 0)                                                             \
      return code;                                                             \
  } while (0)

int tileGpuDeviceName(char *name, int size) {
  ENTER();
  int device = 0;
  TRY(contextGetDevice(&device), "finding the context's GPU");
  return check(driver->deviceGetName(name, size, device), "naming the GPU");
}

int tileGpuAllocate(void **device, int64_t bytes, void *stream) {
  ENTER();
  return check(driver->allocate(device, (size_t)bytes, stream),
               "allocating device memory");
}

int tileGpuFree(void *device, void *stream) {
  if (!device)
    return 0;
  ENTER();
  return check(driver->release(device, stream), "freeing device memory");
}

int tileGpuWrite(void *device, const void *host, int64_t bytes, void *stream) {
  ENTER();
  if (bytes != 0)
    TRY(copyToDevice(device, host, (size_t)bytes, stream),
        "copying to the device");
  return 0;
}

int tileGpuRead(void *host, const void *device, int64_t bytes, void *stream) {
  ENTER();
  if (bytes != 0)
    TRY(copyToHost(host, device, (size_t)bytes, stream),
        "copying from the device");
  return tileGpuWait(stream);
}

int tileGpuWait(void *stream) {
  ENTER();
  return check(driver->streamSynchronize(stream), "waiting for the stream");
}

typedef int CreateHandle(void **handle, const void *argument);

static int findOrCreate(struct TileGpuLoadedModule **list,
                        unsigned long long context, CreateHandle *create,
                        const void *argument, void **handle) {
  struct TileGpuLoadedModule *known = *list;
  while (known && (known->context != context || known->driver != driver))
    known = known->next;
  if (known) {
    *handle = known->handle;
    return 0;
  }
  known = malloc(sizeof *known);
  if (!known)
    return fail(TileDriverOutOfMemory, "preparing the context",
                "out of memory");
  int code = create(handle, argument);
  if (code != 0) {
    free(known);
    return code;
  }
  *known = (struct TileGpuLoadedModule){driver, context, *handle, *list};
  *list = known;
  return 0;
}

/// The current context's handle in `list`, which `create` makes once.
static int handleIn(struct TileGpuLoadedModule **list, CreateHandle *create,
                    const void *argument, void **handle) {
  ENTER();
  unsigned long long id = 0;
  TRY(contextGetId(context, &id), "identifying the context");
  pthread_mutex_lock(&handlesLock);
  int status = findOrCreate(list, id, create, argument, handle);
  pthread_mutex_unlock(&handlesLock);
  return status;
}

/// The application's own pool gives its free memory back whenever the host
/// waits, and getting it again takes longer than most kernels. A null pool
/// stands for that one.
static int createPool(void **pool, const void *unused) {
  (void)unused;
  *pool = NULL;
  if (!driver->poolCreate || !driver->poolSetAttribute ||
      !driver->allocateFromPool)
    return 0;
  TileGpuPoolProperties properties = {.allocationType =
                                          TileDriverPinnedAllocation,
                                      .locationType = TileDriverDeviceLocation};
  uint64_t keptBytes = UINT64_C(64) << 20;
  TRY(contextGetDevice(&properties.device), "finding the context's GPU");
  // Any pool serves, and this one is only faster.
  if (driver->poolCreate(pool, &properties) != 0)
    *pool = NULL;
  else
    (void)driver->poolSetAttribute(*pool, TileDriverReleaseThreshold,
                                   &keptBytes);
  return 0;
}

static int allocateScratch(void **device, uint64_t bytes, void *stream) {
  void *pool = NULL;
  int status = handleIn(&pools, createPool, NULL, &pool);
  if (status != 0)
    return status;
  return pool ? check(driver->allocateFromPool(device, bytes, pool, stream),
                      "allocating device memory")
              : tileGpuAllocate(device, (int64_t)bytes, stream);
}

void *tileGpuReserve(TileGpuSlot *slot, uint64_t bytes, void *stream) {
  bytes = bytes ? bytes : 1;
  if (bytes <= slot->bytes)
    return slot->device;
  int code = tileGpuFree(slot->device, stream);
  if (code != 0 || allocateScratch(&slot->device, bytes, stream) != 0)
    slot->device = NULL;
  slot->bytes = slot->device ? bytes : 0;
  return slot->device;
}

static int loadModule(void **handle, const void *image) {
  return check(driver->moduleLoadData(handle, image), "loading the kernels");
}

static int handleOf(TileGpuModule *module, void **handle) {
  return handleIn(&module->loaded, loadModule, module->image, handle);
}

int tileGpuLaunch(TileGpuModule *module, const char *kernel, int64_t blocks,
                  int64_t threads, int64_t sharedBytes, void **parameters,
                  void *stream) {
  void *handle = NULL, *function = NULL;
  int status = handleOf(module, &handle);
  if (status != 0)
    return status;
  if ((uint64_t)(blocks | threads | sharedBytes) > UINT32_MAX)
    return fail(TileDriverInvalidValue, kernel,
                "the launch's size does not fit the driver's types");
  TRY(moduleGetFunction(&function, handle, kernel), kernel);
  if (sharedBytes > TileDriverDefaultSharedBytes)
    TRY(functionSetAttribute(function, TileDriverMaxDynamicSharedBytes,
                             (int)sharedBytes),
        kernel);
  return check(driver->launchKernel(function, blocks, 1, 1, threads, 1, 1,
                                    sharedBytes, stream, parameters, NULL),
               kernel);
}

int tileGpuFindConstant(TileGpuModule *module, const char *name,
                        void **device) {
  void *handle = NULL;
  int status = handleOf(module, &handle);
  return status != 0
             ? status
             : check(driver->moduleGetGlobal(device, NULL, handle, name), name);
}

void tileGpuUnload(TileGpuModule *module) {
  while (module->loaded) {
    struct TileGpuLoadedModule *loaded = module->loaded;
    module->loaded = loaded->next;
    // This fails only if the context is gone, and the module with it.
    (void)loaded->driver->moduleUnload(loaded->handle);
    free(loaded);
  }
}
