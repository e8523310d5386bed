#include "EmbeddedRuntime.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"
#include "tile/Conversion/Targets.h"
#include "tile/Transforms/Threads.h"

using namespace tile;

// NOLINTBEGIN(modernize-avoid-c-arrays)
static constexpr char kTasks[] = {
#include "Tasks.inc"
    '\0'};
static constexpr char kX86[] = {
#include "X86.inc"
    '\0'};
// NOLINTEND(modernize-avoid-c-arrays)

static constexpr llvm::StringLiteral kPrefix = "__tile_";

/// Gives a definition that objects do not share a name that no kernel has.
template <typename Op>
static void makePrivate(Op definition, SymbolTable &symbols) {
  if (definition.getLinkage() == LLVM::Linkage::Weak)
    return;
  definition.setLinkage(LLVM::Linkage::Internal);
  if (!definition.getName().starts_with(kPrefix))
    (void)symbols.rename(definition, (kPrefix + definition.getName()).str());
}

/// Leaves out what ties the code to the target that clang was given.
static OwningOpRef<ModuleOp> parseRuntime(StringRef text, ModuleOp user) {
  auto runtime = parseSourceString<ModuleOp>(
      text, ParserConfig(user.getContext(), /*verifyAfterParse=*/false));
  if (!runtime)
    llvm::reportFatalInternalError("the embedded runtime does not parse");
  runtime->walk([&](Operation *op) { op->setLoc(user.getLoc()); });
  SymbolTable symbols(*runtime);
  for (Operation &op : llvm::make_early_inc_range(*runtime->getBody())) {
    if (auto function = dyn_cast<LLVM::LLVMFuncOp>(op)) {
      function.removeTargetCpuAttr();
      function.removeTargetFeaturesAttr();
      function.removeTuneCpuAttr();
      function.removeFramePointerAttr();
      function.removePassthroughAttr();
      if (!function.isExternal())
        makePrivate(function, symbols);
    } else if (auto global = dyn_cast<LLVM::GlobalOp>(op)) {
      makePrivate(global, symbols);
    } else if (isa<LLVM::ModuleFlagsOp>(op)) {
      op.erase();
    }
  }
  return runtime;
}

/// Returns the symbol of `module` that is in the way, if one is.
static Operation *merge(ModuleOp runtime, ModuleOp module) {
  for (auto symbol : runtime.getOps<SymbolOpInterface>())
    if (Operation *other = module.lookupSymbol(symbol.getName()))
      return other;
  module.getBody()->getOperations().splice(module.end(),
                                           runtime.getBody()->getOperations());
  return nullptr;
}

static bool eraseDeclaration(ModuleOp module, StringRef name) {
  auto function = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!function || !function.isExternal())
    return false;
  function.erase();
  return true;
}

static LogicalResult refuseName(Operation *taken, StringRef user) {
  if (!taken)
    return success();
  return emitError(taken->getLoc(), user)
         << " needs the name '" << SymbolTable::getSymbolName(taken).getValue()
         << "' for itself";
}

LogicalResult tile::addThreadRuntime(ModuleOp module, int64_t defaultCount) {
  eraseDeclaration(module, kCountThreadsSymbol);
  OwningOpRef<ModuleOp> runtime = parseRuntime(kTasks, module);
  runtime->lookupSymbol<LLVM::GlobalOp>("__tile_compiled_threads")
      .setValueAttr(Builder(module).getI64IntegerAttr(defaultCount));
  // The header declares these two.
  for (StringRef name : {"TileTask", "TileThreads"})
    if (failed(refuseName(module.lookupSymbol(name), "--threads")))
      return failure();
  return refuseName(merge(*runtime, module), "--threads");
}

LogicalResult tile::addProcessorTest(ModuleOp module) {
  if (!eraseDeclaration(module, kX86LevelSymbol))
    return success();
  return refuseName(merge(*parseRuntime(kX86, module), module),
                    "an object for any x86-64 processor");
}
