// RUN: %build/test/c-api-test | FileCheck %s

#include "mlir-c/Diagnostics.h"
#include "tile-c/Compiler.h"
#include "tile-c/Dialect.h"
#include "tile/Runtime/Threads.h"

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                     \
  do {                                                                         \
    if (!(condition)) {                                                        \
      printf("line %d: %s is false\n", __LINE__, #condition);                  \
      exit(1);                                                                 \
    }                                                                          \
  } while (0)

static const char *const kSource =
    "func.func @scaled(%a: f32, %x: tensor<?xf32>, %y: tensor<?xf32>)\n"
    "    -> tensor<?xf32> {\n"
    "  %r = tile.axpy %a, %x, %y\n"
    "      : f32, tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>\n"
    "  return %r : tensor<?xf32>\n"
    "}\n";

typedef int Scaled(float, const float *, int64_t, const float *, int64_t,
                   float *, int64_t);

static MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

static void print(MlirStringRef piece, void *unused) {
  fwrite(piece.data, 1, piece.length, stdout);
}

static MlirLogicalResult report(MlirDiagnostic diagnostic, void *unused) {
  printf("diagnostic: ");
  mlirDiagnosticPrint(diagnostic, print, NULL);
  printf("\n");
  return mlirLogicalResultSuccess();
}

static bool emit(TileCompilation compilation, TileOutput output) {
  return mlirLogicalResultIsSuccess(
      tileCompilationEmit(compilation, output, print, NULL));
}

static void compileAndCall(MlirModule module, TileOptions options) {
  tileOptionsSetSymbolPrefix(options, text("my_"));
  TileCompilation compilation = tileCompilationCreate(module, options);
  REQUIRE(!tileCompilationIsNull(compilation));
  REQUIRE(tileCompilationGetNumKernels(compilation) == 2);
  REQUIRE(mlirStringRefEqual(tileCompilationGetKernelSymbol(compilation, 0),
                             text("my_scaled")));
  REQUIRE(tileCompilationGetKernelSymbol(compilation, 2).length == 0);
  // CHECK: my_scaled:
  // CHECK: vfmacc
  REQUIRE(emit(compilation, TileOutputAssembly));
  // CHECK: int my_scaled(
  REQUIRE(emit(compilation, TileOutputHeader));
  // CHECK: diagnostic: unknown TileOutput
  REQUIRE(!emit(compilation, TileOutputLimit));

  TileJit jit = tileJitCreate(module, options);
  REQUIRE(!tileJitIsNull(jit));
  REQUIRE(!tileJitLookup(jit, text("scaled")));
  Scaled *scaled = (Scaled *)tileJitLookup(jit, text("my_scaled"));
  float x[] = {1, 2, 3}, y[] = {10, 20, 30}, r[3];
  REQUIRE(scaled(2, x, 3, y, 3, r, 3) == 0);
  // CHECK: 12 24 36
  printf("%g %g %g\n", r[0], r[1], r[2]);
  // CHECK-NEXT: 'tile.axpy' op {{.*}} differ
  print(tileCompilationGetErrorMessage(compilation, text("my_scaled"),
                                       scaled(2, x, 3, y, 2, r, 3)),
        NULL);
  tileJitDestroy(jit);
  tileCompilationDestroy(compilation);
}

static void runAndCount(void *count, TileTask task, void *job,
                        int64_t numTasks) {
  for (int64_t i = 0; i < numTasks; ++i, ++*(int *)count)
    task(job, i);
}

static void callOnThreads(MlirModule module) {
  TileOptions options = tileOptionsCreate(TileTargetHost);
  tileOptionsSetThreads(options, 2);
  tileOptionsSetThreadGrain(options, 100);
  TileJit jit = tileJitCreate(module, options);
  REQUIRE(!tileJitIsNull(jit));
  int tasks = 0;
  TileThreads counting = {runAndCount, &tasks, 0};
  ((void (*)(const TileThreads *))tileJitLookup(jit, text("tileSetThreads")))(
      &counting);
  Scaled *scaled = (Scaled *)tileJitLookup(jit, text("scaled"));
  float x[1000] = {[999] = 3}, r[1000];
  REQUIRE(scaled(2, x, 1000, x, 1000, r, 1000) == 0);
  REQUIRE(r[999] == 9 && tasks == 8);
  tileJitDestroy(jit);
  tileOptionsDestroy(options);
}

static void runPasses(MlirContext context, TileOptions options) {
  MlirModule module = mlirModuleCreateParse(context, text(kSource));
  MlirPassManager passes = mlirPassManagerCreate(context);
  MlirOpPassManager top = mlirPassManagerGetAsOpPassManager(passes);
  tileRegisterPasses();
  REQUIRE(mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
      top, text("func.func(convert-tile-to-linalg)"), print, NULL)));
  mlirOpPassManagerAddOwnedPass(
      mlirPassManagerGetNestedUnder(passes, text("func.func")),
      tileCreateFuseEpiloguePass());
  tileBuildPipeline(top, options);
  REQUIRE(mlirLogicalResultIsSuccess(
      mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))));
  // CHECK: llvm.func @my_scaled(
  // CHECK: llvm.riscv.vfmacc
  mlirOperationPrint(mlirModuleGetOperation(module), print, NULL);
  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
}

