// RUN: tile-compile %examples/linear.mlir --target=nvvm --emit=header -o %t.h
// RUN: tile-compile %examples/linear.mlir --target=nvvm --emit=obj -o %t.o
// RUN: mkdir -p %t.dir && cc -shared -fPIC -I%root/include -DDRIVER %s -o %t.dir/libcuda.so.1
// RUN: cc -I%root/include -DHEADER='"%t.h"' %s %t.o %build/lib/libTileRuntime.a -o %t
// RUN: env LD_LIBRARY_PATH=%t.dir %t | FileCheck %s
// RUN: env LD_LIBRARY_PATH=%t.dir FAIL=cuModuleLoadData %t | FileCheck %s --check-prefix=FAIL

// With -DDRIVER this is a driver that only logs its calls.

// CHECK:      cuInit
// CHECK-NEXT: cuDeviceGet
// CHECK-NEXT: cuDevicePrimaryCtxRetain
// CHECK-NEXT: cuCtxSetCurrent
// CHECK-NEXT: cuCtxGetId
// CHECK-NEXT: cuModuleLoadData
// CHECK-NEXT: cuModuleGetFunction
// CHECK-NEXT: cuLaunchKernel
// CHECK-NEXT: success
// The module is loaded once.
// CHECK-NOT:  cuModuleLoadData
// CHECK:      cuLaunchKernel

// FAIL:      cuModuleLoadData
// FAIL-NEXT: cuGetErrorString
// FAIL-NEXT: linear.mlir:3:14: the CUDA driver failed; tileGpuLastError says why
// FAIL-NEXT: loading the kernels:

#include "tile/Runtime/Driver.h"
#include "tile/Runtime/Gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef DRIVER
static int called(const char *name) {
  if (strcmp(name, "cuCtxGetCurrent") != 0)
    puts(name);
  return getenv("FAIL") && strcmp(getenv("FAIL"), name) == 0;
}

#define DEFINE(field, symbol, parameters)                                      \
  int symbol parameters { return called(#symbol); }
TILE_DRIVER_FUNCTIONS(DEFINE)
#endif

#ifdef HEADER
#include HEADER

int main(void) {
  for (int i = 0; i < 2; ++i) {
    puts(linear_error(
        linear(NULL, 2, 3, NULL, 3, 4, NULL, 4, NULL, 2, 4, NULL)));
    puts(tileGpuLastError());
  }
  return 0;
}
#endif
