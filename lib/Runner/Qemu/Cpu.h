// The processor that QEMU must emulate for a --march.

#ifndef TILE_LIB_RUNNER_QEMU_CPU_H
#define TILE_LIB_RUNNER_QEMU_CPU_H

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace tile {

/// Each release of QEMU knows other extensions, and refuses to start with one
/// that it does not. So it is asked for all, and each that it names is taken
/// out. A kernel often runs without them.
class QemuCpu {
public:
  QemuCpu(llvm::StringRef march, unsigned vlen);

  /// The value of QEMU's -cpu.
  std::string describe() const;

  /// Returns whether QEMU's `complaint` was of an extension, which is now
  /// spelled otherwise or left out, so that another try is worth while.
  bool learnFrom(llvm::StringRef complaint);

  /// What to say when the kernel meets an illegal instruction.
  std::string explainIllegalInstruction() const;

private:
  std::string march;
  unsigned vlen;
  std::vector<std::string> wanted, lacking;
};

} // namespace tile

#endif // TILE_LIB_RUNNER_QEMU_CPU_H
