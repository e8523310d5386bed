#include "tile/Runner/Run.h"

#include "Call.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Attributes.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/Module.h"

using namespace tile;

FailureOr<func::FuncOp> tile::findEntry(ModuleOp module, StringRef name) {
  SmallVector<func::FuncOp> candidates;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic())
      continue;
    if (function.getName() == name)
      return function;
    candidates.push_back(function);
  }
  if (name.empty() && candidates.size() == 1)
    return candidates.front();
  InFlightDiagnostic error = emitError(module.getLoc());
  if (candidates.empty())
    return error << "there is no public function to run";
  if (!name.empty())
    error << "there is no public function '" << name << "'; ";
  error << "choose one with --entry: ";
  llvm::interleaveComma(candidates, error, [&](func::FuncOp function) {
    error << function.getName();
  });
  return error;
}

/// Whether its kernels run in a process of their own architecture.
static bool isForeign(Target target) {
  return target == Target::RVV || target == Target::Neon;
}

std::string tile::whyNotRunnable(const CompileOptions &options) {
  return isForeign(options.target) ? whyNotUnderQemu(options.target)
                                   : whyNotOnHost(options.march);
}

/// Keeps the kernel from standing in for a function of the driver's.
static constexpr llvm::StringLiteral kPrivatePrefix = "tile_kernel_";

/// Compiles `entry` and its shape function, and no other public function.
static std::unique_ptr<Compilation> compileEntry(func::FuncOp entry,
                                                 const RunOptions &run) {
  CompileOptions options = run.compile;
  OwningOpRef<ModuleOp> module = entry->getParentOfType<ModuleOp>().clone();
  Operation *copy = module->lookupSymbol(entry.getName());
  std::string name = std::exchange(options.name, "");
  if (!name.empty() && !StringRef(name).contains('='))
    name.insert(0, entry.getName().str() + "=");
  if (!name.empty() && failed(nameKernels(*module, name)))
    return nullptr;
  for (auto function : module->getOps<func::FuncOp>())
    if (function != copy)
      function.setPrivate();
  options.recordExtents = true;
  options.symbolPrefix.insert(0, kPrivatePrefix);
  return Compilation::create(*module, options);
}

/// Says which target a stage is for, since one command may try several.
static void labelProgress(RunOptions &options) {
  CompileOptions &compile = options.compile;
  std::string target = nameOf(compile.target).str();
  if (compile.target == Target::RVV)
    target += " at VLEN " + std::to_string(options.vlen);
  compile.onProgress = [target,
                        show = compile.onProgress](const std::string &stage) {
    if (show)
      show(stage.empty() ? stage : target + ": " + stage);
  };
}

