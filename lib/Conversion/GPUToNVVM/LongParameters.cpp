#include "LongParameters.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Runtime/Gpu.h"
#include "tile/Transforms/Scalars.h"

using namespace tile;

static Value wordAt(ScalarBuilder &b, Value words, unsigned index) {
  return b.make<LLVM::GEPOp>(
      words.getType(), b.getI64Type(), words,
      ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(index)});
}

static LLVM::LLVMFunctionType kernelType(MLIRContext *context,
                                         TypeRange parameters) {
  return LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(context),
                                     llvm::to_vector(parameters));
}

static void shorten(LLVM::LLVMFuncOp kernel) {
  constexpr unsigned kDirect = TileGpuParameterWords - 1;
  Block &entry = kernel.getBody().front();
  unsigned numOthers = entry.getNumArguments() - kDirect;
  Value others = entry.addArgument(
      LLVM::LLVMPointerType::get(kernel.getContext()), kernel.getLoc());
  // Loading them all on entry would keep hundreds of registers alive.
  for (unsigned i : llvm::seq(numOthers))
    for (OpOperand &use :
         llvm::make_early_inc_range(entry.getArgument(kDirect + i).getUses())) {
      ScalarBuilder b(use.getOwner());
      use.set(b.make<LLVM::LoadOp>(use.get().getType(), wordAt(b, others, i)));
    }
  entry.eraseArguments(kDirect, numOthers);
  kernel.removeArgAttrsAttr();
  kernel.setFunctionType(
      kernelType(kernel.getContext(), entry.getArgumentTypes()));
}

static void addStoreKernel(gpu::GPUModuleOp kernels) {
  ScalarBuilder b(kernels.getLoc(), kernels.getBody(),
                  kernels.getBody()->end());
  SmallVector<Type> types{LLVM::LLVMPointerType::get(b.getContext())};
  types.append(TileGpuStoredWords, b.getI64Type());
  auto kernel = b.make<LLVM::LLVMFuncOp>(TILE_GPU_STORE_KERNEL,
                                         kernelType(b.getContext(), types));
  kernel->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(), b.getUnitAttr());
  Block *entry = kernel.addEntryBlock(b);
  b.setInsertionPointToStart(entry);
  for (unsigned i : llvm::seq<unsigned>(TileGpuStoredWords))
    b.make<LLVM::StoreOp>(entry->getArgument(i + 1),
                          wordAt(b, entry->getArgument(0), i));
  b.make<LLVM::ReturnOp>(ValueRange());
}

void tile::shortenParameterLists(gpu::GPUModuleOp kernels) {
  bool isAnyLong = false;
  for (auto kernel : kernels.getOps<LLVM::LLVMFuncOp>())
    if (kernel->hasAttr(NVVM::NVVMDialect::getKernelFuncAttrName()) &&
        kernel.getNumArguments() > TileGpuParameterWords) {
      shorten(kernel);
      isAnyLong = true;
    }
  if (isAnyLong)
    addStoreKernel(kernels);
}
