#include "Cpu.h"

#include "tile/Runner/Run.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"
#include "llvm/TargetParser/RISCVISAInfo.h"

using namespace tile;

/// These promise a behaviour or name a hint, so any processor runs their code.
static constexpr llvm::StringLiteral kWithoutInstructions =
    "za64rs za128rs zama16b zic64b zicbop ziccamoa ziccamoc ziccif zicclsm "
    "ziccrse zicntr zihintntl zihintpause zihpm zkt ztso zvkt";

/// Null if `march` is no ISA, which the compiler reports.
static std::unique_ptr<llvm::RISCVISAInfo> parseIsa(StringRef march) {
  return llvm::expectedToOptional(llvm::RISCVISAInfo::parseArchString(
                                      march.empty() ? "rv64gcv" : march,
                                      /*EnableExperimentalExtension=*/false))
      .value_or(nullptr);
}

unsigned tile::minimumVLEN(StringRef march) {
  std::unique_ptr<llvm::RISCVISAInfo> isa = parseIsa(march);
  return isa ? isa->getMinVLen() : 0;
}

QemuCpu::QemuCpu(StringRef march, unsigned vlen) : march(march), vlen(vlen) {
  std::unique_ptr<llvm::RISCVISAInfo> isa = parseIsa(march),
                                      baseline = parseIsa("");
  for (StringRef name : llvm::make_first_range(isa->getExtensions()))
    if ((name.starts_with("z") || name.starts_with("x")) &&
        !name.starts_with("zvl") && !baseline->hasExtension(name) &&
        !llvm::is_contained(llvm::split(kWithoutInstructions, ' '), name))
      wanted.push_back(name.str());
  // QEMU 7 takes Zfh to cover vectors too.
  if (isa->hasExtension("zvfhmin") && !isa->hasExtension("zfh"))
    wanted.emplace_back("zfh");
}

/// Lanes that an instruction may leave undefined are set to all ones.
std::string QemuCpu::describe() const {
  std::string text = "rv64,v=true,vext_spec=v1.0,elen=64,rvv_ta_all_1s=true,"
                     "rvv_ma_all_1s=true,vlen=" +
                     std::to_string(vlen);
  for (const std::string &name : wanted)
    text += "," + name + "=true";
  if (std::optional<std::string> more =
          llvm::sys::Process::GetEnv("TILE_QEMU_CPU"))
    text += "," + *more;
  return text;
}

bool QemuCpu::learnFrom(StringRef complaint) {
  auto named = llvm::find_if(wanted, [&](const std::string &name) {
    return complaint.contains("." + name + "' not found");
  });
  if (named == wanted.end())
    return false;
  // QEMU 7 spells these with a capital.
  if (StringRef(*named).starts_with("zfh")) {
    named->front() = 'Z';
    return true;
  }
  // These reuse the encodings of other instructions, which QEMU would run.
  if (*named == "zcmp" || *named == "zcmt")
    return false;
  lacking.push_back(*named);
  wanted.erase(named);
  return true;
}

std::string QemuCpu::explainIllegalInstruction() const {
  if (lacking.empty())
    return "the kernel has an instruction that the processor lacks; --march "
           "must name just the extensions that it has and the code uses";
  return "the kernel has an instruction that this QEMU lacks: --march=" +
         march + " allows " + llvm::join(lacking, ", ") +
         ". Name a QEMU with those in TILE_QEMU (QEMU 10 has all of RVA23), or "
         "leave them out";
}
