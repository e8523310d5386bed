#include "Machine.h"

#include "SpareVectorizer.h"
#include "tile/Conversion/Targets.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/RISCVISAInfo.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

#include <mutex>

using namespace llvm;

static void initializeTargets() {
  static std::once_flag once;
  std::call_once(once, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    InitializeNativeTargetAsmParser();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeRISCVTargetInfo();
    LLVMInitializeRISCVTarget();
    LLVMInitializeRISCVTargetMC();
    LLVMInitializeRISCVAsmPrinter();
    LLVMInitializeRISCVAsmParser();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
}

Expected<std::vector<std::string>> tile::riscvFeatures(StringRef march) {
  auto refuse = [&](const Twine &why) {
    return createStringError("cannot compile for --march=" + march + ": " +
                             why);
  };
  auto isa =
      RISCVISAInfo::parseArchString(march.empty() ? "rv64gcv" : march,
                                    /*EnableExperimentalExtension=*/false);
  if (!isa)
    return refuse(toString(isa.takeError()));
  if ((*isa)->getXLen() != 64 || !(*isa)->hasExtension("v") ||
      !(*isa)->hasExtension("m") || !(*isa)->hasExtension("i"))
    return refuse("the rvv target needs rv64 with the I, M and V extensions");
  return (*isa)->toFeatures();
}

Expected<std::unique_ptr<TargetMachine>>
tile::createMachine(const CompileOptions &options) {
  initializeTargets();
  Triple triple(sys::getProcessTriple());
  std::string cpu;
  std::vector<std::string> features;
  TargetOptions settings;
  settings.AllowFPOpFusion = FPOpFusion::Strict;
  // With a section each, a linker can drop the kernels that are not called.
  settings.FunctionSections = true;
  settings.UseInitArray = true;
  bool isCross = options.target == Target::Neon && !triple.isAArch64();
  if (isCross)
    triple = Triple("aarch64-unknown-linux-gnu");
  if (options.target == Target::RVV) {
    triple = Triple("riscv64-unknown-linux-gnu");
    cpu = "generic-rv64";
    if (Error error = riscvFeatures(options.march).moveInto(features))
      return error;
  } else if (options.march == "native" && !isCross) {
    for (const auto &feature : sys::getHostCPUFeatures())
      features.push_back((feature.second ? "+" : "-") + feature.first().str());
  } else if (!StringRef(options.march).starts_with("rv")) {
    // One command line serves every target, so the host passes over an ISA.
    cpu = options.march;
  }
  if (triple.isRISCV64()) {
    settings.MCOptions.ABIName = "lp64d";
    if (features.empty())
      features = cantFail(RISCVISAInfo::parseArchString("rv64gc", false))
                     ->toFeatures();
  }

  std::string why;
  const llvm::Target *target = TargetRegistry::lookupTarget(triple, why);
  if (!target)
    return createStringError(why);
  std::unique_ptr<MCSubtargetInfo> baseline(
      target->createMCSubtargetInfo(triple, "", ""));
  if (!cpu.empty() && !baseline->isCPUStringValid(cpu))
    return createStringError(Twine("unknown ") +
                             (isCross ? "AArch64" : "host") +
                             " CPU in --march=" + cpu);
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, cpu, join(features, ","), settings, Reloc::PIC_));
}

StringRef tile::simdISA(const CompileOptions &options) {
  if (options.target != Target::Host && options.target != Target::Neon)
    return {};
  // Compilation reports a bad --march; here it only means no vectors.
  std::unique_ptr<TargetMachine> machine =
      expectedToOptional(createMachine(options)).value_or(nullptr);
  if (machine && machine->getTargetTriple().isAArch64())
    return "neon";
  if (!machine || !machine->getTargetTriple().isX86())
    return {};
  if (machine->getTargetCPU().empty() &&
      machine->getTargetFeatureString().empty())
    return kAnyX86ISA;
  return bestX86ISA([&](StringRef features) {
    return machine->getMCSubtargetInfo()->checkFeatures(features);
  });
}

Expected<std::unique_ptr<TargetMachine>>
tile::createDeviceMachine(StringRef name) {
  initializeTargets();
  const Chip *chip = findChip(name);
  if (!chip)
    return createStringError("unknown chip in --chip=" + name +
                             "; the known ones are " + listKnownChips());
  Triple triple("nvptx64-nvidia-cuda");
  std::string why;
  const llvm::Target *target = TargetRegistry::lookupTarget(triple, why);
  if (!target)
    return createStringError(why);
  // This gives each add and multiply a rounding mode, and ptxas fuses none of
  // those.
  TargetOptions settings;
  settings.AllowFPOpFusion = FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, name, chip->ptx, settings, std::nullopt));
}

