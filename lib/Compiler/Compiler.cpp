#include "tile/Compiler/Compiler.h"

#include "Codegen/DeviceImage.h"
#include "Codegen/Machine.h"
#include "Naming.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Conversion/Passes.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Dialect/Tile/TensorCores.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace tile;

Compilation::Compilation(Location loc)
    : loc(loc), llvmContext(std::make_unique<llvm::LLVMContext>()) {}

Compilation::~Compilation() = default;

static LogicalResult checkFitsTarget(ModuleOp source, Target target) {
  if (target != Target::NVVM &&
      source->hasAttr(gpu::GPUDialect::getContainerModuleAttrName()))
    return source.emitError("the module is marked 'gpu.container_module', so "
                            "only --target=nvvm can compile it");
  auto checkOp = [&](Operation *op) -> WalkResult {
    if (op->getName().getDialectNamespace() == "rvv")
      return op->emitOpError("needs --target=rvv");
    return WalkResult::advance();
  };
  for (auto function : source.getOps<func::FuncOp>())
    if (target != Target::RVV && function.isPublic() &&
        function.walk(checkOp).wasInterrupted())
      return failure();
  return success();
}

static LogicalResult checkOptions(ModuleOp source,
                                  const CompileOptions &options) {
  Location nowhere = UnknownLoc::get(source.getContext());
  if (!isKnownCore(options.mtune))
    return emitError(nowhere, "unknown core in --mtune=")
           << options.mtune << "; the known ones are " << listKnownCores();
  if (options.threads && options.target == Target::RVV &&
      !llvm::is_contained(llvm::cantFail(riscvFeatures(options.march)), "+a"))
    return emitError(nowhere, "--threads needs the A extension, which --march=")
           << options.march << " lacks";
  return checkSymbols(source, options);
}

namespace {

struct PassAnnouncer : PassInstrumentation {
  explicit PassAnnouncer(const CompileOptions &options) : options(options) {}

  void runBeforePass(Pass *pass, Operation *) override {
    if (!pass->getArgument().empty())
      options.onProgress(pass->getArgument().str());
  }

  const CompileOptions &options;
};

} // namespace

void Compilation::announce(const std::string &stage) const {
  if (onProgress)
    onProgress(stage);
}

static std::unique_ptr<llvm::Module> translate(Operation *lowered,
                                               llvm::LLVMContext &context,
                                               llvm::TargetMachine &machine,
                                               const CompileOptions &options) {
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(lowered, context, "tile");
  if (!module)
    return nullptr;
  std::string problem;
  llvm::raw_string_ostream stream(problem);
  if (llvm::verifyModule(*module, &stream)) {
    emitError(lowered->getLoc(), "the lowered module is invalid: ") << problem;
    return nullptr;
  }
  optimize(*module, machine, options);
  return module;
}

static std::string describeStop(Phase phase, Target target) {
  return ("--compile-from=" + nameOf(phase) + " --target=" + nameOf(target))
      .str();
}

static LogicalResult checkResumption(ModuleOp module,
                                     const CompileOptions &options) {
  auto stop = dyn_cast_if_present<StringAttr>(module->removeAttr(kStoppedAttr));
  if (!stop || (options.compileFrom &&
                stop == describeStop(*options.compileFrom, options.target)))
    return success();
  return emitError(UnknownLoc::get(module.getContext()),
                   "the module is partly compiled; go on with ")
         << stop.getValue();
}

static OwningOpRef<ModuleOp> runPhases(ModuleOp source, Phase last,
                                       const CompileOptions &options) {
  OwningOpRef<ModuleOp> module = source.clone();
  if (failed(checkResumption(*module, options)) ||
      (!options.compileFrom && failed(nameKernels(*module, options.name))) ||
      failed(checkOptions(*module, options)) ||
      failed(checkFitsTarget(*module, options.target)))
    return nullptr;
  PassManager passes(source.getContext());
  if (options.onProgress)
    passes.addInstrumentation(std::make_unique<PassAnnouncer>(options));
  for (uint8_t number :
       llvm::seq_inclusive<uint8_t>(0, llvm::to_underlying(last)))
    if (auto phase = static_cast<Phase>(number); phase > options.compileFrom)
      buildPhase(passes, phase, options);
  if ((options.instrument && !options.instrument(passes)) ||
      failed(passes.run(*module)))
    return nullptr;
  return module;
}