static void emitPTX(MlirModule module) {
  TileOptions options = tileOptionsCreate(TileTargetNVVM);
  tileOptionsSetChip(options, text("sm_90"));
  TileCompilation compilation = tileCompilationCreate(module, options);
  REQUIRE(!tileCompilationIsNull(compilation));
  // CHECK: .target sm_90
  // CHECK: fma.rn.f32
  REQUIRE(emit(compilation, TileOutputAssembly));
  tileCompilationDestroy(compilation);
  tileOptionsDestroy(options);
}

/// The product is 1 + 2^-11 + 2^-24, whose last bit only an FMA keeps.
static float residueWith(MlirContext context, TileNumerics numerics) {
  MlirModule module = mlirModuleCreateParse(
      context, text("func.func @\"a-graph\"(%x: f32, %y: f32) -> f32 {\n"
                    "  %p = arith.mulf %x, %x : f32\n"
                    "  %r = arith.addf %p, %y : f32\n"
                    "  return %r : f32\n"
                    "}\n"));
  TileOptions options = tileOptionsCreate(TileTargetHost);
  REQUIRE(
      mlirLogicalResultIsSuccess(tileOptionsSetNumerics(options, numerics)));
  REQUIRE(mlirLogicalResultIsFailure(
      tileOptionsSetNumerics(options, TileNumericsLimit)));
  tileOptionsSetFoldConstants(options, false);
  // The C library has this name, which matters to an object but not to the JIT.
  tileOptionsSetName(options, text("remainder"));
  REQUIRE(tileCompilationIsNull(tileCompilationCreate(module, options)));
  TileJit jit = tileJitCreate(module, options);
  REQUIRE(!tileJitIsNull(jit));
  float residue = -1;
  ((int (*)(float, float, float *))tileJitLookup(jit, text("remainder")))(
      1 + 0x1p-12F, -1 - 0x1p-11F, &residue);
  tileJitDestroy(jit);
  tileOptionsDestroy(options);
  mlirModuleDestroy(module);
  return residue;
}

int main(void) {
  REQUIRE(tileSupportsAPIVersion(TILE_C_API_VERSION_MAJOR,
                                 TILE_C_API_VERSION_MINOR));
  REQUIRE(!tileSupportsAPIVersion(TILE_C_API_VERSION_MAJOR + 1, 0));
  REQUIRE(tileOptionsIsNull(tileOptionsCreate(TileTargetLimit)));

  MlirContext context = mlirContextCreate();
  mlirContextAttachDiagnosticHandler(context, report, NULL, NULL);
  MlirDialect dialect =
      mlirDialectHandleLoadDialect(mlirGetDialectHandle__tile__(), context);
  REQUIRE(mlirStringRefEqual(mlirDialectGetNamespace(dialect), text("tile")));
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  tileRegisterDialects(registry);
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);

  MlirModule module = mlirModuleCreateParse(context, text(kSource));
  REQUIRE(!mlirModuleIsNull(module));
  TileOptions options = tileOptionsCreate(TileTargetRVV);
  compileAndCall(module, options);
  callOnThreads(module);
  runPasses(context, options);
  emitPTX(module);
  // CHECK: diagnostic: the C library has a symbol 'remainder'
  REQUIRE(residueWith(context, TileNumericsUpstream) == 0);
  REQUIRE(residueWith(context, TileNumericsTile) == 0x1p-24F);

  tileOptionsSetMtune(options, text("abacus"));
  // CHECK: diagnostic: unknown core in --mtune=abacus
  REQUIRE(tileCompilationIsNull(tileCompilationCreate(module, options)));

  tileOptionsDestroy(options);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
