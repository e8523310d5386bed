// A call makes three things once for each context: the module of its object's
// kernels, the block of its constants, and the pool for scratch memory. Each is
// found without a lock, in a list that grows only at its head.
//
// Any stream may be being captured into a graph meanwhile, the caller's or
// another thread's. CUDA then refuses calls that the graph would not record,
// and ruins the capture, unless the calling thread has relaxed its capture
// mode. No graph depends on those calls here, so each is made in the relaxed
// mode.

#include "tile/Runtime/Gpu.h"

#include "tile/Runtime/Driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct TileGpuLoadedModule Resource;

typedef struct ResourceKind {
  int (*create)(void **handle, const void *source, void *stream);
  void (*destroy)(const Resource *resource);
} ResourceKind;

/// A handle that belongs to one context.
struct TileGpuLoadedModule {
  const ResourceKind *kind;
  const TileGpuDriver *driver;
  const TileGpuDriverExtras *extras;
  /// Unlike a context's address, its id is never used again.
  unsigned long long context;
  void *handle;
  Resource *next;
};

static TileGpuDriver cuda;
static TileGpuDriverExtras cudaExtras;
static const TileGpuDriverExtras noExtras;
static char whyNoCuda[256];
static pthread_once_t cudaOnce = PTHREAD_ONCE_INIT;
/// Held to change any list of resources.
static pthread_mutex_t resourcesLock = PTHREAD_MUTEX_INITIALIZER;
static Resource *pools;
/// What unloaded objects left in contexts that were not current.
static Resource *abandoned;
static _Thread_local const TileGpuDriver *driver;
static _Thread_local const TileGpuDriverExtras *extras;
static _Thread_local char lastError[512];
static _Thread_local int *deferredCode;

const char *tileGpuLastError(void) { return lastError; }

void tileGpuUseDriverWithExtras(const TileGpuDriver *chosen,
                                const TileGpuDriverExtras *chosenExtras) {
  driver = chosen;
  extras = chosenExtras ? chosenExtras : &noExtras;
}

void tileGpuUseDriver(const TileGpuDriver *chosen) {
  tileGpuUseDriverWithExtras(chosen, NULL);
}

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
#define LOAD(field, symbol, parameters)                                        \
  loadSymbol(library, #symbol, (void *)&cudaExtras.field, isNeeded);
  TILE_DRIVER_EXTRA_FUNCTIONS(LOAD)
#undef LOAD
}

