// RUN: cat %examples/linear.mlir %S/Inputs/far.mlir > %t.mlir
// RUN: tile-compile %t.mlir --target=nvvm --emit=header -o %t.h
// RUN: tile-compile %t.mlir --target=nvvm --emit=obj --emulate -o %t.o
// RUN: cc -I%root/include -DHEADER='"%t.h"' %s %t.o -o %t \
// RUN:   -Wl,--wrap=tileEmulatorBarrier,--wrap=tileEmulatorAccess,--wrap=tileGpuLaunch \
// RUN:   %build/lib/libTileEmulator.a %build/lib/libTileRuntime.a -lstdc++ -lm
// RUN: %t

// The linker puts these wrappers between a right kernel and the emulator.

#include "tile/Runtime/Emulation.h"

#include <assert.h>
#include <string.h>

#ifdef HEADER
#include HEADER

void __real_tileEmulatorBarrier(uint32_t site);
void __real_tileEmulatorAccess(const char *, uint32_t, uint32_t, uint32_t,
                               uint32_t);
int __real_tileGpuLaunch(TileGpuModule *, const char *, int64_t, int64_t,
                         int64_t, void **, void *);

static struct Damage {
  uint32_t removedBarrier, skippingThread, addressShift;
  int64_t blocks, threads;
} damage;
static char barriersMet[1 << 16];

void __wrap_tileEmulatorBarrier(uint32_t site) {
  barriersMet[site] = 1;
  int skips = damage.skippingThread &&
              tileEmulatorRegister(TileThreadIndex) == damage.skippingThread;
  if (site != damage.removedBarrier)
    __real_tileEmulatorBarrier(site + skips);
}

void __wrap_tileEmulatorAccess(const char *address, uint32_t bytes,
                               uint32_t alignment, uint32_t kind,
                               uint32_t site) {
  __real_tileEmulatorAccess(address + damage.addressShift, bytes, alignment,
                            kind, site);
}

int __wrap_tileGpuLaunch(TileGpuModule *module, const char *kernel,
                         int64_t blocks, int64_t threads, int64_t shared,
                         void **parameters, void *stream) {
  return __real_tileGpuLaunch(
      module, kernel, damage.blocks ? damage.blocks : blocks,
      damage.threads ? damage.threads : threads, shared, parameters, stream);
}

enum { kSide = 75 };

/// Squares a matrix of ones, with a bias of `biasLength` ones.
static const char *square(struct Damage wanted, int64_t biasLength) {
  float ones[kSide * kSide], result[kSide * kSide];
  void *x = NULL, *bias = NULL, *y = NULL;
  for (int i = 0; i < kSide * kSide; ++i)
    ones[i] = 1;
  assert(!tileGpuAllocate(&x, sizeof ones, NULL) &&
         !tileGpuWrite(x, ones, sizeof ones, NULL));
  assert(!tileGpuAllocate(&bias, 4 * biasLength, NULL) &&
         !tileGpuWrite(bias, ones, 4 * biasLength, NULL));
  assert(!tileGpuAllocate(&y, sizeof ones, NULL));
  damage = wanted;
  int code = linear(x, kSide, kSide, x, kSide, kSide, bias, kSide, y, kSide,
                    kSide, NULL);
  damage = (struct Damage){0};
  if (code != 0)
    return tileGpuLastError();
  assert(!tileGpuRead(result, y, sizeof result, NULL));
  for (int i = 0; i < kSide * kSide; ++i)
    assert(result[i] == kSide + 1);
  return "right";
}

static void testFarIndicesAndLargeGrids(void) {
  enum { kBlocks = 66000 };
  static int8_t zeros[kBlocks], counts[kBlocks];
  const int64_t far = (1LL << 31) + 5;
  int8_t *x = NULL;
  int32_t *sums = NULL, got[2];
  assert(!tileGpuAllocate((void **)&x, far + kBlocks, NULL) &&
         !tileGpuAllocate((void **)&sums, sizeof got, NULL));
  assert(!tileGpuWrite(x, zeros, 40, NULL) &&
         !tileGpuWrite(x + far, zeros, kBlocks, NULL));
  assert(!count_up(x, far + kBlocks, far, far + kBlocks, NULL));
  assert(!tileGpuRead(counts, x + far, kBlocks, NULL));
  for (int i = 0; i < kBlocks; ++i)
    assert(counts[i] == 1);
  assert(!row_sums(x, far, sums, NULL) &&
         !tileGpuRead(got, sums, sizeof got, NULL));
  assert(got[0] == 0 && got[1] == 40);
}

int main(void) {
  tileGpuUseDriver(tileEmulatorDriver());
  assert(strstr(square((struct Damage){0}, kSide), "right"));
  int barriers = 0;
  for (uint32_t site = 0; site < sizeof barriersMet; ++site)
    if (barriersMet[site]) {
      assert(strstr(square((struct Damage){.removedBarrier = site}, kSide),
                    "races with thread"));
      ++barriers;
    }
  assert(barriers == 2);
  assert(strstr(square((struct Damage){.skippingThread = 40}, kSide),
                "a divergent barrier"));
  assert(strstr(square((struct Damage){.addressShift = 2}, kSide),
                "a misaligned load of 16 bytes"));
  assert(strstr(square((struct Damage){0}, kSide - 1),
                "an out-of-bounds load of 4 bytes"));
  assert(strstr(square((struct Damage){.threads = 1025}, kSide),
                "past CUDA's limits"));
  assert(strstr(square((struct Damage){.blocks = 1LL << 31}, kSide),
                "past CUDA's limits"));
  testFarIndicesAndLargeGrids();
  return 0;
}
#endif
