#include "DeviceImage.h"

#include "Instrumenter.h"
#include "Machine.h"
#include "tile/Conversion/Targets.h"
#include "tile/Runtime/Emulation.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

static void defineImage(Module &host, Constant *contents) {
  auto *image =
      new GlobalVariable(host, contents->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, contents);
  if (GlobalVariable *declared =
          host.getNamedGlobal(tile::kDeviceImageSymbol)) {
    declared->replaceAllUsesWith(image);
    image->takeName(declared);
    declared->eraseFromParent();
  }
}

Error tile::addPtxImage(Module &host, Module &kernels, TargetMachine &machine) {
  Expected<std::string> ptx =
      generateCode(kernels, machine, CodeGenFileType::AssemblyFile);
  if (!ptx)
    return ptx.takeError();
  defineImage(host, ConstantDataArray::getString(host.getContext(), *ptx));
  return Error::success();
}

/// `void (void **parameters)`, as the driver passes them.
static Function *createUnpacker(Function &kernel) {
  IRBuilder<> b(kernel.getContext());
  Function *entry =
      Function::Create(FunctionType::get(b.getVoidTy(), b.getPtrTy(), false),
                       GlobalValue::InternalLinkage,
                       kernel.getName() + ".unpack", kernel.getParent());
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", entry));
  SmallVector<Value *> arguments;
  for (Argument &parameter : kernel.args())
    arguments.push_back(b.CreateLoad(
        parameter.getType(),
        b.CreateLoad(b.getPtrTy(),
                     b.CreateConstGEP1_64(b.getPtrTy(), entry->getArg(0),
                                          parameter.getArgNo()))));
  b.CreateCall(&kernel, arguments);
  b.CreateRetVoid();
  return entry;
}

/// A TileEmulatedLimits.
static Constant *createLimits(Function &kernel) {
  Module &module = *kernel.getParent();
  const DataLayout &layout = module.getDataLayout();
  uint64_t parameterBytes = 0;
  for (Type *type : kernel.getFunctionType()->params())
    parameterBytes = alignTo(parameterBytes, layout.getABITypeAlign(type)) +
                     layout.getTypeAllocSize(type);
  // Blocks have one dimension, which comes first in the attribute.
  uint64_t threads = 1024;
  kernel.getFnAttribute("nvvm.maxntid")
      .getValueAsString()
      .consumeInteger(10, threads);
  std::array<uint64_t, 3> fields{parameterBytes, threads,
                                 tile::kPortableSharedBytes};
  Constant *limits = ConstantDataArray::get(module.getContext(), fields);
  return new GlobalVariable(module, limits->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, limits);
}

/// An array of TileEmulatedSymbol, which ends with a null name.
static Expected<Constant *> adaptToEmulator(Module &kernels) {
  IRBuilder<> b(kernels.getContext());
  StructType *symbolType =
      StructType::get(b.getPtrTy(), b.getPtrTy(), b.getInt64Ty());
  SmallVector<Constant *> symbols;
  auto add = [&](StringRef name, Constant *address, uint64_t size) {
    symbols.push_back(ConstantStruct::get(
        symbolType, b.CreateGlobalString(name, "", 0, &kernels),
        ConstantExpr::getPointerBitCastOrAddrSpaceCast(address, b.getPtrTy()),
        b.getInt64(size)));
  };
  for (GlobalVariable *global :
       to_vector(make_pointer_range(kernels.globals()))) {
    if (global->isDeclaration()) {
      global->replaceAllUsesWith(ConstantExpr::getPointerBitCastOrAddrSpaceCast(
          kernels.getOrInsertGlobal("tileEmulatorShared", b.getInt8Ty()),
          global->getType()));
      global->eraseFromParent();
      continue;
    }
    global->setLinkage(GlobalValue::InternalLinkage);
    add(global->getName(), global,
        kernels.getDataLayout().getTypeAllocSize(global->getValueType()));
  }
  if (Error error = tile::instrumentKernels(kernels))
    return error;
  for (Function *function : to_vector(make_pointer_range(kernels))) {
    if (function->getName() == "vprintf")
      function->setName("tileEmulatorPrint");
    if (function->isDeclaration())
      continue;
    add(function->getName(), createUnpacker(*function), 0);
    add(TILE_EMULATED_LIMITS, createLimits(*function), 0);
    function->setCallingConv(CallingConv::C);
    function->setAttributes({});
    function->setLinkage(GlobalValue::InternalLinkage);
  }
  symbols.push_back(Constant::getNullValue(symbolType));
  return ConstantArray::get(ArrayType::get(symbolType, symbols.size()),
                            symbols);
}

Error tile::addEmulatedImage(Module &host, std::unique_ptr<Module> kernels) {
  if (!host.getNamedGlobal(kDeviceImageSymbol))
    return Error::success();
  kernels->setTargetTriple(host.getTargetTriple());
  kernels->setDataLayout(host.getDataLayout());
  Expected<Constant *> table = adaptToEmulator(*kernels);
  if (!table)
    return table.takeError();
  kernels->insertGlobalVariable(new GlobalVariable(
      (*table)->getType(), /*isConstant=*/true, GlobalValue::ExternalLinkage,
      *table, kDeviceImageSymbol));
  if (Linker::linkModules(host, std::move(kernels)))
    return createStringError("cannot link the kernels for the emulator");
  host.getNamedGlobal(kDeviceImageSymbol)
      ->setLinkage(GlobalValue::InternalLinkage);
  return Error::success();
}