/// Leaves a context current, as the CUDA runtime API would.
static int enter(void **context) {
  if (!driver) {
    pthread_once(&cudaOnce, loadCuda);
    if (whyNoCuda[0])
      return fail(TileDriverNoDevice, "loading the CUDA driver", whyNoCuda);
    tileGpuUseDriverWithExtras(&cuda, &cudaExtras);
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

int tileGpuComputeCapability(int *capability) {
  ENTER();
  const char *what = "finding the GPU's compute capability";
  if (!extras->deviceGetAttribute)
    return fail(TileDriverNotSupported, what, "the driver does not tell");
  int device = 0, major = 0, minor = 0;
  TRY(contextGetDevice(&device), what);
  int code =
      extras->deviceGetAttribute(&major, TileDriverCapabilityMajor, device);
  if (code == 0)
    code =
        extras->deviceGetAttribute(&minor, TileDriverCapabilityMinor, device);
  *capability = 10 * major + minor;
  return check(code, what);
}

int tileGpuRequireChip(int oldest, int newest) {
  int capability = 0, status = tileGpuComputeCapability(&capability);
  if (status != 0 || (oldest <= capability && capability <= newest))
    return status;
  snprintf(lastError, sizeof lastError,
           "these kernels have the bits of the tensor cores of sm_%d to sm_%d, "
           "but the GPU is an sm_%d",
           oldest, newest, capability);
  return TileDriverNotSupported;
}

/// Sets the thread's capture mode, and returns the one that it had.
static int swapCaptureMode(const TileGpuDriverExtras *functions, int mode) {
  if (functions->exchangeCaptureMode)
    (void)functions->exchangeCaptureMode(&mode);
  return mode;
}

/// Returns the status of the driver's call, made in the relaxed capture mode.
#define RETURN_RELAXED(call, what)                                             \
  do {                                                                         \
    int mode = swapCaptureMode(extras, TileDriverRelaxedCapture);              \
    int code = check(driver->call, what);                                      \
    swapCaptureMode(extras, mode);                                             \
    return code;                                                               \
  } while (0)

int tileGpuAllocate(void **device, int64_t bytes, void *stream) {
  ENTER();
  RETURN_RELAXED(allocate(device, (size_t)bytes, stream),
                 "allocating device memory");
}

int tileGpuFree(void *device, void *stream) {
  if (!device)
    return 0;
  ENTER();
  RETURN_RELAXED(release(device, stream), "freeing device memory");
}

int tileGpuWrite(void *device, const void *host, int64_t bytes, void *stream) {
  ENTER();
  if (bytes != 0)
    TRY(copyToDevice(device, host, (size_t)bytes, stream),
        "copying to the device");
  return 0;
}

/// Work that is being captured does not run, so waiting for it would only ruin
/// the capture.
static int checkCanWait(void *stream) {
  const char *what = "waiting for the stream";
  int status = 0;
  int code = extras->streamIsCapturing
                 ? extras->streamIsCapturing(stream, &status)
                 : 0;
  if (code == 0 && status != 0)
    return fail(TileDriverCaptureUnsupported, what,
                "it is being captured into a graph");
  return check(code, what);
}

static int copyAndWait(void *host, const void *device, int64_t bytes,
                       void *stream) {
  if (bytes != 0)
    TRY(copyToHost(host, device, (size_t)bytes, stream),
        "copying from the device");
  return check(driver->streamSynchronize(stream), "waiting for the stream");
}

int tileGpuRead(void *host, const void *device, int64_t bytes, void *stream) {
  ENTER();
  int status = checkCanWait(stream);
  if (status != 0)
    return status;
  int mode = swapCaptureMode(extras, TileDriverRelaxedCapture);
  status = copyAndWait(host, device, bytes, stream);
  swapCaptureMode(extras, mode);
  return status;
}

int tileGpuWait(void *stream) { return tileGpuRead(NULL, NULL, 0, stream); }

void tileGpuDeferStatus(int *code) { deferredCode = code; }

int tileGpuReadStatus(int64_t *record, const void *device, int mayDefer,
                      void *stream) {
  if (!mayDefer || !deferredCode)
    return tileGpuRead(record, device, 3 * sizeof *record, stream);
  ENTER();
  *record = 0;
  // A GPU is little-endian, so the code is at the start of its word.
  return check(
      driver->copyToHost(deferredCode, device, sizeof *deferredCode, stream),
      "copying the status");
}

static Resource *find(Resource **list, const ResourceKind *kind,
                      unsigned long long context) {
  Resource *known = __atomic_load_n(list, __ATOMIC_ACQUIRE);
  while (known && (known->kind != kind || known->context != context ||
                   known->driver != driver))
    known = known->next;
  return known;
}

/// Only the current context is known to be alive. Another may have been
/// destroyed, and then its handles must not reach the driver, even to ask.
static void destroyAbandoned(const TileGpuDriver *owner) {
  void *context = NULL;
  unsigned long long id = 0;
  if (!abandoned || owner->contextGetCurrent(&context) != 0 || !context ||
      owner->contextGetId(context, &id) != 0)
    return;
  for (Resource **link = &abandoned; *link;) {
    Resource *resource = *link;
    if (resource->driver != owner || resource->context != id) {
      link = &resource->next;
      continue;
    }
    *link = resource->next;
    int mode = swapCaptureMode(resource->extras, TileDriverRelaxedCapture);
    resource->kind->destroy(resource);
    swapCaptureMode(resource->extras, mode);
    free(resource);
  }
}

static int create(Resource **list, const ResourceKind *kind,
                  unsigned long long context, const void *source,
                  void *stream) {
  destroyAbandoned(driver);
  Resource *made = malloc(sizeof *made);
  if (!made)
    return fail(TileDriverOutOfMemory, "preparing the context",
                "out of memory");
  *made = (Resource){kind, driver, extras, context, NULL, *list};
  int mode = swapCaptureMode(extras, TileDriverRelaxedCapture);
  int code = kind->create(&made->handle, source, stream);
  swapCaptureMode(extras, mode);
  if (code != 0)
    free(made);
  else
    __atomic_store_n(list, made, __ATOMIC_RELEASE);
  return code;
}

/// The current context's handle of that kind, which is made from `source` once.
/// A failure leaves nothing behind, so the next call tries again.
static int handleIn(Resource **list, const ResourceKind *kind,
                    const void *source, void *stream, void **handle) {
  ENTER();
  unsigned long long id = 0;
  TRY(contextGetId(context, &id), "identifying the context");
  int status = 0;
  Resource *known = find(list, kind, id);
  if (!known) {
    pthread_mutex_lock(&resourcesLock);
    if (!find(list, kind, id))
      status = create(list, kind, id, source, stream);
    known = find(list, kind, id);
    pthread_mutex_unlock(&resourcesLock);
  }
  *handle = known ? known->handle : NULL;
  return status;
}

/// The application's own pool gives its free memory back whenever the host
/// waits, and getting it again takes longer than most kernels. A null pool
/// stands for that one.
static int createPool(void **pool, const void *source, void *stream) {
  (void)source;
  (void)stream;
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
  static const ResourceKind kind = {createPool, NULL};
  void *pool = NULL;
  int status = handleIn(&pools, &kind, NULL, stream, &pool);
  if (status != 0)
    return status;
  if (!pool)
    return tileGpuAllocate(device, (int64_t)bytes, stream);
  RETURN_RELAXED(allocateFromPool(device, bytes, pool, stream),
                 "allocating device memory");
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

static int loadModule(void **handle, const void *image, void *stream) {
  (void)stream;
  return check(driver->moduleLoadData(handle, image), "loading the kernels");
}

static void unloadModule(const Resource *module) {
  (void)module->driver->moduleUnload(module->handle);
}

static int handleOf(TileGpuModule *module, void **handle) {
  static const ResourceKind kind = {loadModule, unloadModule};
  return handleIn(&module->loaded, &kind, module->image, NULL, handle);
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

/// The words travel as a kernel's parameters. A copy would be simpler, but a
/// graph would record only its source's address, which is on the stack.
static int storeWords(TileGpuModule *module, uint64_t *device, void **words,
                      int64_t count, void *stream) {
  void *parameters[1 + TileGpuStoredWords] = {(void *)&device};
  for (int64_t i = 0; i < TileGpuStoredWords; ++i)
    parameters[1 + i] = words[i < count ? i : 0];
  return tileGpuLaunch(module, TILE_GPU_STORE_KERNEL, 1, 1, 0, parameters,
                       stream);
}

int tileGpuLaunchLong(TileGpuModule *module, const char *kernel, int64_t blocks,
                      int64_t threads, int64_t sharedBytes, void **parameters,
                      void *stream, int64_t count) {
  enum { kDirect = TileGpuParameterWords - 1 };
  int64_t stores = (count - kDirect - 1) / TileGpuStoredWords + 1;
  void *others = NULL;
  int status = allocateScratch(
      &others, (uint64_t)stores * TileGpuStoredWords * sizeof(uint64_t),
      stream);
  if (status != 0)
    return status;
  for (int64_t i = kDirect; status == 0 && i < count; i += TileGpuStoredWords)
    status = storeWords(module, (uint64_t *)others + (i - kDirect),
                        parameters + i, count - i, stream);
  void *direct[TileGpuParameterWords];
  memcpy((void *)direct, (const void *)parameters, kDirect * sizeof *direct);
  direct[kDirect] = (void *)&others;
  if (status == 0)
    status = tileGpuLaunch(module, kernel, blocks, threads, sharedBytes, direct,
                           stream);
  int freed = tileGpuFree(others, stream);
  return status != 0 ? status : freed;
}

/// Unlike memory from `allocate`, a context's own is freed with the context.
static int hasContextMemory(const TileGpuDriverExtras *functions) {
  return functions->allocateInContext && functions->releaseInContext;
}

static int copyConstants(char *block, const TileGpuConstant *constant,
                         void *stream) {
  for (; constant; constant = constant->next)
    if (constant->bytes != 0)
      TRY(copyToDevice(block + constant->offset, constant->data,
                       constant->bytes, stream),
          "uploading the constants");
  return 0;
}

static int uploadOn(void *stream, void **block, const TileGpuConstant *last) {
  size_t bytes = last->offset + (last->bytes ? last->bytes : 1);
  int isOwned = hasContextMemory(extras);
  int code = check(isOwned ? extras->allocateInContext(block, bytes)
                           : driver->allocate(block, bytes, stream),
                   "allocating device memory for the constants");
  if (code != 0)
    return code;
  code = copyConstants(*block, last, stream);
  // After this wait, any stream may read the block, or it may be freed.
  int waited = driver->streamSynchronize(stream);
  if (code == 0)
    code = check(waited, "uploading the constants");
  if (code != 0)
    (void)(isOwned ? extras->releaseInContext(*block)
                   : driver->release(*block, stream));
  return code;
}

/// A stream of its own keeps the upload out of a graph that is being captured,
/// and from waiting for the caller's earlier work.
static int upload(void **block, const void *constants, void *stream) {
  if (!extras->streamCreate || !extras->streamDestroy)
    return uploadOn(stream, block, constants);
  int code = check(extras->streamCreate(&stream, TileDriverNonBlockingStream),
                   "making a stream for the constants");
  if (code != 0)
    return code;
  code = uploadOn(stream, block, constants);
  (void)extras->streamDestroy(stream);
  return code;
}

static void freeConstants(const Resource *block) {
  (void)(hasContextMemory(block->extras)
             ? block->extras->releaseInContext(block->handle)
             : block->driver->release(block->handle, NULL));
}

int tileGpuPlaceConstants(TileGpuModule *module,
                          const TileGpuConstant *constants, void **block,
                          void *stream) {
  static const ResourceKind kind = {upload, freeConstants};
  return handleIn(&module->loaded, &kind, constants, stream, block);
}

int tileGpuFindConstant(TileGpuModule *module, const char *name,
                        void **device) {
  void *handle = NULL;
  int status = handleOf(module, &handle);
  if (status != 0)
    return status;
  RETURN_RELAXED(moduleGetGlobal(device, NULL, handle, name), name);
}

void tileGpuUnload(TileGpuModule *module) {
  pthread_mutex_lock(&resourcesLock);
  while (module->loaded) {
    Resource *resource = module->loaded;
    module->loaded = resource->next;
    resource->next = abandoned;
    abandoned = resource;
    destroyAbandoned(resource->driver);
  }
  pthread_mutex_unlock(&resourcesLock);
}
