#include "tile/Runner/Run.h"

#include "Call.h"
#include "Entry.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Transforms/Attributes.h"
#include "llvm/ADT/ScopeExit.h"

using namespace tile;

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
      emitPacked(*executable.compilation, kernel, options);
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
  if ((given.benchmark || given.compile.profile) && prints(entry))
    return emitError(entry.getLoc(), "cannot time a kernel that prints");
  Executable executable;
  for (unsigned vlen : vlens) {
    RunOptions options = given;
    options.vlen = vlen;
    settleForThisMachine(options);
    if (llvm::Error error = checkRunOptions(options))
      return emitError(UnknownLoc::get(entry.getContext()),
                       toString(std::move(error)));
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
