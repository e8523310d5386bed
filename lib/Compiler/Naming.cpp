// The names that a module's kernels take in C.

#include "Naming.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Transforms/CNames.h"

using namespace tile;

static SmallVector<func::FuncOp> publicFunctions(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function.isPublic(); });
}

/// The public function called `old`, or the only one if that is not given.
static FailureOr<func::FuncOp> findRenamed(ModuleOp module,
                                           std::optional<StringRef> old) {
  SmallVector<func::FuncOp> functions = publicFunctions(module);
  for (func::FuncOp function : functions)
    if (old ? function.getName() == *old : functions.size() == 1)
      return function;
  InFlightDiagnostic error = emitError(module.getLoc());
  if (functions.empty())
    return error << "there is no public function for --name to rename";
  if (old)
    error << "there is no public function '" << *old << "'; ";
  error << "say which function to rename, as --name=OLD=NEW: ";
  llvm::interleaveComma(functions, error, [&](func::FuncOp function) {
    error << function.getName();
  });
  return error;
}

static LogicalResult rename(ModuleOp module, StringRef request) {
  size_t sign = request.rfind('=');
  bool namesOld = sign != StringRef::npos;
  StringRef name = namesOld ? request.drop_front(sign + 1) : request;
  FailureOr<func::FuncOp> function =
      findRenamed(module, namesOld ? std::optional(request.take_front(sign))
                                   : std::nullopt);
  if (failed(function))
    return failure();
  if (!isFreeCName(name))
    return function->emitError("the name '")
           << name
           << "' in --name is not an identifier, or C or C++ reserves it";
  SymbolTable symbols(module);
  Operation *holder = symbols.lookup(name);
  if (holder == *function)
    return success();
  if (holder && cast<SymbolOpInterface>(holder).isPublic())
    return holder->emitError("the name '")
           << name << "' in --name is already taken here";
  if (holder && failed(symbols.renameToUnique(holder, {&symbols})))
    return holder->emitError("cannot rename the uses of '") << name << "'";
  if (failed(symbols.rename(*function, name)))
    return function->emitError("cannot rename the uses of this function");
  return success();
}

LogicalResult tile::nameKernels(ModuleOp module, StringRef name) {
  if (!name.empty() && failed(rename(module, name)))
    return failure();
  for (func::FuncOp function : publicFunctions(module))
    if (!isFreeCName(function.getName()))
      return function.emitError("a public function cannot be named '")
             << function.getName()
             << "': that is not an identifier, or C or C++ reserves it; give "
                "it another with --name";
  return success();
}

LogicalResult tile::checkSymbols(ModuleOp module,
                                 const CompileOptions &options) {
  for (func::FuncOp function : publicFunctions(module)) {
    std::string symbol = options.symbolPrefix + function.getName().str();
    if (!isFreeCName(symbol))
      return emitError(function.getLoc(), "with --symbol-prefix, the name '")
             << symbol << "' is not an identifier, or C or C++ reserves it";
    if ((options.target == Target::NVVM || options.threads) &&
        isUsedByKernels(symbol))
      return emitError(function.getLoc(), "the name '")
             << symbol << "' is reserved for what the kernels call at run time";
    if (!options.isLoadedAlone && isInCLibrary(symbol))
      return emitError(function.getLoc(), "the C library has a symbol '")
             << symbol
             << "', which this function would replace throughout a program; "
                "rename it with --name, or use --symbol-prefix";
  }
  return success();
}

LogicalResult tile::checkHeaderNames(ArrayRef<KernelInterface> kernels,
                                     Location loc) {
  DenseSet<StringRef> symbols;
  for (const KernelInterface &kernel : kernels)
    symbols.insert(kernel.symbol);
  for (const KernelInterface &kernel : kernels) {
    if (symbols.contains(kernel.symbol + "_error"))
      return emitError(loc, "the header needs the name '")
             << kernel.symbol << "_error' for the messages of '"
             << kernel.symbol << "'";
    if (isPredeclared(kernel.symbol))
      return emitError(loc, "a header cannot declare '")
             << kernel.symbol
             << "', which has a meaning in C or C++; rename it, as with "
                "--name=model, or use --symbol-prefix";
  }
  return success();
}
