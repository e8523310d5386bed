#include "Entry.h"

#include "Call.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Attributes.h"
#include "llvm/IR/Module.h"

using namespace tile;
using llvm::createStringError;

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

bool tile::isForeign(Target target) {
  return target == Target::RVV || target == Target::Neon;
}

std::string tile::whyNotRunnable(const CompileOptions &options) {
  return isForeign(options.target) ? whyNotUnderQemu(options.target)
                                   : whyNotOnHost(options.march);
}

bool tile::prints(func::FuncOp entry) {
  return entry->getParentOp()
      ->walk([](PrintOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

void tile::settleForThisMachine(RunOptions &options) {
  CompileOptions &compile = options.compile;
  // One command line serves every target, so the others pass over an ISA.
  if (compile.target != Target::RVV &&
      (compile.march.empty() || StringRef(compile.march).starts_with("rv")))
    compile.march = compile.target == Target::Neon ? "" : "native";
  compile.emulate = compile.target == Target::NVVM && usesEmulator(options);
}

llvm::Error tile::checkRunOptions(const RunOptions &options) {
  Target target = options.compile.target;
  const std::string &march = options.compile.march;
  if (!options.object.empty() && target != Target::RVV)
    return createStringError("--object needs --target=rvv");
  if (options.benchmark && (isForeign(target) || options.compile.emulate))
    return createStringError("--benchmark needs --target=host or reference, or "
                             "a GPU; an emulator's time means nothing");
  if (options.compile.profile && target != Target::Host &&
      target != Target::Reference)
    return createStringError("--profile needs --target=host or reference");
  if (options.collectStats && target == Target::Neon)
    return createStringError("--stats does not count on --target=neon");
  if (std::string why = isForeign(target) ? "" : whyNotOnHost(march);
      !why.empty())
    return createStringError("cannot run code for --march=" + Twine(march) +
                             ": " + why);
  if (!llvm::is_contained({128U, 256U, 512U, 1024U}, options.vlen))
    return createStringError("--vlen must be 128, 256, 512 or 1024");
  if (unsigned least = minimumVLEN(march);
      target == Target::RVV && options.vlen < least)
    return createStringError("--march=" + Twine(march) +
                             " needs a VLEN of at least " + Twine(least) +
                             ", but --vlen is " + Twine(options.vlen));
  return llvm::Error::success();
}

/// Keeps the kernel from standing in for a function of the driver's.
static constexpr llvm::StringLiteral kPrivatePrefix = "tile_kernel_";

std::unique_ptr<Compilation> tile::compileEntry(func::FuncOp entry,
                                                const RunOptions &run) {
  // Its results have become arguments, which the inputs would not describe.
  if (entry->hasAttr(kSignatureAttr)) {
    emitError(entry.getLoc(), "'")
        << entry.getName()
        << "' is already bound to buffers; run the source that it came from";
    return nullptr;
  }
  CompileOptions options = run.compile;
  OwningOpRef<ModuleOp> module = entry->getParentOfType<ModuleOp>().clone();
  Operation *copy = module->lookupSymbol(entry.getName());
  std::string name = std::exchange(options.name, "");
  // OLD=NEW may be about another function, which must still be public.
  if (!StringRef(name).contains('='))
    options.name = name;
  else if (failed(nameKernels(*module, name)))
    return nullptr;
  for (auto function : module->getOps<func::FuncOp>())
    if (function != copy)
      function.setPrivate();
  options.recordExtents = true;
  options.symbolPrefix.insert(0, kPrivatePrefix);
  return Compilation::create(*module, options);
}

FailureOr<std::string> tile::emitPacked(const Compilation &compilation,
                                        const KernelInterface &kernel,
                                        const RunOptions &options) {
  return compilation.emit(Output::Object, [&](llvm::Module &module) {
    keepOnlyPackedEntry(module, kernel);
    if (options.object.empty())
      return;
    llvm::Function *replaced = module.getFunction(kernel.symbol);
    replaced->deleteBody();
    replaced->setName(kernel.symbol.substr(kPrivatePrefix.size()));
  });
}
