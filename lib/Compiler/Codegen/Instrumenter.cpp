#include "Instrumenter.h"

#include "tile/Runtime/Emulation.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace {

class Instrumenter {
public:
  explicit Instrumenter(Module &module)
      : module(module), b(module.getContext()) {}

  Error instrument(Function &kernel);

private:
  Value *call(StringRef hook, Type *result, ArrayRef<Value *> arguments);
  void reportAccess(Value *address, Type *type, Align alignment,
                    TileAccess kind);
  Value *generic(Value *address) {
    return b.CreatePointerBitCastOrAddrSpaceCast(address, b.getPtrTy());
  }
  Value *wordAt(unsigned i) {
    return b.CreateConstGEP1_32(b.getInt32Ty(), words, i);
  }
  Value *copy(CallInst &intrinsic, uint32_t bytes);
  Value *loadMatrices(CallInst &intrinsic, bool transposes);
  Value *multiply(CallInst &intrinsic, TileFactor lhs, TileFactor rhs);
  Value *replacement(CallInst &intrinsic);

  Module &module;
  IRBuilder<> b;
  /// The kernel's room for the registers of an instruction with several.
  AllocaInst *words = nullptr;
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
       {generic(address),
        b.getInt32(module.getDataLayout().getTypeStoreSize(type)),
        b.getInt32(std::min<uint64_t>(
            alignment.value(), module.getDataLayout().getTypeStoreSize(type))),
        b.getInt32(kind), b.getInt32(++site)});
}

Value *Instrumenter::copy(CallInst &intrinsic, uint32_t bytes) {
  // Its store and its load are a site each.
  site += 2;
  return call("tileEmulatorCopy", b.getVoidTy(),
              {generic(intrinsic.getArgOperand(0)),
               generic(intrinsic.getArgOperand(1)), b.getInt32(bytes),
               intrinsic.arg_size() > 2 ? intrinsic.getArgOperand(2)
                                        : b.getInt32(bytes),
               b.getInt32(site - 1)});
}

Value *Instrumenter::loadMatrices(CallInst &intrinsic, bool transposes) {
  call("tileEmulatorLoadMatrices", b.getVoidTy(),
       {generic(intrinsic.getArgOperand(0)), b.getInt32(transposes), words,
        b.getInt32(++site)});
  return b.CreateLoad(intrinsic.getType(), words);
}

/// The instruction takes its four sums last, and the emulator first.
Value *Instrumenter::multiply(CallInst &intrinsic, TileFactor lhs,
                              TileFactor rhs) {
  unsigned count = intrinsic.arg_size();
  for (unsigned i = 0; i < count; ++i)
    b.CreateStore(b.CreateBitCast(intrinsic.getArgOperand(i), b.getInt32Ty()),
                  wordAt((i + 4) % count));
  call("tileEmulatorMultiply", b.getVoidTy(),
       {b.getInt32(lhs), b.getInt32(rhs), b.getInt32((count - 4) / 3), words,
        b.getInt32(++site)});
  return b.CreateLoad(intrinsic.getType(), words);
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
  case Intrinsic::nvvm_shfl_sync_idx_i32: {
    if (auto *mask = dyn_cast<ConstantInt>(intrinsic.getArgOperand(0));
        !mask || !mask->isMinusOne())
      return nullptr;
    Value *distance = intrinsic.getArgOperand(2);
    if (intrinsic.getIntrinsicID() == Intrinsic::nvvm_shfl_sync_idx_i32)
      distance = b.CreateAnd(b.CreateXor(distance, read(TileThreadIndex)), 31);
    return call("tileEmulatorShuffle", b.getInt32Ty(),
                {intrinsic.getArgOperand(1), distance, b.getInt32(++site)});
  }
  case Intrinsic::nvvm_cp_async_ca_shared_global_4:
  case Intrinsic::nvvm_cp_async_ca_shared_global_4_s:
    return copy(intrinsic, 4);
  case Intrinsic::nvvm_cp_async_ca_shared_global_8:
  case Intrinsic::nvvm_cp_async_ca_shared_global_8_s:
    return copy(intrinsic, 8);
  case Intrinsic::nvvm_cp_async_cg_shared_global_16:
  case Intrinsic::nvvm_cp_async_cg_shared_global_16_s:
    return copy(intrinsic, 16);
  case Intrinsic::nvvm_cp_async_commit_group:
    return call("tileEmulatorCommitCopies", b.getVoidTy(), {});
  case Intrinsic::nvvm_cp_async_wait_group:
    return call("tileEmulatorAwaitCopies", b.getVoidTy(),
                intrinsic.getArgOperand(0));
  case Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_b16:
    return loadMatrices(intrinsic, /*transposes=*/false);
  case Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_trans_b16:
    return loadMatrices(intrinsic, /*transposes=*/true);
  case Intrinsic::nvvm_mma_m16n8k8_row_col_f32_f32:
  case Intrinsic::nvvm_mma_m16n8k16_row_col_f32_f32:
    return multiply(intrinsic, TileF16, TileF16);
  case Intrinsic::nvvm_mma_m16n8k8_row_col_bf16:
  case Intrinsic::nvvm_mma_m16n8k16_row_col_bf16:
    return multiply(intrinsic, TileBF16, TileBF16);
  case Intrinsic::nvvm_mma_m16n8k32_row_col_s8:
    return multiply(intrinsic, TileS8, TileS8);
  case Intrinsic::nvvm_mma_m16n8k32_row_col_s8_u8:
    return multiply(intrinsic, TileS8, TileU8);
  case Intrinsic::nvvm_mma_m16n8k32_row_col_u8_s8:
    return multiply(intrinsic, TileU8, TileS8);
  case Intrinsic::nvvm_mma_m16n8k32_row_col_u8:
    return multiply(intrinsic, TileU8, TileU8);
  default:
    return nullptr;
  }
}

Error Instrumenter::instrument(Function &kernel) {
  if (kernel.isDeclaration())
    return Error::success();
  b.SetInsertPointPastAllocas(&kernel);
  words = b.CreateAlloca(ArrayType::get(b.getInt32Ty(), 10));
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

Error tile::instrumentKernels(Module &kernels) {
  Instrumenter instrumenter(kernels);
  for (Function *function : to_vector(make_pointer_range(kernels)))
    if (Error error = instrumenter.instrument(*function))
      return error;
  return Error::success();
}
