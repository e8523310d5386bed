// RUN: mkdir -p %t.dir && cc -shared -fPIC -I%root/include %s -o %t.dir/libcuda.so.1
// DEFINE: %{run} = LD_LIBRARY_PATH=%t.dir tile-run %examples/linear.mlir --target=all \
// DEFINE:   --input=random:2x3 --input=random:3x4 --input=random:4
// RUN: env CAPABILITY=75 %{run} | FileCheck %s
// RUN: env CAPABILITY=89 %{run} --chip=sm_90 | FileCheck %s
// RUN: not env CAPABILITY=80 %{run} 2>&1 | FileCheck %s --check-prefix=CARD
// RUN: not env CAPABILITY=120 %{run} --chip=sm_90 2>&1 | FileCheck %s --check-prefix=CARD

// CHECK: nvvm on the emulator
// CARD: error: allocating device memory

// This is a driver whose GPU has any age, and no memory.

#include "tile/Runtime/Driver.h"

#include <stdlib.h>
#include <string.h>

#define DEFINE(field, symbol, parameters)                                      \
  int symbol parameters { return strcmp(#field, "allocate") == 0; }
// NOLINTNEXTLINE(readability-identifier-naming): CUDA names them.
TILE_DRIVER_FUNCTIONS(DEFINE)

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  const char *text = getenv("CAPABILITY");
  int capability = text ? (int)strtol(text, NULL, 10) : 0;
  *value = attribute == TileDriverCapabilityMajor ? capability / 10
                                                  : capability % 10;
  return device;
}
