#include "Descriptors.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "tile/Dialect/Tile/TileOps.h"

using namespace tile;

LLVM::CallOp tile::createCCall(ScalarBuilder &b, ModuleOp module,
                               StringRef name, ValueRange arguments,
                               Type result) {
  auto type = LLVM::LLVMFunctionType::get(
      result ? result : LLVM::LLVMVoidType::get(b.getContext()),
      llvm::to_vector(arguments.getTypes()));
  if (!module.lookupSymbol(name)) {
    auto atEnd = OpBuilder::atBlockEnd(module.getBody());
    auto declared = LLVM::LLVMFuncOp::create(atEnd, b.getLoc(), name, type);
    // C expects narrow integers to arrive extended.
    for (auto [position, argument] : llvm::enumerate(type.getParams()))
      if (argument.isInteger() && !argument.isInteger(64))
        declared.setArgAttr(position,
                            argument.isInteger(1)
                                ? LLVM::LLVMDialect::getZExtAttrName()
                                : LLVM::LLVMDialect::getSExtAttrName(),
                            b.getUnitAttr());
  }
  auto callee = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (callee && callee.isExternal() && callee.getFunctionType() == type)
    return b.make<LLVM::CallOp>(callee, arguments);
  emitError(b.getLoc(), "cannot call '")
      << name << "', since this object has another symbol of that name";
  return nullptr;
}

static Value spill(ScalarBuilder &b, Value value) {
  Block &entry = b.getBlock()->getParent()->front();
  ScalarBuilder top(b.getLoc(), &entry, entry.begin());
  Value place = top.make<LLVM::AllocaOp>(
      LLVM::LLVMPointerType::get(b.getContext()), value.getType(),
      top.make<LLVM::ConstantOp>(b.getI64Type(), 1));
  b.make<LLVM::StoreOp>(value, place);
  return place;
}

static void pass(ScalarBuilder &b, ExternalCallOp call, OpOperand &operand,
                 const KernelTypeConverter &converter, Values &arguments) {
  Type type = operand.get().getType();
  Value value = castUnrealized(b, operand.get(), converter.convertType(type));
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer) {
    arguments.push_back(
        isNarrowFloat(type) ? b.make<LLVM::BitcastOp>(type, value) : value);
    return;
  }
  Location loc = b.getLoc();
  bool isUnranked =
      llvm::is_contained(call.getUnranked(), operand.getOperandNumber());
  if (isUnranked)
    value = UnrankedMemRefDescriptor::pack(
        b, loc, converter,
        UnrankedMemRefType::get(buffer.getElementType(), Attribute()),
        {b.make<LLVM::ConstantOp>(b.getI64Type(), buffer.getRank()),
         spill(b, value)});
  if (call.getDescriptors())
    arguments.push_back(spill(b, value));
  else if (isUnranked)
    UnrankedMemRefDescriptor::unpack(b, loc, value, arguments);
  else
    MemRefDescriptor::unpack(b, loc, value, buffer, arguments);
}

LogicalResult tile::lowerExternalCalls(ModuleOp module,
                                       const KernelTypeConverter &converter) {
  SmallVector<ExternalCallOp> calls;
  module.walk([&](ExternalCallOp call) { calls.push_back(call); });
  for (ExternalCallOp call : calls) {
    ScalarBuilder b(call);
    Values arguments;
    for (OpOperand &operand : call->getOpOperands())
      pass(b, call, operand, converter, arguments);
    Type declared = call.getResult() ? call.getResult().getType() : Type();
    Type held = declared ? converter.convertType(declared) : Type();
    bool isNarrow = declared && isNarrowFloat(declared);
    LLVM::CallOp lowered = createCCall(b, module, call.getCallee(), arguments,
                                       isNarrow ? declared : held);
    if (!lowered)
      return failure();
    if (Value result = lowered.getResult())
      call.getResult().replaceAllUsesWith(castUnrealized(
          b, isNarrow ? b.make<LLVM::BitcastOp>(held, result) : result,
          declared));
    call.erase();
  }
  return success();
}
