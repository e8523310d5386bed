// A mock of QEMU's side of the plugin interface, in three of its versions. It
// translates and runs one block: a start hint, two other instructions and a
// stop hint.
//
// DEFINE: %{run} = %t %build/lib/libTileQemuPlugin.so counts=%t.counts \
// DEFINE:   && od -An -td8 -N8 %t.counts | grep -w 2
// RUN: cc -rdynamic -DVERSION=1 %s -o %t && %{run}
// RUN: cc -rdynamic -DVERSION=2 %s -o %t && %{run}
// RUN: cc -rdynamic -DVERSION=4 %s -o %t && %{run}

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

#ifdef VERSION
// NOLINTBEGIN(readability-identifier-naming)
struct Instruction {
  uint32_t encoding;
  void (*callback)(unsigned, void *);
  void *data;
};

enum { kCount = 4 };
static struct Instruction block[kCount] = {
    {0x00102013}, {0x13}, {0x13}, {0x00202013}};
static void (*translate)(uint64_t, void *);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*callback)(uint64_t, void *)) {
  translate = callback;
}
void qemu_plugin_register_vcpu_insn_exec_cb(struct Instruction *insn,
                                            void (*callback)(unsigned, void *),
                                            int flags, void *data) {
  insn->callback = callback;
  insn->data = data;
}
void qemu_plugin_register_vcpu_mem_cb(void *insn, void *callback, int flags,
                                      int kinds, void *data) {}
size_t qemu_plugin_tb_n_insns(const void *all) { return kCount; }
void *qemu_plugin_tb_get_insn(const void *all, size_t i) { return &block[i]; }
size_t qemu_plugin_insn_size(const void *insn) { return 4; }
uint64_t qemu_plugin_insn_vaddr(const void *insn) { return 0; }

#if VERSION >= 2
void *qemu_plugin_scoreboard_new(size_t size) { return NULL; }
#endif

#if VERSION >= 3
size_t qemu_plugin_insn_data(const void *insn, void *bytes, size_t size) {
  memcpy(bytes, insn, size);
  return size;
}
#else
const void *qemu_plugin_insn_data(const void *insn) { return insn; }
#endif
// NOLINTEND(readability-identifier-naming)

int main(int argc, char **argv) {
  struct {
    const char *target;
    int oldest, current;
  } info = {"riscv64", VERSION >= 2 ? 2 : 0, VERSION};
  void *plugin = dlopen(argv[1], RTLD_LAZY);
  int declared = *(int *)dlsym(plugin, "qemu_plugin_version");
  int (*install)(uint64_t, void *, int, char **) =
      dlsym(plugin, "qemu_plugin_install");
  if (declared < info.oldest || declared > info.current ||
      install(0, &info, 1, argv + 2) != 0)
    return 1;
  translate(0, block);
  for (int i = 0; i < kCount; ++i)
    block[i].callback(0, block[i].data);
}
#endif
