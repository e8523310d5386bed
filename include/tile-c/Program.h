/* One compiled function that can be stored, asked for its signature, and called
 * on any target. It needs no module or context, so its errors go to `onError`,
 * in one piece. All of this is there since version 1.4. */

#ifndef TILE_C_PROGRAM_H
#define TILE_C_PROGRAM_H

#include "tile-c/Compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TileProgram {
  void *ptr;
} TileProgram;

/** An index is an Int64. */
typedef enum TileElement {
  TileElementBool = 0,
  TileElementInt8 = 1,
  TileElementInt16 = 2,
  TileElementInt32 = 3,
  TileElementInt64 = 4,
  TileElementUInt8 = 5,
  TileElementUInt16 = 6,
  TileElementUInt32 = 7,
  TileElementUInt64 = 8,
  TileElementFloat16 = 9,
  TileElementBFloat16 = 10,
  TileElementFloat32 = 11,
  TileElementFloat64 = 12,
  TileElementLimit = 0x7FFFFFFF
} TileElement;

/** An extent or a stride that each call gives. */
#define TILE_DYNAMIC INT64_MIN

/** An argument or a result. What it points to lives as long as the program. */
typedef struct TileOperand {
  /** Empty where the source has none. */
  MlirStringRef name;
  TileElement element;
  intptr_t rank;
  const int64_t *shape;
  /** In elements. Null stands for row-major. */
  const int64_t *strides;
  /** Whether it is a scalar argument, a memref, and written by a call. */
  bool isScalar, isBuffer, isWritten;
} TileOperand;

/** A caller's array. A scalar has rank 0, and `data` points to it. */
typedef struct TileArray {
  void *data;
  TileElement element;
  intptr_t rank;
  const int64_t *shape;
  /** In elements. Null stands for row-major. */
  const int64_t *strides;
  bool isOnDevice;
} TileArray;

/** Compiles the public function `entry`, or the only one if that is empty, to
 * run from this machine: for its own processor, and for the emulator if it has
 * no GPU. `write` gets the bytes that tileProgramLoad takes, in pieces. Errors
 * go to the module's context. */
MLIR_CAPI_EXPORTED MlirLogicalResult
tileProgramCompile(MlirModule source, MlirStringRef entry, TileOptions options,
                   MlirStringCallback write, void *userData);

/** All that tileProgramCompile takes from this machine, for a cache's key. */
MLIR_CAPI_EXPORTED void tileProgramDescribeMachine(TileOptions options,
                                                   MlirStringCallback callback,
                                                   void *userData);

/** `vlen` is QEMU's, or zero for its default. Null if the bytes are damaged, or
 * from another release or kind of machine. They hold machine code, so load only
 * those that you would run. */
MLIR_CAPI_EXPORTED TileProgram tileProgramLoad(MlirStringRef bytes,
                                               unsigned vlen,
                                               MlirStringCallback onError,
                                               void *userData);
MLIR_CAPI_EXPORTED void tileProgramDestroy(TileProgram program);
static inline bool tileProgramIsNull(TileProgram program) {
  return !program.ptr;
}

/* The signature. */

MLIR_CAPI_EXPORTED MlirStringRef tileProgramGetName(TileProgram program);
/** Whether a call may write to standard output. */
MLIR_CAPI_EXPORTED bool tileProgramPrints(TileProgram program);
MLIR_CAPI_EXPORTED intptr_t tileProgramGetNumArguments(TileProgram program);
MLIR_CAPI_EXPORTED intptr_t tileProgramGetNumResults(TileProgram program);
/** The results come after the arguments. Its rank is -1 if `position` is out of
 * range. */
MLIR_CAPI_EXPORTED TileOperand tileProgramGetOperand(TileProgram program,
                                                     intptr_t position);

/* Calls. Threads may make them at once. `stream` is a CUstream or null. */

/** Sets `needsCopy` for each of the program's arguments that cannot be passed
 * where it lies: it is misaligned, has other strides than its operand, or
 * overlaps another that is written. Returns whether there is one. */
MLIR_CAPI_EXPORTED bool tileProgramFindCopies(TileProgram program,
                                              const TileArray *arguments,
                                              bool *needsCopy);

/** Checks the arguments, and gives the results' dynamic extents in order. */
MLIR_CAPI_EXPORTED MlirLogicalResult tileProgramGetResultExtents(
    TileProgram program, intptr_t count, const TileArray *arguments,
    void *stream, int64_t *extents, MlirStringCallback onError, void *userData);

/** `arrays` has the arguments and then the results, which overlap nothing. The
 * host works on them where they lie. So does a GPU if they are on the device;
 * otherwise they are copied there and back, as they are for QEMU. */
MLIR_CAPI_EXPORTED MlirLogicalResult
tileProgramCall(TileProgram program, intptr_t count, const TileArray *arrays,
                void *stream, MlirStringCallback onError, void *userData);

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_PROGRAM_H */
