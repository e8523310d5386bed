#include "CFunction.h"

#include "DeviceCalls.h"
#include "ScratchRuntime.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Attributes.h"
#include "tile/Transforms/Scalars.h"

using namespace tile;

namespace {

class CFunctionBuilder {
public:
  CFunctionBuilder(func::FuncOp source, const KernelTypeConverter &converter,
                   const ConvertKernelToLLVMPassOptions &options)
      : source(source), converter(converter), options(options), b(source),
        pointer(LLVM::LLVMPointerType::get(source.getContext())) {}

  void build(FunctionType signature);

private:
  Value addParameter(Type type) { return entry->addArgument(type, b.getLoc()); }
  Value word(int64_t value) {
    return b.make<LLVM::ConstantOp>(b.getI64Type(), value);
  }
  Value reinterpret(Value value, Type type) {
    return castUnrealized(b, value, type);
  }
  Value describe(MemRefType type, Value data, ValueRange dynamicExtents,
                 function_ref<Value()> nextStride);
  Value takeArgument(Type type);

  void failUnless(Value condition, Operation *op, StringRef message,
                  ValueRange extents = {});
  void leave(int64_t code);
  void lower(ScratchOp scratch);
  void lower(func::ReturnOp exit);
  void lowerDeviceOp(Operation *op);

  func::FuncOp source;
  const KernelTypeConverter &converter;
  const ConvertKernelToLLVMPassOptions &options;
  ScalarBuilder b;
  LLVM::LLVMPointerType pointer;
  Block *entry = nullptr, *exit = nullptr;
  Values scalarResults;
  std::optional<ScratchSlots> slots;
  std::optional<DeviceCalls> device;
  llvm::MapVector<Attribute, int64_t> errors;
};

} // namespace

/// A memref whose first element is at `data`.
Value CFunctionBuilder::describe(MemRefType type, Value data,
                                 ValueRange dynamicExtents,
                                 function_ref<Value()> nextStride) {
  Location loc = b.getLoc();
  auto descriptor =
      MemRefDescriptor::poison(b, loc, converter.convertType(type));
  auto [strides, offset] = type.getStridesAndOffset();
  offset = ShapedType::isDynamic(offset) ? 0 : offset;
  if (offset != 0)
    data = b.make<LLVM::GEPOp>(pointer,
                               converter.convertType(type.getElementType()),
                               data, ValueRange(word(-offset)));
  descriptor.setAllocatedPtr(b, loc, data);
  descriptor.setAlignedPtr(b, loc, data);
  descriptor.setOffset(b, loc, word(offset));

  Values sizes;
  for (auto [dim, size] : llvm::enumerate(type.getShape())) {
    sizes.push_back(ShapedType::isDynamic(size)
                        ? dynamicExtents[type.getDynamicDimIndex(dim)]
                        : word(size));
    descriptor.setSize(b, loc, dim, sizes.back());
  }
  if (type.getLayout().isIdentity()) {
    Value stride = word(1);
    for (size_t dim = sizes.size(); dim-- > 0;) {
      descriptor.setStride(b, loc, dim, stride);
      stride = b.make<LLVM::MulOp>(stride, sizes[dim]);
    }
  } else {
    for (auto [dim, stride] : llvm::enumerate(strides))
      descriptor.setStride(b, loc, dim,
                           ShapedType::isDynamic(stride) ? nextStride()
                                                         : word(stride));
  }
  return reinterpret(descriptor, type);
}

Value CFunctionBuilder::takeArgument(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return reinterpret(addParameter(converter.convertType(type)), type);
  auto nextWord = [&] { return addParameter(b.getI64Type()); };
  Value data = addParameter(pointer);
  Values extents(buffer.getNumDynamicDims());
  llvm::for_each(extents, [&](Value &extent) { extent = nextWord(); });
  return describe(buffer, data, extents, nextWord);
}

void CFunctionBuilder::leave(int64_t code) {
  b.make<LLVM::BrOp>(ValueRange(b.make<LLVM::ConstantOp>(b.getI32Type(), code)),
                     exit);
}

/// Splits the block at the insertion point, and carries on in its second half.
void CFunctionBuilder::failUnless(Value condition, Operation *op,
                                  StringRef message, ValueRange extents) {
  Attribute error = b.getArrayAttr({b.getStringAttr(message), op->getLoc(),
                                    b.getBoolAttr(!extents.empty())});
  int64_t code = errors.try_emplace(error, errors.size() + 1).first->second;
  Block *before = b.getBlock();
  Block *after = before->splitBlock(b.getInsertionPoint());
  Block *failure = b.createBlock(exit);
  if (options.recordExtents)
    for (auto [i, extent] : llvm::enumerate(extents))
      b.make<LLVM::StoreOp>(
          reinterpret(extent, b.getI64Type()),
          b.make<LLVM::GEPOp>(
              pointer, b.getI64Type(),
              b.make<LLVM::AddressOfOp>(pointer, kFailedExtentsSymbol),
              ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(i)}));
  leave(code);
  b.setInsertionPointToEnd(before);
  constexpr uint32_t likely = 1U << 20;
  b.make<LLVM::CondBrOp>(condition, after, ValueRange(), failure, ValueRange(),
                         std::pair(likely, 1U));
  b.setInsertionPointToStart(after);
}

