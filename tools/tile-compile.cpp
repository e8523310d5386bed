// Compiles a module's kernels to an object, assembly, LLVM IR or a C header.

#include "Command.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "tile/Compiler/Compiler.h"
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

int main(int argc, char **argv) {
  cl::cat ours(optionCategory());
  cl::opt<Target> target(
      "target", ours, cl::desc("What to compile for"), cl::init(Target::RVV),
      cl::values(clEnumValN(Target::RVV, "rvv", "RISC-V Vector (the default)"),
                 clEnumValN(Target::NVVM, "nvvm", "NVIDIA GPUs"),
                 clEnumValN(Target::Host, "host", "This machine")));
  cl::opt<Output> output(
      "emit", ours, cl::desc("What to write"), cl::init(Output::Assembly),
      cl::values(
          clEnumValN(Output::LLVM, "llvm", "LLVM IR"),
          clEnumValN(Output::Assembly, "asm", "Assembly (the default)"),
          clEnumValN(Output::Object, "obj", "An object file"),
          clEnumValN(Output::Header, "header", "A header for C and C++")));
  cl::opt<std::string> path("o", ours, cl::desc("Where to write it"),
                            cl::value_desc("OUT"), cl::init("-"));

  return runCommand(
      argc, argv, "Compiles tile kernels\n",
      [&](ModuleOp module, CompileOptions options) -> LogicalResult {
        if (failed(checkNotAnInput(module.getContext(), path)))
          return failure();
        options.target = target;
        std::unique_ptr<Compilation> compilation =
            Compilation::create(module, options);
        if (!compilation)
          return failure();
        releaseResources(module.getContext());
        FailureOr<std::string> contents = compilation->emit(output);
        if (failed(contents))
          return failure();
        return report(module.getContext(),
                      writeFiles(path.getValue(), *contents));
      });
}