static bool prints(func::FuncOp entry) {
  return entry->getParentOp()
      ->walk([](PrintOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

namespace {

struct Executable {
  std::unique_ptr<Compilation> compilation;
  /// Each kernel's object file by its symbol, from its first call on.
  llvm::StringMap<std::string> objects;
};

} // namespace

static FailureOr<StringRef> objectOf(Executable &executable,
                                     const KernelInterface &kernel,
                                     const RunOptions &options) {
  std::string &kept = executable.objects[kernel.symbol];
  if (!kept.empty())
    return StringRef(kept);
  FailureOr<std::string> object =
      executable.compilation->emit(Output::Object, [&](llvm::Module &module) {
        keepOnlyPackedEntry(module, kernel);
        if (options.object.empty())
          return;
        llvm::Function *replaced = module.getFunction(kernel.symbol);
        replaced->deleteBody();
        replaced->setName(kernel.symbol.substr(kPrivatePrefix.size()));
      });
  if (failed(object))
    return failure();
  kept = std::move(*object);
  return StringRef(kept);
}

/// Calls one kernel of `executable`, and updates the outputs in `result`.
static LogicalResult invoke(Executable &executable,
                            const KernelInterface &kernel,
                            ArrayRef<Array> inputs, const RunOptions &options,
                            RunResult &result, func::FuncOp entry) {
  Location loc = entry.getLoc();
  for (int64_t position : kernel.written)
    result.outputs.push_back(inputs[position]);
  Call call(kernel, inputs, result.outputs);
  FailureOr<StringRef> object = objectOf(executable, kernel, options);
  if (failed(object))
    return failure();
  // What a kernel prints would run into the report of progress.
  options.compile.onProgress(prints(entry) ? "" : "running");
  llvm::scope_exit pause([&] { options.compile.onProgress(""); });
  Target target = options.compile.target;
  auto *carryOut = isForeign(target)        ? callUnderQemu
                   : target == Target::NVVM ? callOnGpu
                                            : callOnHost;
  if (llvm::Error error = carryOut(*object, call, options, result))
    return emitError(loc, toString(std::move(error)));
  if (call.code == 0) {
    call.collect();
    return success();
  }
  if (!options.object.empty())
    return emitError(loc, "the function in '")
           << options.object << "' returned " << call.code;
  const KernelError &error = kernel.errors[call.code - 1];
  InFlightDiagnostic report = emitError(error.location, error.message);
  if (error.hasExtents)
    report << ": " << call.extents[0] << " and " << call.extents[1];
  return report;
}

/// Appends a garbage array for each result, taking its dynamic extents in
/// order.
static LogicalResult addResults(const KernelInterface &kernel,
                                ArrayRef<Array> extents,
                                std::vector<Array> &outputs, Location loc) {
  // Neither a NaN nor a small number, so a missed element cannot pass for
  // right.
  constexpr char kGarbage = '\x5A';
  for (Type type : kernel.signature.getResults()) {
    Shape shape(shapeOf(type));
    for (int64_t &extent : shape)
      if (ShapedType::isDynamic(extent))
        extent = static_cast<int64_t>(extents.consume_front().bits(0));
    if (llvm::Error error =
            Array::filled(getElementTypeOrSelf(type), shape, kGarbage)
                .moveInto(outputs.emplace_back()))
      return emitError(loc, "cannot allocate a result: ")
             << toString(std::move(error));
  }
  return success();
}

static LogicalResult checkInputs(func::FuncOp entry, ArrayRef<Array> inputs) {
  if (inputs.size() != entry.getNumArguments())
    return emitError(entry.getLoc(), "'")
           << entry.getName() << "' takes " << entry.getNumArguments()
           << " inputs, but got " << inputs.size();
  for (auto [input, argument] : llvm::zip(inputs, entry.getArguments())) {
    if (Array::storedType(input.element) !=
            Array::storedType(getElementTypeOrSelf(argument)) ||
        failed(verifyCompatibleShape(input.shape, shapeOf(argument.getType()))))
      return emitError(argument.getLoc(), "an input of ")
             << input.typeName() << " does not fit " << argument.getType();
  }
  return success();
}

static LogicalResult checkOptions(MLIRContext *context,
                                  const RunOptions &options) {
  Location loc = UnknownLoc::get(context);
  Target target = options.compile.target;
  if (!options.object.empty() && target != Target::RVV)
    return emitError(loc, "--object needs --target=rvv");
  if (options.benchmark && (isForeign(target) || options.compile.emulate))
    return emitError(loc, "--benchmark needs --target=host or reference, or a "
                          "GPU; an emulator's time means nothing");
  if (options.compile.profile && target != Target::Host &&
      target != Target::Reference)
    return emitError(loc, "--profile needs --target=host or reference");
  if (options.collectStats && target == Target::Neon)
    return emitError(loc, "--stats does not count on --target=neon");
  if (std::string why =
          isForeign(target) ? "" : whyNotOnHost(options.compile.march);
      !why.empty())
    return emitError(loc, "cannot run code for --march=")
           << options.compile.march << ": " << why;
  if (!llvm::is_contained({128U, 256U, 512U, 1024U}, options.vlen))
    return emitError(loc, "--vlen must be 128, 256, 512 or 1024");
  if (unsigned least = minimumVLEN(options.compile.march);
      target == Target::RVV && options.vlen < least)
    return emitError(loc, "--march=")
           << options.compile.march << " needs a VLEN of at least " << least
           << ", but --vlen is " << options.vlen;
  return success();
}

/// Calls the shape function, if there is one, and then the kernel.
static FailureOr<RunResult> callEntry(Executable &executable,
                                      func::FuncOp entry,
                                      ArrayRef<Array> inputs,
                                      const RunOptions &options) {
  Location loc = entry.getLoc();
  const Compilation &compilation = *executable.compilation;
  const KernelInterface &kernel = compilation.kernels().front();
  RunResult result;
  std::vector<Array> extents;
  if (const KernelInterface *shapes =
          compilation.kernel(kernel.symbol + kShapesSuffix.str())) {
    RunOptions plain = options;
    plain.object.clear();
    plain.collectStats = plain.benchmark = false;
    if (failed(addResults(*shapes, {}, result.outputs, loc)) ||
        failed(invoke(executable, *shapes, inputs, plain, result, entry)))
      return failure();
    extents = std::exchange(result.outputs, {});
  }
  if (failed(addResults(kernel, extents, result.outputs, loc)) ||
      failed(invoke(executable, kernel, inputs, options, result, entry)))
    return failure();
  return result;
}

LogicalResult tile::runAtEach(ArrayRef<unsigned> vlens, func::FuncOp entry,
                              ArrayRef<Array> inputs, const RunOptions &given,
                              function_ref<LogicalResult(RunResult)> take) {
  // Its results have become arguments, which the inputs would not describe.
  if (entry->hasAttr(kSignatureAttr))
    return emitError(entry.getLoc(), "'")
           << entry.getName()
           << "' is already bound to buffers; run the source that it came from";
  if ((given.benchmark || given.compile.profile) && prints(entry))
    return emitError(entry.getLoc(), "cannot time a kernel that prints");
  Executable executable;
  for (unsigned vlen : vlens) {
    RunOptions options = given;
    options.vlen = vlen;
    std::string &march = options.compile.march;
    // One command line serves every target, so the others pass over an ISA.
    if (options.compile.target != Target::RVV &&
        (march.empty() || StringRef(march).starts_with("rv")))
      march = options.compile.target == Target::Neon ? "" : "native";
    options.compile.emulate =
        options.compile.target == Target::NVVM && usesEmulator(given);
    if (failed(checkOptions(entry.getContext(), options)))
      return failure();
    labelProgress(options);
    if (!executable.compilation)
      executable.compilation = compileEntry(entry, options);
    if (!executable.compilation || failed(checkInputs(entry, inputs)))
      return failure();
    FailureOr<RunResult> result = callEntry(executable, entry, inputs, options);
    if (failed(result) || failed(take(std::move(*result))))
      return failure();
  }
  return success();
}

FailureOr<RunResult> tile::run(func::FuncOp entry, ArrayRef<Array> inputs,
                               const RunOptions &options) {
  RunResult only;
  if (failed(runAtEach(options.vlen, entry, inputs, options,
                       [&](RunResult result) {
                         only = std::move(result);
                         return success();
                       })))
    return failure();
  return only;
}
