// RUN: tile-compile %examples/linear.mlir --target=nvvm --emit=header -o %t.h
// RUN: tile-compile %examples/linear.mlir --target=nvvm --emit=obj --emulate -o %t.o
// RUN: cc -I%root/include -DHEADER='"%t.h"' %s %t.o -o %t -Wl,--wrap=tileGpuLaunch \
// RUN:   %build/lib/libTileEmulator.a %build/lib/libTileRuntime.a -lstdc++ -lm
// RUN: %t

#include "tile/Runtime/Emulation.h"

#include <assert.h>
#include <string.h>

#ifdef HEADER
#include HEADER

int __real_tileGpuLaunch(TileGpuModule *, const char *, int64_t, int64_t,
                         int64_t, void **, void *);

static int launches;

/// Tries a right launch with other sizes.
int __wrap_tileGpuLaunch(TileGpuModule *module, const char *kernel,
                         int64_t blocks, int64_t threads, int64_t shared,
                         void **parameters, void *stream) {
  const int64_t most = (int64_t)99 * 1024;
  assert(shared < most);
  assert(__real_tileGpuLaunch(module, kernel, blocks, threads, most + 1,
                              parameters, stream));
  assert(strstr(tileGpuLastError(), "only 101376 bytes of shared memory"));
  // The PTX promises a largest block.
  assert(__real_tileGpuLaunch(module, kernel, blocks, threads + 1, shared,
                              parameters, stream));
  assert(strstr(tileGpuLastError(), "past CUDA's limits"));

  const TileEmulatedSymbol *symbol = module->image;
  while (strcmp(symbol->name, kernel) != 0)
    ++symbol;
  const TileEmulatedLimits *limits = symbol[1].address;
  assert(limits->parameterBytes >= 4 * sizeof(void *));
  ++launches;
  return __real_tileGpuLaunch(module, kernel, blocks, threads, most, parameters,
                              stream);
}

static void doNothing(void **parameters) { (void)parameters; }

/// The compiler makes no kernel with too many, so the image is written out.
static int launchWithParameters(uint64_t bytes) {
  TileEmulatedLimits limits = {bytes, 1, 0};
  TileEmulatedSymbol image[] = {{"kernel", (void *)doNothing, 0},
                                {TILE_EMULATED_LIMITS, &limits, 0},
                                {NULL, NULL, 0}};
  TileGpuModule module = {image, NULL};
  int code = __real_tileGpuLaunch(&module, "kernel", 1, 1, 0, NULL, NULL);
  tileGpuUnload(&module);
  return code;
}

int main(void) {
  tileGpuUseDriver(tileEmulatorDriver());
  assert(launchWithParameters(4096) == 0);
  assert(launchWithParameters(4097) == TileDriverInvalidPtx);
  assert(strstr(tileGpuLastError(), "kernel takes 4097 bytes of parameters"));

  float three = 3, result = 0, *x = NULL, *y = NULL;
  assert(!tileGpuAllocate((void **)&x, sizeof three, NULL) &&
         !tileGpuAllocate((void **)&y, sizeof three, NULL) &&
         !tileGpuWrite(x, &three, sizeof three, NULL));
  assert(!linear(x, 1, 1, x, 1, 1, x, 1, y, 1, 1, NULL));
  assert(!tileGpuRead(&result, y, sizeof result, NULL));
  assert(result == 12 && launches == 1);
  return 0;
}
#endif
