// mlir-opt with Tile's dialects, passes and pipelines. It reads and writes its
// files as the other tools do.

#include "ToolProcess.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Runner/Files.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace tile;

static LogicalResult optimize(StringRef input, const std::string &output,
                              DialectRegistry &registry,
                              const MlirOptMainConfig &config) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects(config.shouldAllowUnregisteredDialects());
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler located(sources, &context);
  if (failed(readSource(input, sources, context, ReaderTrial::InChildProcess,
                        config.inputSplitMarker())))
    return failure();

  std::string contents;
  llvm::raw_string_ostream draft(contents);
  raw_ostream &stream =
      output == "-" ? static_cast<raw_ostream &>(llvm::outs()) : draft;
  if (failed(MlirOptMain(stream,
                         llvm::MemoryBuffer::getMemBuffer(
                             *sources.getMemoryBuffer(sources.getMainFileID())),
                         registry, config)))
    return failure();
  if (llvm::Error error = writeFiles(output, contents)) {
    llvm::WithColor::error() << toString(std::move(error)) << '\n';
    return failure();
  }
  return success();
}

int main(int argc, char **argv) {
  registerAllPasses();
  tile::registerPasses();
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerDialects(registry);
  llvm::cl::AddExtraVersionPrinter(
      [](raw_ostream &os) { os << "Tile " TILE_VERSION "\n"; });
  auto [input, output] =
      registerAndParseCLIOptions(argc, argv, "Tile's optimizer\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  ToolProcess process(argc, argv);
  return asMainReturnCode(optimize(input, output, registry, config));
}
