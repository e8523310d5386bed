/* Compiling and loading kernels from C. The caller destroys what a Create
 * function returns, before the module's context. Errors go to that context's
 * diagnostic handlers. */

#ifndef TILE_C_COMPILER_H
#define TILE_C_COMPILER_H

#include "mlir-c/Diagnostics.h"
#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"
#include "tile-c/Version.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TileOptions {
  void *ptr;
} TileOptions;

typedef struct TileCompilation {
  void *ptr;
} TileCompilation;

typedef struct TileJit {
  void *ptr;
} TileJit;

/* The last enumerators only keep the types' size and range as they grow. */

typedef enum TileTarget {
  TileTargetRVV = 0,
  TileTargetHost = 1,
  TileTargetNVVM = 2,
  /* Since version 1.3. */
  TileTargetNeon = 3,
  TileTargetReference = 4,
  TileTargetLimit = 0x7FFFFFFF
} TileTarget;

/** For nvvm, assembly is PTX, and an object is host code with that built in. */
typedef enum TileOutput {
  TileOutputLLVM = 0,
  TileOutputAssembly = 1,
  TileOutputObject = 2,
  TileOutputHeader = 3,
  TileOutputLimit = 0x7FFFFFFF
} TileOutput;

/** Whose rules round the upstream ops. Since version 1.2. */
typedef enum TileNumerics {
  TileNumericsUpstream = 0,
  TileNumericsTile = 1,
  TileNumericsLimit = 0x7FFFFFFF
} TileNumerics;

/* Options. Each setter stands for tile-compile's flag of the same name, and
 * copies its string. */

/** Null if this library does not know the target. */
MLIR_CAPI_EXPORTED TileOptions tileOptionsCreate(TileTarget target);
MLIR_CAPI_EXPORTED void tileOptionsDestroy(TileOptions options);
static inline bool tileOptionsIsNull(TileOptions options) {
  return !options.ptr;
}

MLIR_CAPI_EXPORTED void tileOptionsSetMarch(TileOptions options,
                                            MlirStringRef march);
MLIR_CAPI_EXPORTED void tileOptionsSetMtune(TileOptions options,
                                            MlirStringRef mtune);
MLIR_CAPI_EXPORTED void tileOptionsSetChip(TileOptions options,
                                           MlirStringRef chip);
MLIR_CAPI_EXPORTED void tileOptionsSetSymbolPrefix(TileOptions options,
                                                   MlirStringRef prefix);
MLIR_CAPI_EXPORTED void tileOptionsSetFuse(TileOptions options, bool fuse);
MLIR_CAPI_EXPORTED void tileOptionsSetSeedBias(TileOptions options,
                                               bool seedBias);
MLIR_CAPI_EXPORTED void tileOptionsSetFPContract(TileOptions options,
                                                 bool fpContract);
/** Zero is one thread for each processor. Since version 1.1. */
MLIR_CAPI_EXPORTED void tileOptionsSetThreads(TileOptions options,
                                              unsigned count);
/** Since version 1.1. */
MLIR_CAPI_EXPORTED void tileOptionsSetThreadGrain(TileOptions options,
                                                  uint64_t grain);
/** Fails, and changes nothing, if this library does not know the numerics.
 * Since version 1.2. */
MLIR_CAPI_EXPORTED MlirLogicalResult
tileOptionsSetNumerics(TileOptions options, TileNumerics numerics);
/** Since version 1.2. */
MLIR_CAPI_EXPORTED void tileOptionsSetFoldConstants(TileOptions options,
                                                    bool fold);
/** For compilations and the JIT, not for tileBuildPipeline. Since version 1.2.
 */
MLIR_CAPI_EXPORTED void tileOptionsSetName(TileOptions options,
                                           MlirStringRef name);

/* The rest of the setters, and the two functions after them, are there since
 * version 1.4. */

MLIR_CAPI_EXPORTED void tileOptionsSetEmulate(TileOptions options,
                                              bool emulate);
