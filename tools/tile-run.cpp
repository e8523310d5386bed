// Compiles one kernel and runs it on NumPy files, numbers or random arrays.

#include "Command.h"
#include "Inputs.h"
#include "Npz.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Conversion/Passes.h"
#include "tile/Runner/Files.h"
#include "tile/Runner/Npy.h"
#include "tile/Runner/Run.h"
#include "tile/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <numeric>

using namespace tile;
namespace cl = llvm::cl;

namespace {

enum class Choice : uint8_t { RVV, NVVM, Host, Neon, Reference, All };

struct Flags {
  cl::cat ours{optionCategory()};
  cl::opt<std::string> entry{
      "entry", ours, cl::desc("The function to run, if there are several")};
  cl::opt<Choice> target{
      "target", ours, cl::desc("Where to run it"), cl::init(Choice::RVV),
      cl::values(
          clEnumValN(Choice::RVV, "rvv", "RISC-V Vector (the default)"),
          clEnumValN(Choice::NVVM, "nvvm", "A GPU, or else the emulator"),
          clEnumValN(Choice::Host, "host", "This machine"),
          clEnumValN(Choice::Neon, "neon", "AArch64, under QEMU elsewhere"),
          clEnumValN(Choice::Reference, "reference",
                     "This machine, in plain loops"),
          clEnumValN(Choice::All, "all", "Everywhere, comparing the bits"))};
  cl::opt<unsigned> vlen{"vlen", ours, cl::init(256),
                         cl::desc("QEMU's VLEN: 128, 256, 512 or 1024")};
  cl::list<std::string> inputs{
      "input", ours,
      cl::desc("One an argument: FILE.npy, FILE.npz:KEY, a number or "
               "random:64x32; or one FILE.npz for all")};
  cl::list<std::string> outputs{
      "output", ours,
      cl::desc("One FILE.npy a result, then one a written memref; or one "
               "FILE.npz for all")};
  cl::opt<std::string> object{
      "object", ours,
      cl::desc("For rvv: call this object file's function of the same name")};
  cl::list<std::string> sharedLibraries{
      "shared-libs", ours, cl::CommaSeparated, cl::value_desc("FILE.so,..."),
      cl::desc("Libraries with the functions that the source only declares")};
  /// LLVM has an option of this name, which is taken over.
  cl::opt<bool> stats{
      "stats", ours,
      cl::desc("Count instructions, bytes and cache misses, and "
               "with --mtune the modelled cycles")};
  cl::opt<bool> benchmark{"benchmark", ours,
                          cl::desc("Time a call on the host or a GPU")};
  cl::opt<bool> profile{
      "profile", ours,
      cl::desc("List the fused units by their time on the host")};
};

} // namespace

/// Finds the function to run, and applies --name, which means that function
/// unless it names another.
static FailureOr<func::FuncOp> chooseEntry(ModuleOp module, StringRef chosen,
                                           StringRef renaming) {
  bool namesOld = renaming.contains('=');
  auto [old, name] =
      namesOld ? renaming.rsplit('=') : std::pair(StringRef(), renaming);
  if (chosen.empty() || chosen == name)
    chosen = namesOld || !module.lookupSymbol(chosen) ? old : chosen;
  FailureOr<func::FuncOp> entry = findEntry(module, chosen);
  if (failed(entry) ||
      failed(nameKernels(module, namesOld || renaming.empty()
                                     ? renaming.str()
                                     : (entry->getName() + "=" + name).str())))
    return failure();
  return entry;
}

/// How to run on one target, and at which VLENs.
using Runs = std::pair<RunOptions, SmallVector<unsigned>>;