void tile::optimize(Module &module, TargetMachine &machine,
                    const CompileOptions &options) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  module.setPICLevel(PICLevel::BigPIC);
  if (machine.getTargetTriple().isRISCV64())
    module.addModuleFlag(Module::Error, "target-abi",
                         MDString::get(module.getContext(), "lp64d"));
  // The SIMD back end gives its functions the features that they need.
  SmallPtrSet<Function *, 16> vectorized;
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    SmallVector<StringRef, 2> features{machine.getTargetFeatureString()};
    if (function.hasFnAttribute("target-features")) {
      vectorized.insert(&function);
      features.push_back(
          function.getFnAttribute("target-features").getValueAsString());
    }
    // The X280's tuning splats a scalar by a strided load, a lane in a cycle.
    if (options.target == Target::RVV)
      features.push_back("-optimized-zero-stride-load");
    llvm::erase(features, "");
    function.addFnAttr("target-features", join(features, ","));
    // Without a CPU, LLVM would tune for the first Pentium.
    if (machine.getTargetTriple().isX86() && machine.getTargetCPU().empty())
      function.addFnAttr("tune-cpu", "generic");
    if (options.target == Target::RVV && !options.mtune.empty())
      function.addFnAttr("tune-cpu", options.mtune);
  }

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager calls;
  ModuleAnalysisManager modules;
  PipelineTuningOptions tuning;
  tuning.LoopUnrolling = false;
  PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  builder.registerPipelineParsingCallback(
      [](StringRef name, FunctionPassManager &passes,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (name != SpareVectorizerPass::kName)
          return false;
        passes.addPass(SpareVectorizerPass());
        return true;
      });
  // Vector loops arrive in their final shape, and need only cleaning up.
  // Hoisting is left to the code generator, which counts the registers that it
  // costs.
  StringRef cleanUp =
      "early-cse,instsimplify,simplifycfg,early-cse,adce,simplifycfg";
  StringRef plainLoops =
      "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
      "loop-mssa(loop-rotate,licm),early-cse,tile-spare-vectorizer,"
      "loop-vectorize,instcombine<no-verify-fixpoint>,adce,simplifycfg";
  // Nothing here makes vector arithmetic: from sm_100 on, ptxas fuses a packed
  // multiply and add whatever their rounding modes.
  StringRef kernels =
      "early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop("
      "loop-rotate,loop-unroll-full),sroa<modify-cfg>,infer-address-spaces,"
      "early-cse,adce,simplifycfg";
  bool isDevice = machine.getTargetTriple().isNVPTX();
  bool hasPlainLoops =
      options.target != Target::RVV && options.target != Target::NVVM;
  FunctionPassManager forVectors, forOthers;
  cantFail(builder.parsePassPipeline(forVectors, cleanUp));
  cantFail(builder.parsePassPipeline(forOthers, isDevice        ? kernels
                                                : hasPlainLoops ? plainLoops
                                                                : cleanUp));
  for (Function &function : module)
    if (!function.isDeclaration())
      (vectorized.contains(&function) ? forVectors : forOthers)
          .run(function, functions);
  functions.clear();
  if (!isDevice)
    GlobalDCEPass().run(module, modules);
}

namespace {

/// Leaves out some of the code generator's passes. LLVM's own switches for them
/// are global to the process.
class SelectivePasses : public legacy::PassManager {
public:
  explicit SelectivePasses(SmallVector<StringRef> skipped)
      : skipped(std::move(skipped)) {}

  void add(llvm::Pass *pass) override {
    const llvm::PassInfo *info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info && is_contained(skipped, info->getPassArgument())) {
      delete pass;
      return;
    }
    legacy::PassManager::add(pass);
  }

private:
  SmallVector<StringRef> skipped;
};

/// Object writers need to go back, which LLVM's stream into a string cannot.
class PatchableStringStream : public raw_pwrite_stream {
public:
  explicit PatchableStringStream(std::string &bytes)
      : raw_pwrite_stream(/*Unbuffered=*/true), bytes(bytes) {}

private:
  void write_impl(const char *data, size_t size) override {
    bytes.append(data, size);
  }
  void pwrite_impl(const char *data, size_t size, uint64_t offset) override {
    bytes.replace(offset, size, data, size);
  }
  uint64_t current_pos() const override { return bytes.size(); }

  std::string &bytes;
};

} // namespace

static SmallVector<StringRef> passesToSkip(Module &module,
                                           TargetMachine &machine) {
  SmallVector<StringRef> strengthReduction{"loop-reduce", "loop-term-fold",
                                           "canon-freeze"};
  // These would undo the RVV emitters' software pipelines and addressing.
  if (machine.getTargetFeatureString().contains("+zve64d")) {
    SmallVector<StringRef> all{"machine-scheduler", "postmisched",
                               "machine-cse"};
    all.append(strengthReduction);
    return all;
  }
  // Strength reduction takes time that is cubic in the loops of a function.
  constexpr size_t kManyBlocks = 400;
  if (!machine.getTargetTriple().isNVPTX() &&
      any_of(module, [](Function &f) { return f.size() > kManyBlocks; }))
    return strengthReduction;
  return {};
}

/// Generous, since a string that outgrows its room holds the weights twice.
static size_t estimateObjectBytes(const Module &module) {
  constexpr size_t kBytesPerInstruction = 64, kBytesPerSymbol = 1024;
  size_t bytes = 0;
  for (const Function &function : module)
    bytes +=
        kBytesPerSymbol + kBytesPerInstruction * function.getInstructionCount();
  for (const GlobalVariable &global : module.globals()) {
    bytes += kBytesPerSymbol;
    if (global.hasInitializer() &&
        (global.isConstant() || !global.getInitializer()->isNullValue()))
      bytes += module.getDataLayout().getTypeAllocSize(global.getValueType());
  }
  return bytes;
}

Expected<std::string> tile::generateCode(Module &module, TargetMachine &machine,
                                         CodeGenFileType type) {
  std::string bytes;
  bytes.reserve(estimateObjectBytes(module));
  PatchableStringStream stream(bytes);
  {
    // The passes may write until they are destroyed.
    SelectivePasses passes(passesToSkip(module, machine));
    if (machine.addPassesToEmitFile(passes, stream, nullptr, type))
      return createStringError("this LLVM cannot generate code for the target");
    passes.run(module);
  }
  return bytes;
}
