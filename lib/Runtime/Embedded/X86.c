// Which of a default x86-64 object's codes this processor can run.

#include <cpuid.h>
#include <stdatomic.h>

enum Level { kSSE2, kAVX2, kAVX512 };

/// The parts of the registers that the system must save: XMM and YMM, and then
/// the masks and both halves of ZMM.
enum { kSavesAVX = 0x06, kSavesAVX512 = 0xE6 };

static int hasAll(unsigned bits, unsigned wanted) {
  return (bits & wanted) == wanted;
}

static enum Level detect(void) {
  unsigned a, b, c, d, saved;
  if (!__get_cpuid(1, &a, &b, &c, &d) ||
      !hasAll(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
    return kSSE2;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!hasAll(saved, kSavesAVX) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) ||
      !hasAll(b, bit_AVX2))
    return kSSE2;
  return hasAll(saved, kSavesAVX512) &&
                 hasAll(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ |
                               bit_AVX512VL)
             ? kAVX512
             : kAVX2;
}

int x86Level(void) __asm__("__tile_x86_level");

/// Asking takes microseconds in a virtual machine, so the answer is kept.
int x86Level(void) {
  static atomic_int known = -1;
  int level = atomic_load_explicit(&known, memory_order_relaxed);
  if (level < 0) {
    level = detect();
    atomic_store_explicit(&known, level, memory_order_relaxed);
  }
  return level;
}