static std::vector<Runs> plan(const Flags &flags,
                              const CompileOptions &compile) {
  std::vector<Runs> runs;
  bool isAll = flags.target == Choice::All;
  auto add = [&](Target target, ArrayRef<unsigned> vlens) -> RunOptions & {
    RunOptions options{
        compile,
        vlens.front(),
        flags.stats,
        /*quiet=*/!runs.empty(),
        flags.object,
        flags.benchmark,
        {flags.sharedLibraries.begin(), flags.sharedLibraries.end()}};
    options.compile.target = target;
    options.compile.profile = flags.profile;
    return runs.emplace_back(options, vlens).first;
  };
  // Not every machine has these, and the others are compared all the same.
  auto addIfRunnable = [&](Target target, StringRef march, StringRef place) {
    RunOptions &options = add(target, {flags.vlen});
    options.collectStats = false;
    options.compile.march = march;
    if (std::string why = whyNotRunnable(options.compile); !why.empty()) {
      llvm::outs() << place << ": not run: " << why << '\n';
      runs.pop_back();
    }
  };
  unsigned least = std::min(minimumVLEN(compile.march), 1024U);
  bool hasVLEN = flags.vlen.getNumOccurrences() != 0;
  if (flags.target == Choice::Reference || isAll)
    add(Target::Reference, {flags.vlen});
  if (flags.target == Choice::Host)
    add(Target::Host, {flags.vlen});
  if (flags.target == Choice::Neon)
    add(Target::Neon, {flags.vlen});
  if (isAll) {
    addIfRunnable(Target::Host, "x86-64-v4", "host with AVX-512");
    addIfRunnable(Target::Host, "x86-64-v3", "host with AVX2");
    addIfRunnable(Target::Neon, "", "neon");
  }
  if (isAll && !hasVLEN) {
    add(Target::RVV, ArrayRef<unsigned>{128, 256, 512, 1024}.drop_while(
                         [&](unsigned vlen) { return vlen < least; }));
  } else if (flags.target == Choice::RVV || isAll) {
    // A core's cycles are modelled at its own VLEN.
    bool isModelled = flags.stats && !hasVLEN && isKnownCore(compile.mtune);
    unsigned vlen = isModelled ? vlenOf(compile.mtune) : flags.vlen;
    add(Target::RVV, hasVLEN ? vlen : std::max(vlen, least));
  }
  if (isAll && !flags.sharedLibraries.empty())
    llvm::outs() << "nvvm: not run: a GPU cannot call a library\n";
  else if (flags.target == Choice::NVVM || isAll)
    add(Target::NVVM, {flags.vlen});
  return runs;
}

