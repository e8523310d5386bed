// RUN: %python %S/Inputs/many-constants.py > %t.mlir
// RUN: tile-compile %t.mlir --target=nvvm --no-fold-constants --emit=obj --emulate -o %t.o
// RUN: cc -I%root/include %s %t.o -o %t \
// RUN:   %build/lib/libTileEmulator.a %build/lib/libTileRuntime.a -lstdc++ -lm
// RUN: %t

// The driver is the emulator, with the rules that cuda.h gives for a stream that
// is being captured into a graph in the global mode. The call loads a module,
// uploads constants, makes a pool and passes parameters through memory.

#include "tile/Runtime/Emulation.h"

#include <assert.h>
#include <string.h>

int addConstants(int32_t *out, void *stream);

static char captured, other, own;
static int mode, isCapturing, ownStreams, poolAttributes, ownedBlocks;
static const TileGpuDriver *emulator;

/// For a call that a graph would not record.
static void checkUnrecorded(void) {
  assert(!isCapturing || mode == TileDriverRelaxedCapture);
}

static void checkOrderedOn(void *stream) {
  // The default stream would wait for the captured one, in any mode.
  assert(stream || !isCapturing);
  if (stream != &captured)
    checkUnrecorded();
}

static int exchangeMode(int *wanted) {
  int old = mode;
  mode = *wanted;
  *wanted = old;
  return 0;
}

static int getStatus(void *stream, int *status) {
  *status = isCapturing && stream == &captured;
  return 0;
}

static int createStream(void **stream, unsigned flags) {
  assert(flags == TileDriverNonBlockingStream);
  *stream = &own;
  ++ownStreams;
  return 0;
}

static int destroyStream(void *stream) {
  ownStreams -= stream == &own;
  return 0;
}

static int allocateInContext(void **device, size_t bytes) {
  checkUnrecorded();
  ++ownedBlocks;
  return emulator->allocate(device, bytes, NULL);
}

static int releaseInContext(void *device) {
  checkUnrecorded();
  return emulator->release(device, NULL);
}

static int createPool(void **pool, const TileGpuPoolProperties *properties) {
  checkUnrecorded();
  *pool = &own;
  return properties->device;
}

static int setPoolAttribute(void *pool, int attribute, void *value) {
  checkUnrecorded();
  ++poolAttributes;
  return !pool || !attribute || !value;
}

static int allocateFromPool(void **device, size_t bytes, void *pool,
                            void *stream) {
  checkOrderedOn(stream);
  return !pool || emulator->allocate(device, bytes, stream);
}

static int release(void *device, void *stream) {
  checkOrderedOn(stream);
  return emulator->release(device, stream);
}

static int load(void **module, const void *image) {
  checkUnrecorded();
  return emulator->moduleLoadData(module, image);
}

/// A recorded copy would read the host's memory again at each replay.
static int copyToDevice(void *to, const void *from, size_t bytes,
                        void *stream) {
  assert(stream != &captured);
  checkOrderedOn(stream);
  return emulator->copyToDevice(to, from, bytes, stream);
}

static int copyToHost(void *to, const void *from, size_t bytes, void *stream) {
  assert(stream != &captured);
  checkOrderedOn(stream);
  return emulator->copyToHost(to, from, bytes, stream);
}

static int synchronize(void *stream) {
  assert(stream != &captured);
  checkOrderedOn(stream);
  return 0;
}

int main(void) {
  emulator = tileEmulatorDriver();
  TileGpuDriver driver = *emulator;
  driver.poolCreate = createPool;
  driver.poolSetAttribute = setPoolAttribute;
  driver.allocateFromPool = allocateFromPool;
  driver.release = release;
  driver.moduleLoadData = load;
  driver.copyToDevice = copyToDevice;
  driver.copyToHost = copyToHost;
  driver.streamSynchronize = synchronize;
  TileGpuDriverExtras extras = {.exchangeCaptureMode = exchangeMode,
                                .streamIsCapturing = getStatus,
                                .streamCreate = createStream,
                                .streamDestroy = destroyStream,
                                .allocateInContext = allocateInContext,
                                .releaseInContext = releaseInContext};
  tileGpuUseDriverWithExtras(&driver, &extras);
  int32_t *out = NULL, sums[3];
  assert(!tileGpuAllocate((void **)&out, sizeof sums, NULL));

  isCapturing = 1;
  assert(!addConstants(out, &captured));
  assert(poolAttributes == 1 && ownedBlocks == 1 && ownStreams == 0);
  assert(!tileGpuRead(sums, out, sizeof sums, &other));
  assert(sums[0] == 6105 && sums[1] == 12210 && sums[2] == 18315);

  // A call on another stream leaves the capture alone too.
  assert(!addConstants(out, &other));

  assert(tileGpuRead(sums, out, sizeof sums, &captured) ==
         TileDriverCaptureUnsupported);
  assert(tileGpuWait(&captured) == TileDriverCaptureUnsupported);
  assert(strstr(tileGpuLastError(), "being captured"));
  assert(mode == 0);
  return 0;
}
