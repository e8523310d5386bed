#include "tile/Runner/Jit.h"

#include "Profile.h"
#include "tile/Conversion/Targets.h"
#include "tile/Runtime/Emulation.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/TargetSelect.h"

using namespace tile;

Jit::Jit(std::unique_ptr<llvm::orc::LLJIT> engine)
    : engine(std::move(engine)) {}

Jit::~Jit() {
  if (auto *stopThreads = lookup<void()>(kStopThreadsSymbol))
    stopThreads();
  if (auto *module = lookup<TileGpuModule>(kDeviceModuleSymbol))
    tileGpuUnload(module);
}

static llvm::Error defineRuntime(llvm::orc::LLJIT &engine) {
  llvm::orc::SymbolMap symbols;
  auto add = [&](StringRef name, auto *address) {
    symbols[engine.mangleAndIntern(name)] = {
        llvm::orc::ExecutorAddr::fromPtr(address),
        llvm::JITSymbolFlags::Exported};
  };
  add(kEnterUnitSymbol, enterUnit);
  add("tileGpuLaunch", tileGpuLaunch);
  add("tileGpuLaunchLong", tileGpuLaunchLong);
  add("tileGpuPlaceConstants", tileGpuPlaceConstants);
  add("tileGpuFindConstant", tileGpuFindConstant);
  add("tileGpuRead", tileGpuRead);
  add("tileGpuReadStatus", tileGpuReadStatus);
  add("tileGpuRequireChip", tileGpuRequireChip);
  add("tileGpuWait", tileGpuWait);
  add("tileGpuReserve", tileGpuReserve);
  add("tileGpuFree", tileGpuFree);
  add("tileEmulatorAccess", tileEmulatorAccess);
  add("tileEmulatorAwaitCopies", tileEmulatorAwaitCopies);
  add("tileEmulatorBarrier", tileEmulatorBarrier);
  add("tileEmulatorCommitCopies", tileEmulatorCommitCopies);
  add("tileEmulatorCopy", tileEmulatorCopy);
  add("tileEmulatorExit", tileEmulatorExit);
  add("tileEmulatorLoadMatrices", tileEmulatorLoadMatrices);
  add("tileEmulatorMultiply", tileEmulatorMultiply);
  add("tileEmulatorPrint", tileEmulatorPrint);
  add("tileEmulatorRegister", tileEmulatorRegister);
  add("tileEmulatorShared", tileEmulatorShared);
  add("tileEmulatorShuffle", tileEmulatorShuffle);
  return engine.getMainJITDylib().define(
      llvm::orc::absoluteSymbols(std::move(symbols)));
}

llvm::Expected<std::unique_ptr<Jit>> Jit::load(StringRef object,
                                               StringRef symbol) {
  // A stored object may be loaded by a process that has compiled nothing.
  [[maybe_unused]] static bool isMissing = llvm::InitializeNativeTarget();
  std::unique_ptr<llvm::orc::LLJIT> engine;
  if (llvm::Error error = llvm::orc::LLJITBuilder().create().moveInto(engine))
    return error;
  if (llvm::Error error = defineRuntime(*engine))
    return error;
  if (llvm::Error error =
          engine->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)))
    return error;
  // Linking waits for the first lookup, and tells of a missing symbol aside.
  auto missing = std::make_shared<std::string>();
  engine->getExecutionSession().setErrorReporter(
      [missing](llvm::Error error) { *missing = toString(std::move(error)); });
  if (llvm::Error error = engine->lookup(symbol).takeError()) {
    std::string why = toString(std::move(error));
    return llvm::createStringError(
        missing->empty() ? why
                         : *missing + "; a function that is only declared must "
                                      "be in a library that has been loaded");
  }
  return std::unique_ptr<Jit>(new Jit(std::move(engine)));
}

std::unique_ptr<Jit> Jit::compile(ModuleOp source, CompileOptions options) {
  options.target = Target::Host;
  options.isLoadedAlone = true;
  if (options.march.empty())
    options.march = "native";
  std::unique_ptr<Compilation> compilation =
      Compilation::create(source, options);
  if (!compilation)
    return nullptr;
  FailureOr<std::string> object = compilation->emit(Output::Object);
  if (failed(object))
    return nullptr;
  std::unique_ptr<Jit> jit;
  if (compilation->kernels().empty())
    emitError(source.getLoc(), "there is no public function to compile");
  else if (llvm::Error error =
               load(*object, compilation->kernels().front().symbol)
                   .moveInto(jit))
    emitError(source.getLoc(), toString(std::move(error)));
  return jit;
}

void *Jit::address(StringRef symbol) const {
  std::optional found = llvm::expectedToOptional(engine->lookup(symbol));
  return found ? found->toPtr<void *>() : nullptr;
}
