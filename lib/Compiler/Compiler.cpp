#include "tile/Compiler/Compiler.h"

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

std::unique_ptr<Compilation>
Compilation::create(ModuleOp source, const CompileOptions &options) {
  MLIRContext *context = source.getContext();
  std::unique_ptr<Compilation> result(new Compilation(source.getLoc()));
  if (llvm::Error error = createMachine(options).moveInto(result->machine)) {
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
  result->module =
      translateModuleToLLVMIR(*lowered, *result->llvmContext, "tile");
  if (!result->module)
    return nullptr;
  std::string problem;
  llvm::raw_string_ostream stream(problem);
  if (llvm::verifyModule(*result->module, &stream)) {
    emitError(source.getLoc(), "the lowered module is invalid: ") << problem;
    return nullptr;
  }
  optimize(*result->module, *result->machine, options);
  return result;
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
  std::unique_ptr<llvm::Module> copy = llvm::CloneModule(*module);
  if (adjust)
    adjust(*copy);
  std::string text;
  if (output == Output::LLVM) {
    llvm::raw_string_ostream(text) << *copy;
    return text;
  }
  if (llvm::Error error =
          generateCode(*copy, *machine,
                       output == Output::Object
                           ? llvm::CodeGenFileType::ObjectFile
                           : llvm::CodeGenFileType::AssemblyFile)
              .moveInto(text))
    return emitError(loc, toString(std::move(error)));
  return text;
}
