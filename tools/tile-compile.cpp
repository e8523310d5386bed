// Compiles a module's kernels to an object, assembly, LLVM IR or a C header.

#include "Command.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Runner/Files.h"

using namespace tile;
namespace cl = llvm::cl;

/// A compilation has its own copy of the weights, and its object takes two
/// more.
static void releaseResources(MLIRContext *context) {
  DialectResourceBlobManager &blobs =
      DenseResourceElementsHandle::getManagerInterface(context)
          .getBlobManager();
  SmallVector<StringRef> names;
  blobs.getBlobMap(
      [&](const auto &all) { llvm::append_range(names, all.keys()); });
  for (StringRef name : names)
    blobs.update(name, AsmResourceBlob());
}

static cl::ValuesClass phaseNames() {
  auto named = [](Phase phase, StringRef result) {
    return cl::OptionEnumValue{nameOf(phase), llvm::to_underlying(phase),
                               result};
  };
  return cl::values(named(Phase::Input, "Checked, with one meaning everywhere"),
                    named(Phase::Linalg, "Linalg on tensors"),
                    named(Phase::Fusion, "The same, fused"),
                    named(Phase::Buffers, "Linalg on buffers"),
                    named(Phase::Target, "The target's loops or launches"),
                    named(Phase::LLVM, "The LLVM dialect"));
}

/// The locations keep a resumed kernel's messages pointing at its source.
static FailureOr<std::string> printAfter(ModuleOp source, Phase last,
                                         const CompileOptions &options) {
  OwningOpRef<ModuleOp> module = compileTo(source, last, options);
  if (!module)
    return failure();
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, OpPrintingFlags().enableDebugInfo());
  return text;
}

static FailureOr<std::string> compile(ModuleOp source, Output output,
                                      const CompileOptions &options) {
  std::unique_ptr<Compilation> compilation =
      Compilation::create(source, options);
  if (!compilation)
    return failure();
  releaseResources(source.getContext());
  return compilation->emit(output);
}

int main(int argc, char **argv) {
  cl::cat ours(optionCategory());
  cl::opt<Target> target(
      "target", ours, cl::desc("What to compile for"), cl::init(Target::RVV),
      cl::values(clEnumValN(Target::RVV, "rvv", "RISC-V Vector (the default)"),
                 clEnumValN(Target::NVVM, "nvvm", "NVIDIA GPUs"),
                 clEnumValN(Target::Host, "host", "This machine"),
                 clEnumValN(Target::Neon, "neon", "AArch64"),
                 clEnumValN(Target::Reference, "reference",
                            "This machine, in plain loops")));
  cl::opt<Output> output(
      "emit", ours, cl::desc("What to write"), cl::init(Output::Assembly),
      cl::values(
          clEnumValN(Output::LLVM, "llvm", "LLVM IR"),
          clEnumValN(Output::Assembly, "asm", "Assembly (the default)"),
          clEnumValN(Output::Object, "obj", "An object file"),
          clEnumValN(Output::Header, "header", "A header for C and C++")));
  cl::opt<Phase> last("compile-to", ours, phaseNames(),
                      cl::desc("Write the MLIR after this phase"));
  cl::opt<Phase> done("compile-from", ours, phaseNames(),
                      cl::desc("Go on from what --compile-to wrote"));
  cl::opt<std::string> path("o", ours, cl::desc("Where to write it"),
                            cl::value_desc("OUT"), cl::init("-"));

  return runCommand(
      argc, argv, "Compiles tile kernels\n",
      [&](ModuleOp module, CompileOptions options) -> LogicalResult {
        if (failed(checkNotAnInput(module.getContext(), path)))
          return failure();
        options.target = target;
        if (done.getNumOccurrences() != 0)
          options.compileFrom = done;
        bool stops = last.getNumOccurrences() != 0;
        if (stops && output.getNumOccurrences() != 0)
          return emitError(UnknownLoc::get(module.getContext()),
                           "--compile-to writes MLIR, so it takes no --emit");
        FailureOr<std::string> contents =
            stops ? printAfter(module, last, options)
                  : compile(module, output, options);
        if (failed(contents))
          return failure();
        return report(module.getContext(),
                      writeFiles(path.getValue(), *contents));
      });
}
