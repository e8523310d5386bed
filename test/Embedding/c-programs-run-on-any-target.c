// RUN: %build/test/c-program-test | FileCheck %s

#include "tile-c/Program.h"
#include "tile/Runtime/Emulation.h"
#include "tile/Runtime/Gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                     \
  do {                                                                         \
    if (!(condition)) {                                                        \
      printf("line %d: %s is false\n", __LINE__, #condition);                  \
      exit(1);                                                                 \
    }                                                                          \
  } while (0)

static const char *const kSource =
    "!v = tensor<?xf32>\n"
    "func.func @scaled(%a: f32, %x: !v) -> !v {\n"
    "  %r = tile.axpy %a, %x, %x : f32, !v, !v -> !v\n"
    "  return %r : !v\n"
    "}\n";

static MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

static void print(MlirStringRef message, void *unused) {
  printf("%.*s\n", (int)message.length, message.data);
}

static char stored[1 << 20];

static void store(MlirStringRef piece, void *size) {
  REQUIRE(*(size_t *)size + piece.length <= sizeof stored);
  memcpy(stored + *(size_t *)size, piece.data, piece.length);
  *(size_t *)size += piece.length;
}

/* The context is gone by the time that the bytes are loaded. */
static MlirStringRef compile(TileTarget target) {
  MlirContext context = mlirContextCreate();
  MlirModule module =
      tileModuleParse(context, text("source"), text(kSource), false);
  TileOptions options = tileOptionsCreate(target);
  tileOptionsSetEmulate(options, true);
  size_t size = 0;
  REQUIRE(mlirLogicalResultIsSuccess(
      tileProgramCompile(module, text(""), options, store, &size)));
  tileOptionsDestroy(options);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return mlirStringRefCreate(stored, size);
}

static bool call(TileProgram program, void *x, void *y, bool isOnDevice) {
  float a = 2;
  int64_t length = 3, extent = 0;
  TileArray arrays[] = {{&a, TileElementFloat32, 0, NULL, NULL, false},
                        {x, TileElementFloat32, 1, &length, NULL, isOnDevice},
                        {y, TileElementFloat32, 1, &extent, NULL, isOnDevice}};
  return mlirLogicalResultIsSuccess(tileProgramGetResultExtents(
             program, 2, arrays, NULL, &extent, print, NULL)) &&
         mlirLogicalResultIsSuccess(
             tileProgramCall(program, 3, arrays, NULL, print, NULL));
}

static void useEmulator(void) {
  tileGpuUseDriverWithExtras(tileEmulatorDriver(), tileEmulatorDriverExtras());
}

static void callOnDevice(TileProgram program, float *x) {
  void *in = NULL, *out = NULL;
  float y[3] = {0};
  useEmulator();
  REQUIRE(!tileGpuAllocate(&in, sizeof y, NULL) &&
          !tileGpuAllocate(&out, sizeof y, NULL) &&
          !tileGpuWrite(in, x, sizeof y, NULL));
  REQUIRE(call(program, in, out, true));
  useEmulator();
  REQUIRE(!tileGpuRead(y, out, sizeof y, NULL) && y[2] == 9);
  REQUIRE(!tileGpuFree(in, NULL) && !tileGpuFree(out, NULL));
}

int main(void) {
  TileTarget targets[] = {TileTargetHost, TileTargetRVV, TileTargetNVVM};
  for (int i = 0; i < 3; ++i) {
    MlirStringRef bytes = compile(targets[i]);
    TileProgram program = tileProgramLoad(bytes, 0, print, NULL);
    REQUIRE(!tileProgramIsNull(program) &&
            tileProgramGetNumArguments(program) == 2);
    TileOperand operand = tileProgramGetOperand(program, 1);
    REQUIRE(mlirStringRefEqual(operand.name, text("x")) &&
            operand.shape[0] == TILE_DYNAMIC && !operand.isWritten &&
            tileProgramGetOperand(program, 3).rank == -1);
    float x[] = {1, 2, 3}, y[3] = {0};
    REQUIRE(call(program, x, y, false) && y[0] == 3 && y[2] == 9);
    // CHECK: argument 'x' of 'scaled' is on a GPU, but the target is host
    // CHECK: no whole program
    // CHECK: argument 'x' of 'scaled' is on a GPU, but the target is rvv
    if (targets[i] == TileTargetNVVM)
      callOnDevice(program, x);
    else
      REQUIRE(!call(program, x, y, true));
    tileProgramDestroy(program);
    stored[bytes.length - 1] ^= 1;
    REQUIRE(tileProgramIsNull(tileProgramLoad(bytes, 0, print, NULL)));
  }
  // CHECK: done
  puts("done");
}