/** "ampere", "hopper", or empty for none. */
MLIR_CAPI_EXPORTED void tileOptionsSetTensorCores(TileOptions options,
                                                  MlirStringRef family);
/** Zero leaves a choice to the compiler. */
MLIR_CAPI_EXPORTED void tileOptionsSetSchedule(TileOptions options,
                                               unsigned lmul, unsigned rows,
                                               unsigned unroll);
MLIR_CAPI_EXPORTED void tileOptionsSetPrintSchedule(TileOptions options,
                                                    bool print);
MLIR_CAPI_EXPORTED void tileOptionsSetExplain(TileOptions options,
                                              bool explain);
/** `callback` gets each stage's name as it starts, and an empty string when the
 * work pauses. A context's threads may call it at once. */
MLIR_CAPI_EXPORTED void tileOptionsSetProgress(TileOptions options,
                                               MlirStringCallback callback,
                                               void *userData);

/** Reads text or bytecode as the tools do; `name` stands in its locations.
 * MLIR's readers crash on some damaged input, so `tryInChild` has a forked
 * process read it first. No other thread may be in MLIR then. Null after an
 * error. */
MLIR_CAPI_EXPORTED MlirModule tileModuleParse(MlirContext context,
                                              MlirStringRef name,
                                              MlirStringRef source,
                                              bool tryInChild);

/** As `FILE:LINE:COLUMN: message`, and then a line for each note. */
MLIR_CAPI_EXPORTED void tileDiagnosticPrint(MlirDiagnostic diagnostic,
                                            MlirStringCallback callback,
                                            void *userData);

/** Adds the pipeline from source to the LLVM dialect to a pass manager on
 * builtin.module, whose context needs tileRegisterDialects. */
MLIR_CAPI_EXPORTED void tileBuildPipeline(MlirOpPassManager passes,
                                          TileOptions options);

/* Compiling ahead of time. */

/** Verifies and compiles `source`, which stays as it is. Null after an error.
 */
MLIR_CAPI_EXPORTED TileCompilation tileCompilationCreate(MlirModule source,
                                                         TileOptions options);
MLIR_CAPI_EXPORTED void tileCompilationDestroy(TileCompilation compilation);
static inline bool tileCompilationIsNull(TileCompilation compilation) {
  return !compilation.ptr;
}

/** Passes the output to `callback`, perhaps in pieces. */
MLIR_CAPI_EXPORTED MlirLogicalResult
tileCompilationEmit(TileCompilation compilation, TileOutput output,
                    MlirStringCallback callback, void *userData);

/** The number of C functions, counting each NAME_shapes. */
MLIR_CAPI_EXPORTED intptr_t
tileCompilationGetNumKernels(TileCompilation compilation);

/** Lives as long as the compilation. Empty if `position` is out of range. */
MLIR_CAPI_EXPORTED MlirStringRef
tileCompilationGetKernelSymbol(TileCompilation compilation, intptr_t position);

/** What a kernel's nonzero return code means. Lives as long as the compilation.
 * Empty if there is no such kernel or code. */
MLIR_CAPI_EXPORTED MlirStringRef tileCompilationGetErrorMessage(
    TileCompilation compilation, MlirStringRef symbol, int code);

/* Compiling into this process. */

/** Verifies `source` and compiles it for the host, whatever the options'
 * target. Null after an error. */
MLIR_CAPI_EXPORTED TileJit tileJitCreate(MlirModule source,
                                         TileOptions options);
MLIR_CAPI_EXPORTED void tileJitDestroy(TileJit jit);
static inline bool tileJitIsNull(TileJit jit) { return !jit.ptr; }

/** To be cast to the kernel's own type. */
typedef void (*TileFunction)(void);

/** Valid while `jit` lives. Null if there is no such symbol. */
MLIR_CAPI_EXPORTED TileFunction tileJitLookup(TileJit jit,
                                              MlirStringRef symbol);

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_COMPILER_H */
