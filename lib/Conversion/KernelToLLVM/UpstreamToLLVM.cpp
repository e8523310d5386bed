// The upstream dialects to LLVM, for host and device code alike.

#include "tile/Conversion/TypeConverter.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Transforms/DialectConversion.h"
#include "tile/Transforms/Constants.h"

using namespace tile;

Value tile::castUnrealized(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

Value tile::createAddress(ImplicitLocOpBuilder &b, Value buffer) {
  KernelTypeConverter converter(b.getContext());
  auto type = cast<MemRefType>(buffer.getType());
  return MemRefDescriptor(
             castUnrealized(b, buffer, converter.convertType(type)))
      .bufferPtr(b, b.getLoc(), converter, type);
}

static void prepareScalarOp(Operation *op) {
  // LLVM's default is this mode, and naming it asks for strict intrinsics.
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    narrowing.setRoundingmode(std::nullopt);

  // Lowering a user's affine map promises that its products do not wrap.
  if (auto product = dyn_cast<arith::MulIOp>(op))
    product.setOverflowFlags(arith::IntegerOverflowFlags::none);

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
  // LLVM makes a constant of each row, and emits each element on its own,
  // unless the array is a string of bytes.
  if (auto weights = dyn_cast_if_present<DenseResourceElementsAttr>(value)) {
    Type byte = IntegerType::get(global.getContext(), 8);
    int64_t size = storedBytes(weights.getType());
    global.setGlobalType(LLVM::LLVMArrayType::get(byte, size));
    global.setValueAttr(DenseResourceElementsAttr::get(
        RankedTensorType::get(size, byte), weights.getRawHandle()));
    global.setAlignment(
        std::max<uint64_t>(global.getAlignment().value_or(0), 16));
  }
  if (auto dense = dyn_cast_if_present<DenseElementsAttr>(value);
      dense && isNarrowFloat(dense.getElementType()))
    global.setValueAttr(dense.bitcast(bits));
  if (auto scalar = dyn_cast_if_present<FloatAttr>(value);
      scalar && isNarrowFloat(scalar.getType()))
    global.setValueAttr(
        IntegerAttr::get(bits, scalar.getValue().bitcastToAPInt()));
}

LogicalResult tile::convertToLLVM(Operation *root,
                                  KernelTypeConverter &converter,
                                  RewritePatternSet patterns) {
  root->walk(prepareScalarOp);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  LLVMConversionTarget target(*root->getContext());
  target.addLegalDialect<NVVM::NVVMDialect>();
  target.addLegalOp<ModuleOp, gpu::GPUModuleOp>();
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(applyFullConversion(root, target, std::move(patterns), config)))
    return failure();
  root->walk(prepareGlobal);
  return success();
}