static bool hasFloatAtomics(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        auto axpy = dyn_cast<AxpyOp>(op);
        bool isAtomic = isa<AtomicAddOp>(op) || (axpy && axpy.getAtomic());
        return isAtomic &&
                       isa<FloatType>(getElementTypeOrSelf(op->getOperand(0)))
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether another order of addition could explain the difference: it is within
/// half the digits of the largest element.
static bool isClose(const Array &a, const Array &b) {
  auto type = dyn_cast<FloatType>(a.element);
  if (!type)
    return false;
  double largest = std::numeric_limits<float>::min(), worst = 0;
  for (size_t i : llvm::seq(a.size())) {
    double x = a.real(i), y = b.real(i);
    if (std::isfinite(x) != std::isfinite(y))
      return false;
    if (std::isfinite(x)) {
      largest = std::max(largest, std::abs(x));
      worst = std::max(worst, std::abs(x - y));
    }
  }
  return worst <=
         std::ldexp(largest, -static_cast<int>(type.getFPMantissaWidth() / 2));
}

static LogicalResult compare(func::FuncOp entry, const RunResult &first,
                             const RunResult &other, bool mayReorder) {
  StringRef verdict = "same bits as";
  for (auto [position, a, b] : llvm::enumerate(first.outputs, other.outputs)) {
    std::optional<size_t> element = firstDifference(a, b);
    if (element && mayReorder && isClose(a, b))
      verdict = "as close as atomics allow to";
    else if (element)
      return emitError(entry.getLoc(), "output ")
             << position << " differs at element " << *element << ": 0x"
             << llvm::utohexstr(a.bits(*element)) << " on " << first.place
             << ", 0x" << llvm::utohexstr(b.bits(*element)) << " on "
             << other.place;
  }
  llvm::outs() << other.place << ": " << verdict << ' ' << first.place << '\n';
  return success();
}

static void printProfile(const RunResult &result) {
  auto times = llvm::make_second_range(result.profile);
  double total = std::accumulate(times.begin(), times.end(), 0.0);
  for (const auto &[unit, nanoseconds] : result.profile) {
    auto time = static_cast<double>(nanoseconds);
    llvm::outs() << llvm::format("%10.1f us %5.1f%%  ", time / 1e3,
                                 100 * time / total)
                 << unit << '\n';
  }
}

static LogicalResult writeArchive(func::FuncOp entry, ArrayRef<Array> outputs,
                                  const std::string &path) {
  if (outputs.empty())
    return emitError(entry.getLoc(), "'")
           << entry.getName() << "' has no outputs for '" << path << "'";
  llvm::Expected<std::string> archive = encodeNpz(outputs);
  return report(entry.getContext(),
                archive ? writeFiles(path, *archive) : archive.takeError());
}

static LogicalResult deliver(func::FuncOp entry, ArrayRef<Array> outputs,
                             ArrayRef<std::string> paths) {
  if (paths.empty()) {
    for (auto [position, output] : llvm::enumerate(outputs))
      llvm::outs() << "output " << position << ": " << output.summary() << '\n';
    return success();
  }
  if (isArchive(paths.front()))
    return writeArchive(entry, outputs, paths.front());
  if (paths.size() != outputs.size())
    return emitError(entry.getLoc(), "'")
           << entry.getName() << "' needs " << outputs.size()
           << " --output files (one a result, then one a written memref), but "
              "got "
           << paths.size();
  return report(entry.getContext(),
                writeFiles(paths, llvm::map_to_vector(outputs, encodeNpy)));
}

static LogicalResult checkOutputPaths(MLIRContext *context,
                                      const Flags &flags) {
  std::vector<std::string> read{flags.object};
  for (StringRef input : flags.inputs)
    read.push_back(fileOf(input).str());
  for (const std::string &path : flags.outputs) {
    if (failed(checkNotAnInput(context, path, read)))
      return failure();
    if (path != "/dev/null" && llvm::count(flags.outputs, path) > 1)
      return emitError(UnknownLoc::get(context), "'")
             << path << "' is given for two outputs";
    if (isArchive(path) && flags.outputs.size() > 1)
      return emitError(UnknownLoc::get(context), "'")
             << path << "' would hold all the outputs; give no other --output";
  }
  return success();
}

static LogicalResult runKernel(ModuleOp module, const Flags &flags,
                               CompileOptions compile) {
  if (failed(checkOutputPaths(module.getContext(), flags)))
    return failure();
  if (flags.stats &&
      (flags.target == Choice::Host || flags.target == Choice::Reference))
    return emitError(UnknownLoc::get(module.getContext()),
                     "--stats needs an emulator, which --target=")
           << (flags.target == Choice::Host ? "host" : "reference")
           << " does not use";
  if ((flags.benchmark || flags.profile) && flags.target == Choice::All)
    return emitError(
        UnknownLoc::get(module.getContext()),
        "--benchmark and --profile time one target, not --target=all");
  FailureOr<func::FuncOp> entry =
      chooseEntry(module, flags.entry, std::exchange(compile.name, ""));
  if (failed(entry))
    return failure();
  // Inputs are read by their arguments' types, so those are checked first.
  PassManager checks(module.getContext());
  checks.addPass(createDropSchedulesPass());
  checks.addPass(createBindExternalCallsPass());
  checks.addPass(createCheckInputPass());
  if (failed(checks.run(module)))
    return failure();
  compile.onProgress("reading the inputs");
  FailureOr<std::vector<Array>> inputs = readInputs(*entry, flags.inputs);
  if (failed(inputs))
    return failure();

  std::optional<RunResult> first;
  for (const auto &[options, vlens] : plan(flags, compile)) {
    bool isGpu = options.compile.target == Target::NVVM;
    bool mayReorder = (isGpu || compile.threads) && hasFloatAtomics(module);
    auto take = [&](RunResult result) {
      if (first && failed(compare(*entry, *first, result, mayReorder)))
        return failure();
      if (isGpu && !first)
        llvm::errs() << "ran as " << result.place << '\n';
      for (const auto &[name, count] : result.stats)
        llvm::outs() << name << ": " << count << '\n';
      printProfile(result);
      if (!result.statsNote.empty())
        llvm::outs() << result.statsNote << '\n';
      if (!first)
        first = std::move(result);
      return success();
    };
    if (failed(runAtEach(vlens, *entry, *inputs, options, take)))
      return failure();
  }
  return first ? deliver(*entry, first->outputs, flags.outputs) : failure();
}

int main(int argc, char **argv) {
  if (cl::Option *builtin = cl::getRegisteredOptions().lookup("stats"))
    builtin->removeArgument();
  Flags flags;
  return runCommand(argc, argv, "Runs a tile kernel\n",
                    [&](ModuleOp module, const CompileOptions &options) {
                      return runKernel(module, flags, options);
                    });
}
