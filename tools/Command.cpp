#include "Command.h"

#include "ProgressLine.h"
#include "ToolProcess.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Support/Timing.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Compiler/Pipelines.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace tile;
namespace cl = llvm::cl;

cl::OptionCategory &tile::optionCategory() {
  static cl::OptionCategory category("Tile options");
  return category;
}

namespace {

struct Flags {
  cl::cat ours{optionCategory()};
  cl::opt<std::string> source{cl::Positional, cl::Required, cl::desc("FILE"),
                              ours};
  cl::opt<std::string> march{
      "march", ours,
      cl::desc("The RISC-V ISA (rv64gcv), or a CPU such as native")};
  cl::opt<std::string> mtune{
      "mtune", ours, cl::desc("Schedule for spacemit-x60 or sifive-x280")};
  cl::opt<std::string> chip{"chip", ours, cl::init(CompileOptions().chip),
                            cl::desc("The oldest GPU to run on (sm_80)")};
  cl::opt<std::string> tensorCores{
      "tensor-cores", ours, cl::value_desc("ampere|hopper"),
      cl::desc("Give f16 and bf16 matmuls the arithmetic of these tensor "
               "cores, on every target; the bits change")};
  cl::opt<bool> emulate{
      "emulate", ours,
      cl::desc("For nvvm: use the emulator, not PTX and a GPU")};
  cl::opt<bool> noFuse{"no-fuse", ours,
                       cl::desc("Run each op alone; the bits are the same")};
  cl::opt<bool> seedBias{
      "seed-bias", ours,
      cl::desc("Start a matmul's accumulator from its bias; the bits change")};
  cl::opt<bool> fpContract{
      "fp-contract", ours,
      cl::desc(
          "Let upstream multiplies and adds become FMAs; the bits change")};
  cl::opt<Numerics> numerics{
      "numerics", ours, cl::init(Numerics::Upstream),
      cl::desc("Whose rules round the upstream ops"),
      cl::values(clEnumValN(Numerics::Upstream, "upstream",
                            "What their bodies say (the default)"),
                 clEnumValN(Numerics::Tile, "tile",
                            "FMAs and the lane order; the bits change"))};
  cl::opt<bool> noFoldConstants{
      "no-fold-constants", ours,
      cl::desc("Compute what depends only on constants in each call; the bits "
               "are the same")};
  cl::opt<std::string> name{
      "name", ours, cl::value_desc("[OLD=]NEW"),
      cl::desc("Rename the only public function, or the one called OLD")};
  cl::opt<std::string> symbolPrefix{
      "symbol-prefix", ours, cl::desc("Goes before each C function's name")};
  cl::opt<std::string> schedule{
      "schedule", ours,
      cl::desc("Override the RVV schedule, as in lmul=2,rows=8,unroll=4")};
  cl::opt<bool> printSchedule{"print-schedule", ours,
                              cl::desc("Report each op's schedule on a CPU")};
  cl::opt<bool> explain{
      "explain", ours,
      cl::desc("Say why each fusion or form of loop was turned down")};
  cl::opt<unsigned, false, OptionalCountParser> threads{
      "threads", ours, cl::value_desc("N"),
      cl::desc("Run grids and large ops on N CPU threads, or on one for each "
               "processor; the bits are the same")};
  cl::opt<uint64_t> threadGrain{
      "thread-grain", ours, cl::value_desc("N"),
      cl::desc("The fewest element operations that are worth a task")};
};

} // namespace

static Flags &flags() {
  static Flags all;
  return all;
}

LogicalResult tile::report(MLIRContext *context, llvm::Error error) {
  if (!error)
    return success();
  return emitError(UnknownLoc::get(context), toString(std::move(error)));
}

LogicalResult tile::checkNotAnInput(MLIRContext *context, StringRef output,
                                    ArrayRef<std::string> inputs) {
  auto isOutput = [&](StringRef input) {
    return llvm::sys::fs::is_regular_file(input) &&
           llvm::sys::fs::equivalent(input, output);
  };
  if (!isOutput(flags().source) && llvm::none_of(inputs, isOutput))
    return success();
  return emitError(UnknownLoc::get(context), "the output '")
         << output << "' would replace an input file";
}

static llvm::Error parseSchedule(StringRef text, ScheduleOverride &schedule) {
  if (text.empty())
    return llvm::Error::success();
  for (StringRef setting : llvm::split(text, ',')) {
    auto [key, value] = setting.split('=');
    unsigned *field = key == "lmul"     ? &schedule.lmul
                      : key == "rows"   ? &schedule.rows
                      : key == "unroll" ? &schedule.unroll
                                        : nullptr;
    if (!field || value.getAsInteger(10, *field))
      return llvm::createStringError("cannot read '" + setting +
                                     "' in --schedule; it takes lmul=N, rows=N "
                                     "and unroll=N");
  }
  return llvm::Error::success();
}

int tile::runCommand(
    int argc, char **argv, StringRef overview,
    function_ref<LogicalResult(ModuleOp, CompileOptions)> command) {
  ToolProcess process(argc, argv);
  // LLVM has an option of this name, which is taken over.
  if (cl::Option *builtin = cl::getRegisteredOptions().lookup("threads"))
    builtin->removeArgument();
  registerAsmPrinterCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  Flags &given = flags();
  cl::HideUnrelatedOptions(optionCategory());
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "Tile " TILE_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, argv, overview);

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler located(sources, &context);
  ScopedDiagnosticHandler unlocated(&context, [&](Diagnostic &diagnostic) {
    if (!isa<UnknownLoc>(diagnostic.getLocation()) ||
        diagnostic.getSeverity() != DiagnosticSeverity::Error)
      return failure();
    llvm::WithColor::error() << diagnostic << '\n';
    return success();
  });
  ProgressLine progress;
  ScopedDiagnosticHandler onAClearLine(&context, [&](Diagnostic &) {
    progress.show("");
    return failure();
  });

  CompileOptions options;
  options.onProgress = [&](const std::string &stage) { progress.show(stage); };
  options.instrument = [&](PassManager &passes) {
    applyDefaultTimingPassManagerCLOptions(passes);
    return succeeded(applyPassManagerCLOptions(passes));
  };
  options.march = given.march;
  options.mtune = given.mtune;
  options.chip = given.chip;
  options.tensorCores = given.tensorCores;
  options.emulate = given.emulate;
  options.fuse = !given.noFuse;
  options.seedBias = given.seedBias;
  options.fpContract = given.fpContract;
  options.numerics = given.numerics;
  options.foldConstants = !given.noFoldConstants;
  options.name = given.name;
  options.symbolPrefix = given.symbolPrefix;
  options.printSchedule = given.printSchedule;
  options.explain = given.explain;
  if (given.threads.getNumOccurrences() != 0)
    options.threads = given.threads;
  options.threadGrain = given.threadGrain;
  if (failed(report(&context, parseSchedule(given.schedule, options.schedule))))
    return 1;
  // Someone may be typing the source.
  if (given.source != "-" || !llvm::sys::Process::StandardInIsUserInput())
    progress.show("reading the source");
  OwningOpRef<ModuleOp> module =
      loadSource(given.source, sources, context, ReaderTrial::InChildProcess);
  progress.show("");
  return module && succeeded(command(*module, options)) ? 0 : 1;
}
