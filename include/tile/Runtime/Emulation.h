/* The GPU emulator, as programs and kernels compiled with --emulate see it. It
 * stands in for the CUDA driver, and serves one thread at a time. */

#ifndef TILE_RUNTIME_EMULATION_H
#define TILE_RUNTIME_EMULATION_H

#include "tile/Runtime/Driver.h"
#include "tile/Runtime/Gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For tileGpuUseDriver. */
const TileGpuDriver *tileEmulatorDriver(void);
/* For tileGpuUseDriverWithExtras. Without them, uploading an object's constants
 * counts as a wait for the stream. */
const TileGpuDriverExtras *tileEmulatorDriverExtras(void);

typedef struct TileEmulatorCounts {
  uint64_t launches, bytesLoaded, bytesStored;
  /* The bytes of global memory that moved 16 at a time. */
  uint64_t wideBytes;
  /* The 32-byte sectors that each warp's accesses touched. */
  uint64_t sectors;
  /* The extra passes over shared memory's banks. */
  uint64_t bankConflicts;
  /* The times that the host waited for the stream. */
  uint64_t waits;
} TileEmulatorCounts;

/* Adds to `counts` from now on, or with null stops counting. */
void tileEmulatorCount(TileEmulatorCounts *counts);
/* Whether kernels' prints are dropped. */
void tileEmulatorSetQuiet(int isQuiet);
/* The chip to act as, which is 80 at first. From 90 on, its tensor cores have
 * hopper's arithmetic. */
void tileEmulatorSetCapability(int capability);

/* The rest is for generated code. */

/* A kernel that takes its parameters as the driver does, or a constant. */
typedef struct TileEmulatedSymbol {
  const char *name;
  void *address;
  uint64_t bytes;
} TileEmulatedSymbol;

/* What a card would learn of a kernel from its PTX. The symbol for it follows
 * the kernel's, has no bytes, and is named TILE_EMULATED_LIMITS. */
typedef struct TileEmulatedLimits {
  uint64_t parameterBytes, mostThreads;
  /* What every chip that can run the kernel gives a block. */
  uint64_t mostSharedBytes;
} TileEmulatedLimits;
#define TILE_EMULATED_LIMITS ".limits"

enum TileAccess { TileLoad, TileStore, TileAtomic };
enum TileFactor { TileF16, TileBF16, TileS8, TileU8 };
enum TileRegister { TileThreadIndex, TileBlockIndex, TileGridSize };

extern char tileEmulatorShared[];
uint32_t tileEmulatorRegister(uint32_t which);
void tileEmulatorAccess(const char *address, uint32_t bytes, uint32_t alignment,
                        uint32_t kind, uint32_t site);
void tileEmulatorBarrier(uint32_t site);
uint32_t tileEmulatorShuffle(uint32_t value, uint32_t distance, uint32_t site);
/* cp.async, which reads the first `known` bytes and fills the rest with zeros.
 */
void tileEmulatorCopy(char *to, const char *from, uint32_t bytes,
                      uint32_t known, uint32_t site);
void tileEmulatorCommitCopies(void);
void tileEmulatorAwaitCopies(uint32_t groupsLeft);
/* ldmatrix of four matrices. */
void tileEmulatorLoadMatrices(const char *address, uint32_t transposes,
                              uint32_t *matrices, uint32_t site);
/* mma of 16 rows, 8 columns and one or two 16-byte chunks of steps. The
 * registers are four sums, which it updates, and then the two factors'. */
void tileEmulatorMultiply(uint32_t lhsType, uint32_t rhsType, uint32_t chunks,
                          uint32_t *registers, uint32_t site);
void tileEmulatorExit(void);
int tileEmulatorPrint(const char *format, const char *arguments);

#ifdef __cplusplus
}
#endif

#endif /* TILE_RUNTIME_EMULATION_H */
