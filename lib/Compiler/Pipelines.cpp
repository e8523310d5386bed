#include "tile/Compiler/Pipelines.h"

#include "Codegen/Machine.h"
#include "FoldConstants.h"
#include "MarkUnits.h"
#include "Registration.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Transforms/Passes.h"
#include "tile/Conversion/Passes.h"
#include "tile/Transforms/Passes.h"

using namespace tile;

static void addToFunctions(OpPassManager &module, std::unique_ptr<Pass> pass) {
  module.addNestedPass<func::FuncOp>(std::move(pass));
}

/// The reference takes a scan as simpler ops, and so checks the others.
static bool takesScans(const CompileOptions &options) {
  return options.target != Target::Reference;
}

static void buildInput(OpPassManager &module, const CompileOptions &options) {
  module.addPass(createDropSchedulesPass());
  module.addPass(createBindExternalCallsPass());
  module.addPass(createCheckInputPass());
  module.addPass(createDropSignsPass());
  module.addPass(createInlineCallsPass());
  module.addPass(createDecomposeInputPass(
      {takesScans(options),
       /*placesInOnePass=*/options.target == Target::NVVM}));
  module.addPass(createShareWeightsPass());
  addToFunctions(module, createZeroUndefinedPass());
  if (options.seedBias)
    addToFunctions(module, createSeedBiasPass());
  bool isTile = options.numerics == Numerics::Tile;
  addToFunctions(module, createNormalizeUpstreamPass(
                             {options.fpContract || isTile, isTile, isTile}));
  if (options.foldConstants)
    module.addPass(createFoldConstantsPass(options.tensorCores));
  addToFunctions(module, createGuardAccessesPass());
  addToFunctions(module, createCountLoopsPass());
}

static void buildLinalg(OpPassManager &module, const CompileOptions &options) {
  if (options.target == Target::NVVM)
    module.addPass(createPrepareGridPass());
  else if (options.threads)
    module.addPass(createPrepareThreadsPass({*options.threads}));
  else
    addToFunctions(module, createSerializeGridPass());
  addToFunctions(module, createConvertTileToLinalgPass(
                             {options.tensorCores, takesScans(options)}));
  addToFunctions(module, createCarryInBuffersPass());
  module.addPass(createBindInterfacePass());
  addToFunctions(module, createHoistChecksPass());
}

static void buildFusion(OpPassManager &module, const CompileOptions &options) {
  if (options.fuse)
    addToFunctions(module, createFuseEpiloguePass({options.explain}));
}

static void buildBuffers(OpPassManager &module, const CompileOptions &) {
  module.addPass(createBufferizePass());
  addToFunctions(module, createElideCopiesPass());
  addToFunctions(module, createOrderOverlapsPass());
}

static void buildRVV(OpPassManager &module, const CompileOptions &options) {
  // Compilation reports a bad --march; here it only means no extensions.
  std::vector<std::string> features =
      llvm::expectedToOptional(riscvFeatures(options.march))
          .value_or(std::vector<std::string>());
  ConvertLinalgToRVVPassOptions vector;
  vector.tune = options.mtune;
  vector.zvfh = llvm::is_contained(features, "+zvfhmin");
  vector.zvfbfmin = llvm::is_contained(features, "+zvfbfmin");
  vector.lmul = options.schedule.lmul;
  vector.rows = options.schedule.rows;
  vector.unroll = options.schedule.unroll;
  vector.printSchedule = options.printSchedule;
  vector.explain = options.explain;
  addToFunctions(module, createExpandArithPass({/*keepBF16=*/true,
                                                /*keepF16=*/vector.zvfh,
                                                /*keepMaxNum=*/true}));
  module.addPass(createConvertLinalgToRVVPass(vector));
}