void CFunctionBuilder::lower(ScratchOp scratch) {
  MemRefType type = scratch.getType();
  Values extents;
  for (Value extent : scratch.getExtents())
    extents.push_back(reinterpret(extent, b.getI64Type()));
  int64_t bytes = llvm::divideCeil(
      converter.convertType(type.getElementType()).getIntOrFloatBitWidth(), 8);
  for (int64_t size : type.getShape())
    bytes *= ShapedType::isDynamic(size) ? 1 : size;
  Value data = slots->reserve(b, scratch.getSlot(), word(bytes), extents);
  failUnless(b.make<LLVM::ICmpOp>(LLVM::ICmpPredicate::ne, data,
                                  b.make<LLVM::ZeroOp>(pointer)),
             scratch, "out of memory for a temporary tile");
  scratch.replaceAllUsesWith(describe(type, data, extents, nullptr));
}

void CFunctionBuilder::lower(func::ReturnOp exit) {
  for (auto [value, address] : llvm::zip(exit.getOperands(), scalarResults)) {
    Value stored = reinterpret(value, converter.convertType(value.getType()));
    if (stored.getType().isInteger(1))
      stored = b.make<LLVM::ZExtOp>(b.getI8Type(), stored);
    b.make<LLVM::StoreOp>(stored, address);
  }
  leave(0);
}

void CFunctionBuilder::lowerDeviceOp(Operation *op) {
  auto [status, result] = device->lower(b, op);
  failUnless(b.equal(status, b.zero(status.getType())), op, kDriverFailure);
  if (auto constant = dyn_cast<memref::GetGlobalOp>(op))
    result = describe(constant.getType(), result, {}, nullptr);
  if (result)
    op->getResult(0).replaceAllUsesWith(result);
}

void CFunctionBuilder::build(FunctionType signature) {
  Region &body = source.getBody();
  Block *first = &body.front();
  entry = b.createBlock(first);
  exit = b.createBlock(&body, body.end(), b.getI32Type(), b.getLoc());

  b.setInsertionPointToStart(entry);
  unsigned next = 0;
  auto bindNext = [&] {
    BlockArgument argument = first->getArgument(next++);
    argument.replaceAllUsesWith(takeArgument(argument.getType()));
  };
  while (next < signature.getNumInputs())
    bindNext();
  for (Type result : signature.getResults()) {
    if (isa<TensorType>(result) || source.getNumResults() == 0)
      bindNext();
    else
      scalarResults.push_back(addParameter(pointer));
  }
  unsigned numSlots = 0;
  body.walk(
      [&](ScratchOp op) { numSlots = std::max(numSlots, op.getSlot() + 1); });
  auto module = source->getParentOfType<ModuleOp>();
  Value stream;
  if (module->hasAttr(gpu::GPUDialect::getContainerModuleAttrName())) {
    stream = addParameter(pointer);
    device.emplace(module, converter, entry, stream);
  }
  slots.emplace(b, module, numSlots, stream);
  entry->getOperations().splice(entry->end(), first->getOperations());
  first->erase();

  b.setInsertionPointToStart(exit);
  slots->releaseAll(b);
  b.make<LLVM::ReturnOp>(exit->getArgument(0));

  SmallVector<Operation *> ops;
  body.walk([&](Operation *op) {
    if (isa<RequireOp, cf::AssertOp, ScratchOp, func::ReturnOp>(op) ||
        (device && DeviceCalls::handles(op)))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    if (auto check = dyn_cast<RequireOp>(op))
      failUnless(check.getCondition(), op, check.getMessage(),
                 check.getExtents());
    else if (auto assertion = dyn_cast<cf::AssertOp>(op))
      failUnless(assertion.getArg(), op, assertion.getMsg());
    else if (auto scratch = dyn_cast<ScratchOp>(op))
      lower(scratch);
    else if (auto exit = dyn_cast<func::ReturnOp>(op))
      lower(exit);
    else
      lowerDeviceOp(op);
    op->erase();
  }

  b.setInsertionPoint(source);
  b.setLoc(source.getLoc());
  auto function = b.make<LLVM::LLVMFuncOp>(
      options.symbolPrefix + source.getName().str(),
      LLVM::LLVMFunctionType::get(b.getI32Type(),
                                  llvm::to_vector(entry->getArgumentTypes())));
  function.getBody().takeBody(body);
  function.setNoUnwind(true);
  // RISC-V returns an int sign-extended, and callers rely on it.
  function.setResultAttr(0, LLVM::LLVMDialect::getSExtAttrName(),
                         b.getUnitAttr());
  for (StringRef name :
       {kSignatureAttr, kNamesAttr, kWrittenAttr, kInPlaceAttr, kShapesAttr})
    if (Attribute value = source->getAttr(name))
      function->setAttr(name, value);
  function->setAttr(kErrorsAttr,
                    b.getArrayAttr(llvm::to_vector(errors.keys())));
  if (stream)
    function->setAttr(kStreamAttr, b.getUnitAttr());
  source.erase();
}

LogicalResult
tile::createCFunction(func::FuncOp function,
                      const KernelTypeConverter &converter,
                      const ConvertKernelToLLVMPassOptions &options) {
  auto isTensor = llvm::IsaPred<TensorType>;
  FunctionType bound = function.getFunctionType(), signature = bound;
  if (auto attribute = function->getAttrOfType<TypeAttr>(kSignatureAttr))
    signature = dyn_cast<FunctionType>(attribute.getValue());
  if (!signature || function.isExternal() ||
      llvm::any_of(bound.getInputs(), isTensor) ||
      llvm::any_of(bound.getResults(), llvm::IsaPred<ShapedType>) ||
      bound.getNumInputs() + bound.getNumResults() !=
          signature.getNumInputs() + signature.getNumResults() ||
      (bound.getNumResults() != 0 &&
       bound.getNumResults() +
               llvm::count_if(signature.getResults(), isTensor) !=
           signature.getNumResults()))
    return function.emitOpError(
        "needs a body, and the buffers that --tile-bind-interface gives it");
  CFunctionBuilder(function, converter, options).build(signature);
  return success();
}
