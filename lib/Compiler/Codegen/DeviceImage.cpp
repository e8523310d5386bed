#include "DeviceImage.h"

#include "Machine.h"
#include "tile/Conversion/Targets.h"
#include "tile/Runtime/Emulation.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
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

namespace {

/// Rewrites kernels so that a CPU runs each as one thread of the emulator.
class Instrumenter {
public:
  explicit Instrumenter(Module &module)
      : module(module), b(module.getContext()) {}

  Error instrument(Function &kernel);

private:
  Value *call(StringRef hook, Type *result, ArrayRef<Value *> arguments);
  void reportAccess(Value *address, Type *type, Align alignment,
                    TileAccess kind);
  Value *replacement(CallInst &intrinsic);

  Module &module;
  IRBuilder<> b;
  /// Tells the places in the code apart.
  uint32_t site = 0;
};

} // namespace

Value *Instrumenter::call(StringRef hook, Type *result,
                          ArrayRef<Value *> arguments) {
  SmallVector<Type *> types =
      map_to_vector(arguments, [](Value *value) { return value->getType(); });
  return b.CreateCall(
      module.getOrInsertFunction(hook, FunctionType::get(result, types, false)),
      arguments);
}

void Instrumenter::reportAccess(Value *address, Type *type, Align alignment,
                                TileAccess kind) {
  if (isa<AllocaInst>(getUnderlyingObject(address)))
    return;
  call("tileEmulatorAccess", b.getVoidTy(),
       {b.CreatePointerBitCastOrAddrSpaceCast(address, b.getPtrTy()),
        b.getInt32(module.getDataLayout().getTypeStoreSize(type)),
        b.getInt32(std::min<uint64_t>(
            alignment.value(), module.getDataLayout().getTypeStoreSize(type))),
        b.getInt32(kind), b.getInt32(++site)});
}

/// Null if the emulator does not have it.
Value *Instrumenter::replacement(CallInst &intrinsic) {
  auto read = [&](TileRegister which) {
    return call("tileEmulatorRegister", b.getInt32Ty(), b.getInt32(which));
  };
  switch (intrinsic.getIntrinsicID()) {
  case Intrinsic::nvvm_read_ptx_sreg_tid_x:
    return read(TileThreadIndex);
  case Intrinsic::nvvm_read_ptx_sreg_ctaid_x:
    return read(TileBlockIndex);
  case Intrinsic::nvvm_read_ptx_sreg_nctaid_x:
    return read(TileGridSize);
  case Intrinsic::nvvm_barrier_cta_sync_aligned_all:
    return call("tileEmulatorBarrier", b.getVoidTy(), b.getInt32(++site));
  case Intrinsic::nvvm_exit:
    return call("tileEmulatorExit", b.getVoidTy(), {});
  case Intrinsic::nvvm_shfl_sync_bfly_i32:
    if (auto *mask = dyn_cast<ConstantInt>(intrinsic.getArgOperand(0));
        !mask || !mask->isMinusOne())
      return nullptr;
    return call("tileEmulatorShuffle", b.getInt32Ty(),
                {intrinsic.getArgOperand(1), intrinsic.getArgOperand(2),
                 b.getInt32(++site)});
  default:
    return nullptr;
  }
}

Error Instrumenter::instrument(Function &kernel) {
  for (Instruction *op : to_vector(make_pointer_range(instructions(kernel)))) {
    b.SetInsertPoint(op);
    if (auto *load = dyn_cast<LoadInst>(op))
      reportAccess(load->getPointerOperand(), op->getType(), load->getAlign(),
                   TileLoad);
    if (auto *store = dyn_cast<StoreInst>(op))
      reportAccess(store->getPointerOperand(), getLoadStoreType(op),
                   store->getAlign(), TileStore);
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(op)) {
      Type *type = op->getOperand(1)->getType();
      reportAccess(op->getOperand(0), type,
                   module.getDataLayout().getABITypeAlign(type), TileAtomic);
      setAtomicSyncScopeID(op, SyncScope::System);
    }
    auto *intrinsic = dyn_cast<CallInst>(op);
    if (!intrinsic || !intrinsic->getCalledFunction()->isTargetIntrinsic())
      continue;
    Value *result = replacement(*intrinsic);
    if (!result)
      return createStringError("the emulator cannot run " +
                               intrinsic->getCalledFunction()->getName());
    op->replaceAllUsesWith(result);
    op->eraseFromParent();
  }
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
  Instrumenter instrumenter(kernels);
  for (Function *function : to_vector(make_pointer_range(kernels))) {
    if (function->getName() == "vprintf")
      function->setName("tileEmulatorPrint");
    if (function->isDeclaration())
      continue;
    if (Error error = instrumenter.instrument(*function))
      return error;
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
