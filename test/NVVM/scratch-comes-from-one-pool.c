// RUN: cc -I%root/include %s %build/lib/libTileRuntime.a %build/lib/libTileEmulator.a -lstdc++ -o %t
// RUN: %t | FileCheck %s

// CHECK:      made a pool
// CHECK-NEXT: it keeps 64 MiB
// CHECK-NEXT: 100 bytes from the pool
// CHECK-NEXT: 200 bytes from the pool
// CHECK-NEXT: done

#include "tile/Runtime/Emulation.h"
#include "tile/Runtime/Gpu.h"

#include <stdio.h>

static int thePool;

static int create(void **pool, const TileGpuPoolProperties *properties) {
  puts("made a pool");
  *pool = &thePool;
  return properties->device;
}

static int setAttribute(void *pool, int attribute, void *value) {
  printf("it keeps %d MiB\n", (int)(*(uint64_t *)value >> 20));
  return pool != &thePool || attribute != TileDriverReleaseThreshold;
}

static int allocate(void **device, size_t bytes, void *pool, void *stream) {
  printf("%zu bytes from the pool\n", bytes);
  return pool != &thePool ||
         tileEmulatorDriver()->allocate(device, bytes, stream);
}

int main(void) {
  TileGpuDriver driver = *tileEmulatorDriver();
  driver.poolCreate = create;
  driver.poolSetAttribute = setAttribute;
  driver.allocateFromPool = allocate;
  tileGpuUseDriver(&driver);
  for (uint64_t bytes = 100; bytes <= 200; bytes += 100) {
    TileGpuSlot slot = {NULL, 0};
    if (!tileGpuReserve(&slot, bytes, NULL) ||
        tileGpuFree(slot.device, NULL) != 0)
      return 1;
  }
  puts("done");
  return 0;
}
