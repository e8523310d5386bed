#include "tile/Conversion/Passes.h"

#include "CFunction.h"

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
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (failed(createCFunction(function, converter, options)))
        return signalPassFailure();

    if (failed(
            convertToLLVM(module, converter, RewritePatternSet(&getContext()))))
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