static void buildTarget(OpPassManager &module, const CompileOptions &options) {
  bool isPlanned = options.target != Target::Reference;
  if (options.target == Target::NVVM) {
    addToFunctions(module, createFreeOrdersPass());
    if (options.fuse)
      addToFunctions(module,
                     createFuseRowsPass({/*grids=*/true, /*onChip=*/true}));
    addToFunctions(
        module, createConvertLinalgToGPUPass({options.chip, options.explain}));
    addToFunctions(module, createPlanMemoryPass({/*stackBytes=*/-1}));
  } else {
    bool grids = options.threads.has_value();
    if (!options.tensorCores.empty())
      addToFunctions(module, createExpandTensorCoresPass());
    if (isPlanned && options.fuse)
      addToFunctions(module, createFuseRowsPass({grids}));
    if (isPlanned) {
      bool passesOverNaNs = options.target == Target::RVV;
      addToFunctions(module, createSeparateChecksPass());
      addToFunctions(module, createGatherWindowsPass({grids, passesOverNaNs}));
      addToFunctions(module, createFreeOrdersPass({passesOverNaNs}));
    }
    if (isPlanned && options.threads)
      addToFunctions(module, createSplitWeightsPass());
    if (options.profile)
      module.addPass(createMarkUnitsPass());
    if (options.threads)
      module.addPass(createOutlineGridsPass({options.threadGrain}));
    module.addPass(createClipWindowsPass());
    if (options.threads) {
      module.addPass(createSplitNestsPass({options.threadGrain}));
      addToFunctions(module, createLowerAtomicsPass());
    }
    addToFunctions(module, createPlanMemoryPass());
  }
  if (options.target == Target::RVV)
    buildRVV(module, options);
  if (StringRef isa = simdISA(options); !isa.empty())
    module.addPass(createConvertLinalgToSIMDPass(
        {isa.str(), options.printSchedule, options.explain}));
  addToFunctions(module, createMergeScratchPass());
  module.addPass(createConvertToLoopsPass());
}

static void buildLLVM(OpPassManager &module, const CompileOptions &options) {
  addToFunctions(module, createExpandArithPass());
  addToFunctions(module, createLowerViewsPass());
  addToFunctions(module, createLowerAffinePass());
  if (options.target == Target::RVV)
    addToFunctions(module, createConvertRVVToLLVMPass());
  addToFunctions(module, createLowerControlFlowPass());
  addToFunctions(module, createSCFToControlFlowPass());
  if (options.target == Target::NVVM) {
    module.addPass(createOutlineKernelsPass());
    module.addNestedPass<gpu::GPUModuleOp>(createConvertKernelsToNVVMPass());
  }
  module.addPass(createConvertKernelToLLVMPass(
      {options.symbolPrefix, options.recordExtents}));
  module.addPass(createReconcileUnrealizedCastsPass());
}

/// In the order of Phase.
static constexpr std::array<std::pair<StringRef, decltype(&buildInput)>, 6>
    kPhases{{{"input", buildInput},
             {"linalg", buildLinalg},
             {"fusion", buildFusion},
             {"buffers", buildBuffers},
             {"target", buildTarget},
             {"llvm", buildLLVM}}};

StringRef tile::nameOf(Phase phase) {
  return kPhases[llvm::to_underlying(phase)].first;
}

StringRef tile::nameOf(Target target) {
  constexpr std::array<StringRef, 5> kNames{"rvv", "host", "nvvm", "neon",
                                            "reference"};
  return kNames[llvm::to_underlying(target)];
}

void tile::buildPhase(OpPassManager &module, Phase phase,
                      const CompileOptions &options) {
  kPhases[llvm::to_underlying(phase)].second(module, options);
}

/// Other passes than Tile's may follow, so a CPU's scans become linalg ops.
void tile::buildBufferPipeline(OpPassManager &module,
                               const CompileOptions &options) {
  CompileOptions plain = options;
  if (options.target != Target::NVVM)
    plain.target = Target::Reference;
  for (Phase phase :
       {Phase::Input, Phase::Linalg, Phase::Fusion, Phase::Buffers})
    buildPhase(module, phase, plain);
}

void tile::buildPipeline(OpPassManager &module, const CompileOptions &options) {
  for (const auto &phase : kPhases)
    phase.second(module, options);
}

void tile::buildUpstreamPipeline(OpPassManager &module,
                                 const CompileOptions &options) {
  buildInput(module, options);
  addToFunctions(module, createConvertTileToLinalgPass({options.tensorCores}));
  buildFusion(module, options);
  addToFunctions(module, createExpandArithPass());
  module.addPass(createConvertTileToUpstreamPass());
}