OwningOpRef<ModuleOp> tile::compileTo(ModuleOp source, Phase last,
                                      const CompileOptions &options) {
  Location nowhere = UnknownLoc::get(source.getContext());
  if (last < options.compileFrom) {
    emitError(nowhere, "the phase '") << nameOf(last) << "' comes before '"
                                      << nameOf(*options.compileFrom) << "'";
    return nullptr;
  }
  if (llvm::Error error = createMachine(options).takeError()) {
    emitError(nowhere, toString(std::move(error)));
    return nullptr;
  }
  OwningOpRef<ModuleOp> module = runPhases(source, last, options);
  if (options.onProgress)
    options.onProgress("");
  if (module)
    (*module)->setAttr(kStoppedAttr,
                       StringAttr::get(source.getContext(),
                                       describeStop(last, options.target)));
  return module;
}

/// An object needs a GPU of its family that is no older than its chip.
static llvm::Error checkChipHasTensorCores(const CompileOptions &options) {
  const TensorCoreFamily *family = findTensorCoreFamily(options.tensorCores);
  if (!family || findChip(options.chip)->capability <= family->newest)
    return llvm::Error::success();
  return llvm::createStringError("no GPU from " + options.chip + " on has " +
                                 family->name + "'s tensor cores");
}

std::unique_ptr<Compilation>
Compilation::create(ModuleOp source, const CompileOptions &options) {
  MLIRContext *context = source.getContext();
  std::unique_ptr<Compilation> result(new Compilation(source.getLoc()));
  result->emulate = options.emulate;
  llvm::Error error = createMachine(options).moveInto(result->machine);
  if (!error && options.target == Target::NVVM)
    error = createDeviceMachine(options.chip).moveInto(result->deviceMachine);
  if (!error && options.target == Target::NVVM)
    error = checkChipHasTensorCores(options);
  if (error) {
    emitError(UnknownLoc::get(context), toString(std::move(error)));
    return nullptr;
  }
  result->onProgress = options.onProgress;
  llvm::scope_exit pause([&] {
    if (options.onProgress)
      options.onProgress("");
  });
  OwningOpRef<ModuleOp> lowered = runPhases(source, Phase::LLVM, options);
  if (!lowered)
    return nullptr;
  result->interfaces = readInterfaces(*lowered);
  result->announce("optimizing LLVM IR");
  for (auto kernels :
       llvm::make_early_inc_range(lowered->getOps<gpu::GPUModuleOp>())) {
    result->deviceModule = translate(kernels, *result->llvmContext,
                                     *result->deviceMachine, options);
    if (!result->deviceModule)
      return nullptr;
    kernels.erase();
  }
  result->module =
      translate(*lowered, *result->llvmContext, *result->machine, options);
  return result->module ? std::move(result) : nullptr;
}

const KernelInterface *Compilation::kernel(StringRef symbol) const {
  auto found = llvm::find_if(interfaces, [&](const KernelInterface &kernel) {
    return kernel.symbol == symbol;
  });
  return found == interfaces.end() ? nullptr : &*found;
}

FailureOr<std::string>
Compilation::emit(Output output,
                  function_ref<void(llvm::Module &)> adjust) const {
  if (output == Output::Header) {
    if (failed(checkHeaderNames(interfaces, loc)))
      return failure();
    return createHeader(interfaces);
  }
  announce("generating code");
  llvm::scope_exit pause([&] { announce(""); });
  // Code generation rewrites the module that it is given.
  bool showsKernels = deviceModule && output != Output::Object;
  std::unique_ptr<llvm::Module> copy =
      llvm::CloneModule(showsKernels ? *deviceModule : *module);
  if (adjust && !showsKernels)
    adjust(*copy);
  std::string text;
  if (output == Output::LLVM) {
    llvm::raw_string_ostream(text) << *copy;
    return text;
  }
  llvm::Error error = llvm::Error::success();
  if (!error && deviceModule && !showsKernels)
    error = emulate ? addEmulatedImage(*copy, llvm::CloneModule(*deviceModule))
                    : addPtxImage(*copy, *llvm::CloneModule(*deviceModule),
                                  *deviceMachine);
  if (!error)
    error = generateCode(*copy, showsKernels ? *deviceMachine : *machine,
                         output == Output::Object
                             ? llvm::CodeGenFileType::ObjectFile
                             : llvm::CodeGenFileType::AssemblyFile)
                .moveInto(text);
  if (error)
    return emitError(loc, toString(std::move(error)));
  return text;
}
