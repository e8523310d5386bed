// RUN: tile-compile %S/Inputs/lookups.mlir --target=nvvm --tensor-cores=hopper --emit=obj --emulate -o %t.o
// RUN: cc -I%root/include %s %t.o -o %t \
// RUN:   %build/lib/libTileEmulator.a %build/lib/libTileRuntime.a -lstdc++ -lm
// RUN: %t

#include "tile/Runtime/Emulation.h"

#include <assert.h>
#include <string.h>

int follow(const void *table, int64_t size, const void *ids, int64_t count,
           void *result, int64_t resultCount, void *stream);
int multiply(const void *a, const void *b, void *result, void *stream);

static TileEmulatorCounts counts;

static void *onDevice(const void *data, int64_t bytes) {
  void *device = NULL;
  int status = tileGpuAllocate(&device, bytes, NULL);
  status |= tileGpuWrite(device, data, bytes, NULL);
  assert(status == 0);
  return device;
}

/// Returns the call's status. The result is -1 unless the last lookup ran.
static int followFrom(int32_t id, int32_t *result) {
  const int32_t table[] = {1, 0, 3, 99};
  *result = -1;
  void *entries = onDevice(table, sizeof table), *ids = onDevice(&id, 4),
       *output = onDevice(result, 4);
  counts = (TileEmulatorCounts){0};
  tileEmulatorCount(&counts);
  int status = follow(entries, 4, ids, 1, output, 1, NULL);
  tileEmulatorCount(NULL);
  int read = tileGpuRead(result, output, 4, NULL);
  assert(read == 0);
  return status;
}

static void checkStatus(void) {
  int32_t result = 0;
  assert(followFrom(0, &result) == 0 && result == 1 && counts.waits == 1);
  // The first, the second and the third lookup fail, each with its own code.
  int first = followFrom(99, &result);
  assert(first != 0 && result == -1 && counts.waits == 1);
  int second = followFrom(3, &result);
  assert(second > first && result == -1);
  assert(followFrom(2, &result) > second);

  int later = -1;
  tileGpuDeferStatus(&later);
  assert(followFrom(3, &result) == 0 && counts.waits == 0 && later == second);
  assert(followFrom(1, &result) == 0 && result == 0 && later == 0);
  tileGpuDeferStatus(NULL);
  assert(followFrom(3, &result) == second && later == 0);
}

/// Only a function with such a product minds the GPU's family.
static void checkFamily(void) {
  const char zeros[64] = {0};
  void *factor = onDevice(zeros, sizeof zeros), *sums = onDevice(zeros, 16);
  const int capabilities[] = {80, 89, 90, 100, 103, 120};
  for (int i = 0; i < 6; ++i) {
    tileEmulatorSetCapability(capabilities[i]);
    int status = multiply(factor, factor, sums, NULL);
    assert((status == 0) == (i == 2 || i == 3));
    assert(status == 0 || strstr(tileGpuLastError(), "sm_90 to sm_100"));
  }
}

int main(void) {
  tileGpuUseDriverWithExtras(tileEmulatorDriver(), tileEmulatorDriverExtras());
  checkStatus();
  checkFamily();
}
