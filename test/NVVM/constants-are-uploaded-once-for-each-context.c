// RUN: %python %S/Inputs/many-constants.py > %t.mlir
// RUN: tile-compile %t.mlir --target=nvvm --no-fold-constants --emit=obj --emulate -o %t.o
// RUN: nm --defined-only --extern-only %t.o | FileCheck %s --implicit-check-not=' {{[A-Z]}} '
// RUN: cc -I%root/include %s %t.o -o %t -Wl,--wrap=tileGpuPlaceConstants \
// RUN:   %build/lib/libTileEmulator.a %build/lib/libTileRuntime.a -lstdc++ -lm -lpthread
// RUN: %t

// The constants are public, but the object exports only its function.
// CHECK: {{ T addConstants$}}

// The driver is the emulator with several contexts, and no extra functions.

#include "tile/Runtime/Emulation.h"

#include <assert.h>
#include <pthread.h>
#include <string.h>

int addConstants(int32_t *out, void *stream);
// NOLINTNEXTLINE(readability-identifier-naming): the linker names it.
int __real_tileGpuPlaceConstants(TileGpuModule *, const TileGpuConstant *,
                                 void **, void *);

enum { kConstants = 110, kThreads = 8 };

static struct Context {
  int isDestroyed, copies, unloads;
  void *constants;
} contexts[4], *current = contexts;
static TileGpuDriver driver;
static TileGpuModule *module;
static const TileGpuConstant *constants;
static int requests, copiesBeforeFailure = -1, isCopyPending;

// NOLINTNEXTLINE(readability-identifier-naming): the linker names it.
int __wrap_tileGpuPlaceConstants(TileGpuModule *object,
                                 const TileGpuConstant *list, void **block,
                                 void *stream) {
  module = object;
  constants = list;
  ++requests;
  return __real_tileGpuPlaceConstants(object, list, block, stream);
}

static int getCurrent(void **context) {
  *context = current;
  return 0;
}

static int getId(void *context, unsigned long long *id) {
  assert(!((struct Context *)context)->isDestroyed);
  *id = (struct Context *)context - contexts;
  return 0;
}

/// The first constant is copied last, to the start of the block.
static int copy(void *device, const void *host, size_t bytes, void *stream) {
  if (copiesBeforeFailure-- == 0)
    return TileDriverOutOfMemory;
  ++current->copies;
  current->constants = device;
  isCopyPending = 1;
  return tileEmulatorDriver()->copyToDevice(device, host, bytes, stream);
}

static int synchronize(void *stream) {
  isCopyPending = 0;
  return tileEmulatorDriver()->streamSynchronize(stream);
}

static int load(void **handle, const void *image) {
  assert(!isCopyPending);
  return tileEmulatorDriver()->moduleLoadData(handle, image);
}

static int unload(void *handle) {
  (void)handle;
  ++current->unloads;
  return 0;
}

static int isAllocated(void *device) {
  char byte = 0;
  return tileEmulatorDriver()->copyToHost(&byte, device, 1, NULL) == 0;
}

static int call(void) {
  int32_t *out = NULL, sums[3];
  assert(!tileGpuAllocate((void **)&out, sizeof sums, NULL));
  int code = addConstants(out, NULL);
  assert(!tileEmulatorDriver()->copyToHost(sums, out, sizeof sums, NULL));
  for (int i = 0; code == 0 && i < 3; ++i)
    assert(sums[i] == (i + 1) * kConstants * (kConstants + 1) / 2);
  return code;
}

static void *place(void *block) {
  tileGpuUseDriver(&driver);
  assert(!__real_tileGpuPlaceConstants(module, constants, block, NULL));
  return NULL;
}

static void testThreadsShareOneUpload(void) {
  pthread_t threads[kThreads];
  void *blocks[kThreads];
  for (int i = 0; i < kThreads; ++i)
    assert(!pthread_create(&threads[i], NULL, place, (void *)&blocks[i]));
  for (int i = 0; i < kThreads; ++i)
    assert(!pthread_join(threads[i], NULL));
  assert(current->copies == kConstants);
  for (int i = 0; i < kThreads; ++i)
    assert(blocks[i] == current->constants);
}

static void testOnlyLiveContextsAreUnloaded(void) {
  contexts[0].isDestroyed = 1;
  current = &contexts[1];
  TileGpuModule other = {module->image, NULL};
  tileGpuUnload(module);
  assert(contexts[1].unloads == 1 && !isAllocated(contexts[1].constants));

  // The third context is freed when something is next loaded there.
  assert(isAllocated(contexts[2].constants));
  current = &contexts[2];
  void *unused = NULL;
  assert(tileGpuFindConstant(&other, "none", &unused) == TileDriverNotFound);
  assert(contexts[2].unloads == 1 && !isAllocated(contexts[2].constants));
  assert(contexts[0].unloads == 0 && contexts[1].unloads == 1);
}

int main(void) {
  driver = *tileEmulatorDriver();
  driver.contextGetCurrent = getCurrent;
  driver.contextGetId = getId;
  driver.copyToDevice = copy;
  driver.streamSynchronize = synchronize;
  driver.moduleLoadData = load;
  driver.moduleUnload = unload;
  tileGpuUseDriver(&driver);

  copiesBeforeFailure = 5;
  assert(call() != 0 && strstr(tileGpuLastError(), "uploading the constants"));
  assert(!isAllocated(current->constants));
  contexts[0].copies = requests = 0;

  for (int i = 0; i < 6; ++i) {
    current = &contexts[i % 3];
    assert(call() == 0 && current->copies == kConstants && requests == i + 1);
  }
  current = &contexts[3];
  testThreadsShareOneUpload();
  testOnlyLiveContextsAreUnloaded();
  return 0;
}
