// Stands between kernels and the emulator, and drops the first barrier that
// is met after each wait for the stream.

#include <stdint.h>

void realBarrier(uint32_t site) __asm__("__real_tileEmulatorBarrier");
void wrappedBarrier(uint32_t site) __asm__("__wrap_tileEmulatorBarrier");
int realWait(void *stream) __asm__("__real_tileGpuWait");
int wrappedWait(void *stream) __asm__("__wrap_tileGpuWait");

static uint32_t dropped;

void wrappedBarrier(uint32_t site) {
  if (dropped == 0)
    dropped = site;
  if (site != dropped)
    realBarrier(site);
}

int wrappedWait(void *stream) {
  dropped = 0;
  return realWait(stream);
}
