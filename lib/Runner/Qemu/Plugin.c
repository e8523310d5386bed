// A QEMU plugin that watches the code between two hint instructions. It writes
// the instructions, bytes and cache misses to the file `counts=`, and the first
// `limit=` executed addresses to the file `trace=`.

#include "Cache.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Debian ships no header for this interface, and one plugin serves all its
// versions.
// NOLINTBEGIN(readability-identifier-naming)
typedef void (*OnInstruction)(unsigned cpu, void *data);
typedef void (*OnAccess)(unsigned cpu, uint32_t info, uint64_t address,
                         void *data);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*)(uint64_t, void *));
void qemu_plugin_register_vcpu_insn_exec_cb(void *insn, OnInstruction,
                                            int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(void *insn, OnAccess, int flags,
                                      int kinds, void *data);
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
/// Version 3 changed this function from the first form to the second.
const void *
pointAtInstruction(const void *insn) __asm__("qemu_plugin_insn_data");
size_t copyInstruction(const void *insn, void *bytes,
                       size_t size) __asm__("qemu_plugin_insn_data");
size_t qemu_plugin_insn_size(const void *insn);
uint64_t qemu_plugin_insn_vaddr(const void *insn);
unsigned qemu_plugin_mem_size_shift(uint32_t info);
bool qemu_plugin_mem_is_store(uint32_t info);
/// It is null before version 2.
__attribute__((weak)) void *qemu_plugin_scoreboard_new(size_t size);

struct QemuInfo {
  const char *target;
  int oldestVersion, version;
};

int qemu_plugin_version;
int qemu_plugin_install(uint64_t id, const struct QemuInfo *info, int argc,
                        char **argv);
// NOLINTEND(readability-identifier-naming)

/// QEMU 8 takes no version past 1, and QEMU 9 none before 2. Each reads the
/// number after loading the plugin, and before calling it.
__attribute__((constructor)) static void declareVersion(void) {
  qemu_plugin_version = qemu_plugin_scoreboard_new ? 2 : 1;
}

enum { kStartHint = 0x00102013, kStopHint = 0x00202013, kLoadsAndStores = 3 };

enum { kL1Sets = 32 * 1024 / kSetBytes, kL2Sets = 512 * 1024 / kSetBytes };

static struct {
  uint64_t instructions, loaded, stored, l1Misses, l2Misses;
} counts;
static struct CacheSet l1[kL1Sets], l2[kL2Sets];
static uint64_t latestLine, traceLimit;
static int qemuVersion;
static FILE *countsFile, *traceFile;
/// The thread that made the call, while it lasts. Others are not counted.
static _Atomic unsigned watched = UINT_MAX;

static void onStart(unsigned cpu, void *data) { watched = cpu; }

static void onStop(unsigned cpu, void *data) {
  watched = UINT_MAX;
  // The reader takes missing counts as the sign that either file is cut short.
  if (!traceFile || (fflush(traceFile) == 0 && !ferror(traceFile)))
    fwrite(&counts, sizeof counts, 1, countsFile);
  fflush(countsFile);
}

static void onInstruction(unsigned cpu, void *address) {
  if (cpu == watched && ++counts.instructions <= traceLimit && traceFile)
    fwrite((const void *)&address, sizeof address, 1, traceFile);
}

/// Stores allocate as loads do, and L2 sees only what L1 misses.
static void accessLine(uint64_t line) {
  // QEMU reports a vector an element at a time, so most accesses end here.
  if (line == latestLine)
    return;
  latestLine = line;
  if (touchLine(l1, kL1Sets, line))
    return;
  ++counts.l1Misses;
  counts.l2Misses += !touchLine(l2, kL2Sets, line);
}

static void onAccess(unsigned cpu, uint32_t info, uint64_t address,
                     void *data) {
  // Decoding `info` takes two calls into QEMU, and it seldom changes.
  static uint32_t decoded;
  static uint64_t size, *total;
  if (cpu != watched)
    return;
  if (info != decoded || !total) {
    decoded = info;
    size = 1U << qemu_plugin_mem_size_shift(info);
    total = qemu_plugin_mem_is_store(info) ? &counts.stored : &counts.loaded;
  }
  *total += size;
  accessLine(address / kLineBytes);
  accessLine((address + size - 1) / kLineBytes);
}

/// Zero, unless the instruction has four bytes.
static uint32_t encodingOf(const void *insn) {
  uint32_t encoding = 0;
  if (qemu_plugin_insn_size(insn) != sizeof encoding)
    return 0;
  if (qemuVersion >= 3)
    copyInstruction(insn, &encoding, sizeof encoding);
  else
    memcpy(&encoding, pointAtInstruction(insn), sizeof encoding);
  return encoding;
}

static void instrument(uint64_t id, void *block) {
  for (size_t i = 0, count = qemu_plugin_tb_n_insns(block); i < count; ++i) {
    void *insn = qemu_plugin_tb_get_insn(block, i);
    uint32_t encoding = encodingOf(insn);
    OnInstruction callback = onInstruction;
    if (encoding == kStartHint || encoding == kStopHint)
      callback = encoding == kStartHint ? onStart : onStop;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is the user data.
    void *address = (void *)qemu_plugin_insn_vaddr(insn);
    qemu_plugin_register_vcpu_insn_exec_cb(insn, callback, 0, address);
    qemu_plugin_register_vcpu_mem_cb(insn, onAccess, 0, kLoadsAndStores, NULL);
  }
}

static const char *option(const char *key, int argc, char **argv) {
  for (int i = 0; i < argc; ++i)
    if (strncmp(argv[i], key, strlen(key)) == 0)
      return argv[i] + strlen(key);
  return "";
}

int qemu_plugin_install(uint64_t id, const struct QemuInfo *info, int argc,
                        char **argv) {
  qemuVersion = info->version;
  countsFile = fopen(option("counts=", argc, argv), "wb");
  traceLimit = strtoull(option("limit=", argc, argv), NULL, 10);
  if (traceLimit)
    traceFile = fopen(option("trace=", argc, argv), "wb");
  qemu_plugin_register_vcpu_tb_trans_cb(id, instrument);
  return countsFile && (traceFile || !traceLimit) ? 0 : -1;
}
