#include "tile-c/Compiler.h"

#include "Handles.h"
#include "mlir/CAPI/Diagnostics.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Utils.h"
#include "mlir/IR/Verifier.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Runner/Jit.h"
#include "llvm/Support/MemoryBufferRef.h"

using namespace tile;

namespace {

/// Keeps the context, for the errors that only the C API can have.
struct CompiledModule {
  MLIRContext *context;
  std::unique_ptr<Compilation> compilation;
};

} // namespace

DEFINE_C_API_PTR_METHODS(TileCompilation, CompiledModule)
DEFINE_C_API_PTR_METHODS(TileJit, Jit)

static std::optional<Target> convert(TileTarget target) {
  switch (target) {
  case TileTargetRVV:
    return Target::RVV;
  case TileTargetHost:
    return Target::Host;
  case TileTargetNVVM:
    return Target::NVVM;
  case TileTargetNeon:
    return Target::Neon;
  case TileTargetReference:
    return Target::Reference;
  default:
    return std::nullopt;
  }
}

static std::optional<Output> convert(TileOutput output) {
  switch (output) {
  case TileOutputLLVM:
    return Output::LLVM;
  case TileOutputAssembly:
    return Output::Assembly;
  case TileOutputObject:
    return Output::Object;
  case TileOutputHeader:
    return Output::Header;
  default:
    return std::nullopt;
  }
}

static void addDialects(MLIRContext &context) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
}

LogicalResult tile::prepare(ModuleOp source) {
  addDialects(*source.getContext());
  return verify(source);
}

TileOptions tileOptionsCreate(TileTarget target) {
  std::optional<Target> known = convert(target);
  if (!known)
    return {nullptr};
  auto *options = new CompileOptions;
  options->target = *known;
  return wrap(options);
}

void tileOptionsDestroy(TileOptions options) { delete unwrap(options); }

void tileOptionsSetMarch(TileOptions options, MlirStringRef march) {
  unwrap(options)->march = unwrap(march);
}

void tileOptionsSetMtune(TileOptions options, MlirStringRef mtune) {
  unwrap(options)->mtune = unwrap(mtune);
}

void tileOptionsSetChip(TileOptions options, MlirStringRef chip) {
  unwrap(options)->chip = unwrap(chip);
}

void tileOptionsSetTensorCores(TileOptions options, MlirStringRef family) {
  unwrap(options)->tensorCores = unwrap(family);
}

void tileOptionsSetSymbolPrefix(TileOptions options, MlirStringRef prefix) {
  unwrap(options)->symbolPrefix = unwrap(prefix);
}

void tileOptionsSetFuse(TileOptions options, bool fuse) {
  unwrap(options)->fuse = fuse;
}

void tileOptionsSetSeedBias(TileOptions options, bool seedBias) {
  unwrap(options)->seedBias = seedBias;
}

void tileOptionsSetFPContract(TileOptions options, bool fpContract) {
  unwrap(options)->fpContract = fpContract;
}

void tileOptionsSetThreads(TileOptions options, unsigned count) {
  unwrap(options)->threads = count;
}

void tileOptionsSetThreadGrain(TileOptions options, uint64_t grain) {
  unwrap(options)->threadGrain = grain;
}

MlirLogicalResult tileOptionsSetNumerics(TileOptions options,
                                         TileNumerics numerics) {
  if (numerics != TileNumericsUpstream && numerics != TileNumericsTile)
    return mlirLogicalResultFailure();
  unwrap(options)->numerics =
      numerics == TileNumericsTile ? Numerics::Tile : Numerics::Upstream;
  return mlirLogicalResultSuccess();
}

void tileOptionsSetFoldConstants(TileOptions options, bool fold) {
  unwrap(options)->foldConstants = fold;
}

void tileOptionsSetName(TileOptions options, MlirStringRef name) {
  unwrap(options)->name = unwrap(name);
}

void tileOptionsSetEmulate(TileOptions options, bool emulate) {
  unwrap(options)->emulate = emulate;
}

void tileOptionsSetSchedule(TileOptions options, unsigned lmul, unsigned rows,
                            unsigned unroll) {
  unwrap(options)->schedule = {lmul, rows, unroll};
}

void tileOptionsSetPrintSchedule(TileOptions options, bool print) {
  unwrap(options)->printSchedule = print;
}

