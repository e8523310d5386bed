#include "tile/Compiler/Compiler.h"

#include "DeviceImage.h"
#include "Machine.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Conversion/Passes.h"
#include "tile/Transforms/CNames.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace tile;

Compilation::Compilation(Location loc)
    : loc(loc), llvmContext(std::make_unique<llvm::LLVMContext>()) {}

Compilation::~Compilation() = default;

static LogicalResult checkOptions(ModuleOp source,
                                  const CompileOptions &options) {
  Location nowhere = UnknownLoc::get(source.getContext());
  if (!isKnownCore(options.mtune))
    return emitError(nowhere, "unknown core in --mtune=")
           << options.mtune << "; the known ones are " << listKnownCores();
  if (options.symbolPrefix.empty())
    return success();
  for (auto function : source.getOps<func::FuncOp>())
    if (std::string symbol = options.symbolPrefix + function.getName().str();
        function.isPublic() && !isFreeCName(symbol))
      return emitError(function.getLoc(), "with --symbol-prefix, the name '")
             << symbol << "' is not an identifier, or C or C++ reserves it";
  return success();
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

std::unique_ptr<Compilation>
Compilation::create(ModuleOp source, const CompileOptions &options) {
  MLIRContext *context = source.getContext();
  std::unique_ptr<Compilation> result(new Compilation(source.getLoc()));
  result->emulate = options.emulate;
  llvm::Error error = createMachine(options).moveInto(result->machine);
  if (!error && options.target == Target::NVVM)
    error = createDeviceMachine(options.chip).moveInto(result->deviceMachine);
  if (error) {
    emitError(UnknownLoc::get(context), toString(std::move(error)));
    return nullptr;
  }
  if (failed(checkOptions(source, options)))
    return nullptr;

  OwningOpRef<ModuleOp> lowered = source.clone();
  PassManager passes(context);
  buildPipeline(passes, options);
  if (failed(passes.run(*lowered)))
    return nullptr;
  result->interfaces = readInterfaces(*lowered);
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
    for (const KernelInterface &each : interfaces)
      if (kernel(each.symbol + "_error"))
        return emitError(loc, "the header needs the name '")
               << each.symbol << "_error' for the messages of '" << each.symbol
               << "'";
    return createHeader(interfaces);
  }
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
