#include "tile/Conversion/Passes.h"

#include "CFunction.h"
#include "Descriptors.h"
#include "EmbeddedRuntime.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "tile/Transforms/Attributes.h"
#include "tile/Transforms/Threads.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTKERNELTOLLVMPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

struct ConvertKernelToLLVM
    : tile::impl::ConvertKernelToLLVMPassBase<ConvertKernelToLLVM> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    KernelTypeConverter converter(&getContext());
    if (recordExtents)
      declareFailedExtents();

    ConvertKernelToLLVMPassOptions options{symbolPrefix, recordExtents};
    SmallVector<func::FuncOp> kernels(module.getOps<func::FuncOp>());
    bool hasTasks = llvm::any_of(kernels, isTask);
    // A task is converted with the kernel that calls it, whose codes it shares.
    llvm::erase_if(kernels, [](func::FuncOp function) {
      return isTask(function) || function->hasAttr(kOutlinedAttr);
    });
    SmallVector<std::string> withDescriptors;
    for (func::FuncOp kernel : kernels) {
      if (kernel->hasAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName()) &&
          !kernel->hasAttr(kShapesAttr))
        withDescriptors.push_back(symbolPrefix + kernel.getName().str());
      if (failed(createCFunction(kernel, converter, options)))
        return signalPassFailure();
    }
    auto threads = module->getAttrOfType<IntegerAttr>(kThreadsAttr);
    if ((threads || hasTasks) &&
        failed(addThreadRuntime(
            module,
            threads ? threads.getValue().getLimitedValue(UINT_MAX) : 0)))
      return signalPassFailure();
    if (failed(addProcessorTest(module)) ||
        failed(lowerExternalCalls(module, converter)))
      return signalPassFailure();
    for (StringRef name : withDescriptors) {
      auto kernel = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
      if (kernel->hasAttr(kStreamAttr))
        emitRemark(kernel.getLoc(),
                   "'llvm.emit_c_interface' adds no entry on a GPU");
      else if (failed(addDescriptorEntry(kernel, converter)))
        return signalPassFailure();
    }

    RewritePatternSet patterns(&getContext());
    populateFuncToLLVMConversionPatterns(converter, patterns);
    if (failed(convertToLLVM(module, converter, std::move(patterns))))
      signalPassFailure();
  }

private:
  void declareFailedExtents() {
    auto builder = OpBuilder::atBlockBegin(getOperation().getBody());
    Type word = builder.getI64Type();
    LLVM::GlobalOp::create(
        builder, getOperation().getLoc(), LLVM::LLVMArrayType::get(word, 2),
        /*isConstant=*/false, LLVM::Linkage::External, kFailedExtentsSymbol,
        builder.getZeroAttr(RankedTensorType::get(2, word)));
  }
};

} // namespace
