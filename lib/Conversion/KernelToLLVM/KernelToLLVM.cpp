#include "tile/Conversion/Passes.h"

#include "CFunction.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/DialectConversion.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTKERNELTOLLVMPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

static void prepareScalarOp(Operation *op) {
  // LLVM's default is this mode, and naming it asks for strict intrinsics.
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    narrowing.setRoundingmode(std::nullopt);

  // Narrow floats are integers in LLVM, and so are their constants.
  auto constant = dyn_cast<arith::ConstantOp>(op);
  if (!constant || !isNarrowFloat(constant.getType()))
    return;
  OpBuilder builder(op);
  Value bits = arith::ConstantIntOp::create(
      builder, op->getLoc(), builder.getI16Type(),
      cast<FloatAttr>(constant.getValue()).getValue().bitcastToAPInt());
  constant.replaceAllUsesWith(
      UnrealizedConversionCastOp::create(builder, op->getLoc(),
                                         constant.getType(), bits)
          .getResult(0));
  op->erase();
}

static void prepareGlobal(LLVM::GlobalOp global) {
  Type bits = IntegerType::get(global.getContext(), 16);
  Attribute value = global.getValueOrNull();
  if (auto dense = dyn_cast_if_present<DenseElementsAttr>(value);
      dense && isNarrowFloat(dense.getElementType()))
    global.setValueAttr(dense.bitcast(bits));
  if (auto scalar = dyn_cast_if_present<FloatAttr>(value);
      scalar && isNarrowFloat(scalar.getType()))
    global.setValueAttr(
        IntegerAttr::get(bits, scalar.getValue().bitcastToAPInt()));
}

namespace {

struct ConvertKernelToLLVM
    : tile::impl::ConvertKernelToLLVMPassBase<ConvertKernelToLLVM> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    KernelTypeConverter converter(&getContext());
    if (recordExtents)
      declareFailedExtents();
    module.walk(prepareScalarOp);
    ConvertKernelToLLVMPassOptions options{symbolPrefix, recordExtents};
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (failed(createCFunction(function, converter, options)))
        return signalPassFailure();

    RewritePatternSet patterns(&getContext());
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    arith::populateArithToLLVMConversionPatterns(converter, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
    populateMathToLLVMConversionPatterns(converter, patterns);
    populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
    ub::populateUBToLLVMConversionPatterns(converter, patterns);
    LLVMConversionTarget target(getContext());
    target.addLegalOp<ModuleOp>();
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(
            applyFullConversion(module, target, std::move(patterns), config)))
      return signalPassFailure();
    for (auto global : module.getOps<LLVM::GlobalOp>())
      prepareGlobal(global);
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