namespace {

struct PipelineFlags : PassPipelineOptions<PipelineFlags> {
  Option<bool> noFuse{*this, "no-fuse", llvm::cl::desc("Do not fuse")};
  Option<bool> noFoldConstants{
      *this, "no-fold-constants",
      llvm::cl::desc("Leave what depends only on constants to each call")};
  Option<bool> seedBias{*this, "seed-bias",
                        llvm::cl::desc("Start accumulators from the bias")};
  Option<bool> fpContract{
      *this, "fp-contract",
      llvm::cl::desc("Let upstream multiplies and adds become FMAs")};
  Option<Numerics> numerics{
      *this, "numerics", llvm::cl::desc("Whose rules round the upstream ops"),
      llvm::cl::init(Numerics::Upstream),
      llvm::cl::values(
          clEnumValN(Numerics::Upstream, "upstream", "What their bodies say"),
          clEnumValN(Numerics::Tile, "tile", "FMAs and the lane order"))};
  Option<std::string> march{*this, "march",
                            llvm::cl::desc("The RISC-V ISA, or a CPU")};
  Option<std::string> mtune{*this, "mtune",
                            llvm::cl::desc("The core to schedule for")};
  Option<std::string> chip{*this, "chip",
                           llvm::cl::desc("The oldest GPU to run on"),
                           llvm::cl::init(CompileOptions().chip)};
  Option<std::string> tensorCores{
      *this, "tensor-cores",
      llvm::cl::desc("Whose arithmetic 16-bit matmuls have: ampere or hopper")};
  Option<std::string> symbolPrefix{
      *this, "symbol-prefix", llvm::cl::desc("Goes before each C function")};
  Option<unsigned, OptionalCountParser> threads{
      *this, "threads",
      llvm::cl::desc("Use this many CPU threads, or one for each processor")};
  Option<uint64_t> threadGrain{
      *this, "thread-grain",
      llvm::cl::desc("The fewest element operations that are worth a task")};

  CompileOptions with(Target target) const {
    CompileOptions options;
    options.target = target;
    options.march = march;
    options.mtune = mtune;
    options.chip = chip;
    options.tensorCores = tensorCores;
    options.fuse = !noFuse;
    options.foldConstants = !noFoldConstants;
    options.seedBias = seedBias;
    options.fpContract = fpContract;
    options.numerics = numerics;
    options.symbolPrefix = symbolPrefix;
    if (threads.hasValue())
      options.threads = threads;
    options.threadGrain = threadGrain;
    return options;
  }
};

struct BufferPipelineFlags : PipelineFlags {
  Option<Target> target{
      *this, "target", llvm::cl::desc("The back end that will follow"),
      llvm::cl::init(Target::Host),
      llvm::cl::values(
          clEnumValN(Target::RVV, "rvv", "RISC-V Vector"),
          clEnumValN(Target::NVVM, "nvvm", "NVIDIA GPUs"),
          clEnumValN(Target::Host, "host", "This machine"),
          clEnumValN(Target::Neon, "neon", "AArch64"),
          clEnumValN(Target::Reference, "reference", "Plain loops"))};
};

} // namespace

static void registerPipeline(StringRef name, StringRef summary, Target target) {
  PassPipelineRegistration<PipelineFlags>(
      name, summary, [=](OpPassManager &module, const PipelineFlags &flags) {
        buildPipeline(module, flags.with(target));
      });
}

void tile::registerPipelines() {
  PassPipelineRegistration<BufferPipelineFlags>(
      "tile-to-buffers", "Lower to fused linalg on buffers",
      [](OpPassManager &module, const BufferPipelineFlags &flags) {
        buildBufferPipeline(module, flags.with(flags.target));
      });
  PassPipelineRegistration<PipelineFlags>(
      "tile-to-upstream", "Leave only upstream's ops, with the same bits",
      [](OpPassManager &module, const PipelineFlags &flags) {
        buildUpstreamPipeline(module, flags.with(Target::Reference));
      });
  registerPipeline("tile-to-rvv", "Lower to LLVM with RISC-V Vector intrinsics",
                   Target::RVV);
  registerPipeline("tile-to-nvvm",
                   "Lower to NVVM kernels and the code that launches them",
                   Target::NVVM);
  registerPipeline("tile-to-host", "Lower to LLVM with this machine's vectors",
                   Target::Host);
  registerPipeline("tile-to-neon", "Lower to LLVM with AArch64's vectors",
                   Target::Neon);
  registerPipeline("tile-to-reference", "Lower to LLVM with plain loops",
                   Target::Reference);
}