void tileOptionsSetExplain(TileOptions options, bool explain) {
  unwrap(options)->explain = explain;
}

void tileOptionsSetProgress(TileOptions options, MlirStringCallback callback,
                            void *userData) {
  unwrap(options)->onProgress = [=](const std::string &stage) {
    if (callback)
      callback(wrap(StringRef(stage)), userData);
  };
}

MlirModule tileModuleParse(MlirContext context, MlirStringRef name,
                           MlirStringRef source, bool tryInChild) {
  addDialects(*unwrap(context));
  return wrap(
      parseSource({unwrap(source), unwrap(name)}, *unwrap(context),
                  tryInChild ? ReaderTrial::InChildProcess : ReaderTrial::None)
          .release());
}

static void printLocated(raw_ostream &os, Diagnostic &diagnostic) {
  if (auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>())
    os << place.getFilename().getValue() << ':' << place.getLine() << ':'
       << place.getColumn() << ": ";
  os << diagnostic;
}

void tileDiagnosticPrint(MlirDiagnostic diagnostic, MlirStringCallback callback,
                         void *userData) {
  mlir::detail::CallbackOstream os(callback, userData);
  printLocated(os, unwrap(diagnostic));
  for (Diagnostic &note : unwrap(diagnostic).getNotes())
    // MLIR adds this one by default, and the C API cannot turn it off.
    if (!StringRef(note.str()).starts_with("see current operation"))
      printLocated(os << "\nnote: ", note);
}

void tileBuildPipeline(MlirOpPassManager passes, TileOptions options) {
  buildPipeline(*unwrap(passes), *unwrap(options));
}

TileCompilation tileCompilationCreate(MlirModule source, TileOptions options) {
  ModuleOp module = unwrap(source);
  if (failed(prepare(module)))
    return {nullptr};
  std::unique_ptr<Compilation> compilation =
      Compilation::create(module, *unwrap(options));
  if (!compilation)
    return {nullptr};
  return wrap(new CompiledModule{module.getContext(), std::move(compilation)});
}

void tileCompilationDestroy(TileCompilation compilation) {
  delete unwrap(compilation);
}

MlirLogicalResult tileCompilationEmit(TileCompilation compilation,
                                      TileOutput output,
                                      MlirStringCallback callback,
                                      void *userData) {
  const CompiledModule &compiled = *unwrap(compilation);
  std::optional<Output> known = convert(output);
  if (!known) {
    emitError(UnknownLoc::get(compiled.context), "unknown TileOutput");
    return mlirLogicalResultFailure();
  }
  FailureOr<std::string> contents = compiled.compilation->emit(*known);
  if (failed(contents))
    return mlirLogicalResultFailure();
  callback(wrap(StringRef(*contents)), userData);
  return mlirLogicalResultSuccess();
}

intptr_t tileCompilationGetNumKernels(TileCompilation compilation) {
  return static_cast<intptr_t>(
      unwrap(compilation)->compilation->kernels().size());
}

MlirStringRef tileCompilationGetKernelSymbol(TileCompilation compilation,
                                             intptr_t position) {
  if (position < 0 || position >= tileCompilationGetNumKernels(compilation))
    return wrap(StringRef(""));
  return wrap(
      StringRef(unwrap(compilation)->compilation->kernels()[position].symbol));
}

MlirStringRef tileCompilationGetErrorMessage(TileCompilation compilation,
                                             MlirStringRef symbol, int code) {
  const KernelInterface *kernel =
      unwrap(compilation)->compilation->kernel(unwrap(symbol));
  if (!kernel || code < 1 || static_cast<size_t>(code) > kernel->errors.size())
    return wrap(StringRef(""));
  return wrap(StringRef(kernel->errors[code - 1].message));
}

TileJit tileJitCreate(MlirModule source, TileOptions options) {
  if (failed(prepare(unwrap(source))))
    return {nullptr};
  return wrap(Jit::compile(unwrap(source), *unwrap(options)).release());
}

void tileJitDestroy(TileJit jit) { delete unwrap(jit); }

TileFunction tileJitLookup(TileJit jit, MlirStringRef symbol) {
  return unwrap(jit)->lookup<void()>(unwrap(symbol));
}
