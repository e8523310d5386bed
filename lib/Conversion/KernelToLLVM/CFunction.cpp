#include "CFunction.h"

#include "DeviceCalls.h"
#include "EmbeddedRuntime.h"
#include "ScratchRuntime.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "tile/Transforms/Attributes.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Threads.h"

using namespace tile;

namespace {

/// The code of each message and location.
using Errors = llvm::MapVector<Attribute, int64_t>;

class CFunctionBuilder {
public:
  CFunctionBuilder(func::FuncOp source, const KernelTypeConverter &converter,
                   const ConvertKernelToLLVMPassOptions &options,
                   Errors &errors)
      : source(source), converter(converter), options(options), errors(errors),
        b(source), pointer(LLVM::LLVMPointerType::get(source.getContext())) {}

  void buildKernel(FunctionType signature);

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
  Type contextType(TypeRange arguments);
  Value failedExtents();

  Block *addEntryAndExit();
  void lowerBody(Block *first);
  LLVM::LLVMFuncOp createFunction(StringRef name);
  LLVM::LLVMFuncOp buildTask();

  int64_t codeOf(Operation *op, StringRef message, bool hasExtents);
  void numberChecks(func::FuncOp function);
  void failUnless(Value condition, Operation *op, StringRef message,
                  ValueRange extents = {});
  void leave(int64_t code);
  Block *sharedFailure(int64_t code);
  void lower(ScratchOp scratch);
  void lower(ReadStatusOp read);
  void lower(func::ReturnOp exit);
  void lower(func::CallOp call);
  void rebase(Operation *cast);
  void checkRuntimeStatus(Value status, Operation *op);
  void placeConstants();
  void lowerDeviceOp(Operation *op);

  func::FuncOp source;
  const KernelTypeConverter &converter;
  const ConvertKernelToLLVMPassOptions &options;
  Errors &errors;
  ScalarBuilder b;
  LLVM::LLVMPointerType pointer;
  Block *entry = nullptr, *exit = nullptr;
  Values scalarResults;
  std::optional<ScratchSlots> slots;
  std::optional<DeviceCalls> device;
  Value stream, taskExtents;
  /// Leaves with the code that is in `pendingCode`.
  Block *pendingFailure = nullptr;
  Value pendingCode;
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

/// What a task takes from its caller, besides its range.
Type CFunctionBuilder::contextType(TypeRange arguments) {
  return LLVM::LLVMStructType::getLiteral(
      b.getContext(),
      llvm::map_to_vector(
          arguments.drop_front(NumTaskArguments),
          [&](Type type) { return converter.convertType(type); }));
}

/// Where a failed check leaves its extents, or a null pointer.
Value CFunctionBuilder::failedExtents() {
  if (taskExtents)
    return taskExtents;
  if (options.recordExtents)
    return b.make<LLVM::AddressOfOp>(pointer, kFailedExtentsSymbol);
  return b.make<LLVM::ZeroOp>(pointer);
}

void CFunctionBuilder::leave(int64_t code) {
  b.make<LLVM::BrOp>(ValueRange(b.make<LLVM::ConstantOp>(b.getI32Type(), code)),
                     exit);
}

int64_t CFunctionBuilder::codeOf(Operation *op, StringRef message,
                                 bool hasExtents) {
  Attribute error = b.getArrayAttr(
      {b.getStringAttr(message), op->getLoc(), b.getBoolAttr(hasExtents)});
  return errors.try_emplace(error, errors.size() + 1).first->second;
}

/// A block that leaves with `code`, if it is entered from here. Several of
/// LLVM's passes take quadratic time in the ways to reach a block that has an
/// argument, and a model makes thousands of launches. Beside one, a store costs
/// nothing; it is volatile so that LLVM leaves the code in memory.
Block *CFunctionBuilder::sharedFailure(int64_t code) {
  Type type = b.getI32Type();
  if (!pendingFailure) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(entry);
    pendingCode = b.make<LLVM::AllocaOp>(pointer, type, word(1));
    pendingFailure = b.createBlock(exit);
    b.make<LLVM::BrOp>(
        ValueRange(b.make<LLVM::LoadOp>(type, pendingCode, /*alignment=*/0,
                                        /*isVolatile=*/true)),
        exit);
  }
  b.make<LLVM::StoreOp>(b.make<LLVM::ConstantOp>(type, code), pendingCode,
                        /*alignment=*/0, /*isVolatile=*/true);
  return pendingFailure;
}

/// Splits the block at the insertion point, and carries on in its second half.
void CFunctionBuilder::failUnless(Value condition, Operation *op,
                                  StringRef message, ValueRange extents) {
  int64_t code = codeOf(op, message, !extents.empty());
  bool recordsExtents = options.recordExtents && !extents.empty();
  Block *failure = device && !recordsExtents ? sharedFailure(code) : nullptr;
  Block *before = b.getBlock();
  Block *after = before->splitBlock(b.getInsertionPoint());
  if (!failure) {
    failure = b.createBlock(exit);
    for (auto [i, extent] :
         llvm::enumerate(recordsExtents ? extents : ValueRange()))
      b.make<LLVM::StoreOp>(
          reinterpret(extent, b.getI64Type()),
          b.make<LLVM::GEPOp>(pointer, b.getI64Type(), failedExtents(),
                              ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(i)}));
    leave(code);
  }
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

void CFunctionBuilder::lower(ReadStatusOp read) {
  auto [status, record] = device->readStatus(b, read);
  checkRuntimeStatus(status, read);
  Type type = b.getI64Type();
  Value code =
      b.make<LLVM::TruncOp>(b.getI32Type(), b.make<LLVM::LoadOp>(type, record));
  Block *before = b.getBlock();
  Block *after = before->splitBlock(b.getInsertionPoint());
  Block *failure = b.createBlock(exit);
  if (options.recordExtents)
    b.make<LLVM::MemcpyOp>(
        failedExtents(),
        b.make<LLVM::GEPOp>(pointer, type, record, ArrayRef<LLVM::GEPArg>{1}),
        word(2 * sizeof(int64_t)), /*isVolatile=*/false);
  b.make<LLVM::BrOp>(code, exit);
  b.setInsertionPointToEnd(before);
  b.make<LLVM::CondBrOp>(b.equal(code, b.zero(code.getType())), after, failure);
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

static func::FuncOp calledTask(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  auto callee = call ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
                           op, call.getCalleeAttr())
                     : nullptr;
  return callee && isTask(callee) ? callee : nullptr;
}

/// Targets differ in the scratch memory that they take, but share a header, so
/// the checks get their codes first.
void CFunctionBuilder::numberChecks(func::FuncOp function) {
  function.walk([&](Operation *op) {
    if (auto check = dyn_cast<RequireOp>(op))
      codeOf(op, check.getMessage(), !check.getExtents().empty());
    else if (auto assertion = dyn_cast<cf::AssertOp>(op))
      codeOf(op, assertion.getMsg(), /*hasExtents=*/false);
    else if (auto code = dyn_cast<ErrorCodeOp>(op))
      codeOf(op, code.getMessage(), code.getExtents());
    else if (func::FuncOp task = calledTask(op); task && function == source)
      numberChecks(task);
  });
}

void CFunctionBuilder::lower(func::CallOp call) {
  LLVM::LLVMFuncOp task =
      CFunctionBuilder(calledTask(call), converter, options, errors)
          .buildTask();
  Type type = contextType(call.getOperandTypes());
  Values operands;
  for (Value operand : call.getOperands())
    operands.push_back(
        reinterpret(operand, converter.convertType(operand.getType())));
  Value captured = b.make<LLVM::PoisonOp>(type);
  for (auto [i, operand] :
       llvm::enumerate(llvm::drop_begin(operands, NumTaskArguments)))
    captured = b.make<LLVM::InsertValueOp>(captured, operand, i);
  ScalarBuilder top(b.getLoc(), entry, entry->begin());
  Value context = top.make<LLVM::AllocaOp>(
      pointer, type, top.make<LLVM::ConstantOp>(b.getI64Type(), 1));
  b.make<LLVM::StoreOp>(captured, context);
  Values arguments{context, operands[TaskFirst], operands[TaskEnd],
                   operands[TaskCount], failedExtents()};

  Block *before = b.getBlock();
  Block *after = before->splitBlock(b.getInsertionPoint());
  Block *check = b.createBlock(after, b.getI32Type(), b.getLoc());
  Value code = check->getArgument(0);
  b.make<LLVM::CondBrOp>(b.equal(code, b.zero(code.getType())), after,
                         ValueRange(), exit, code);
  Block *alone = b.createBlock(check);
  b.make<LLVM::BrOp>(b.make<LLVM::CallOp>(task, arguments).getResults(), check);
  Block *shared = b.createBlock(check);
  arguments.insert(arguments.begin(), b.make<LLVM::AddressOfOp>(task));
  b.make<LLVM::BrOp>(
      b.make<LLVM::CallOp>(code.getType(), kRunTasksSymbol, arguments)
          .getResults(),
      check);
  b.setInsertionPointToEnd(before);
  b.make<LLVM::CondBrOp>(b.less(word(1), operands[TaskCount]), shared, alone);
}

static bool isRebase(Operation *op) {
  return isa<UnrealizedConversionCastOp>(op) && op->hasAttr(kRebaseAttr);
}

void CFunctionBuilder::rebase(Operation *op) {
  Value view = op->getOperand(0);
  auto type = cast<MemRefType>(op->getResult(0).getType());
  MemRefDescriptor strided(
      reinterpret(view, converter.convertType(view.getType())));
  Values extents;
  for (unsigned dim : llvm::seq<unsigned>(type.getRank()))
    if (type.isDynamicDim(dim))
      extents.push_back(strided.size(b, b.getLoc(), dim));
  op->getResult(0).replaceAllUsesWith(
      describe(type, createAddress(b, view), extents, nullptr));
}

void CFunctionBuilder::checkRuntimeStatus(Value status, Operation *op) {
  failUnless(b.equal(status, b.zero(status.getType())), op, kDriverFailure);
}

/// Asks the runtime for all constants at once, and no earlier than needed.
void CFunctionBuilder::placeConstants() {
  auto uses = llvm::to_vector(source.getBody().getOps<memref::GetGlobalOp>());
  if (uses.empty())
    return;
  DominanceInfo dominance;
  Block *block = nullptr;
  for (memref::GetGlobalOp use : uses)
    if (dominance.isReachableFromEntry(use->getBlock()))
      block = dominance.findNearestCommonDominator(
          block ? block : use->getBlock(), use->getBlock());
  block = block ? block : entry;
  auto first = block->getOps<memref::GetGlobalOp>();
  b.setInsertionPoint(first.empty() ? block->getTerminator() : *first.begin());
  b.setLoc(uses.front().getLoc());
  checkRuntimeStatus(device->placeConstants(b), uses.front());
  // Front ends name all weights at the top. Kept from there on, their addresses
  // would cost the register allocator quadratic time.
  for (memref::GetGlobalOp array : uses) {
    for (OpOperand &use : llvm::make_early_inc_range(array->getUses()))
      use.set(OpBuilder(use.getOwner()).clone(*array)->getResult(0));
    array.erase();
  }
}

void CFunctionBuilder::lowerDeviceOp(Operation *op) {
  auto [status, result] = device->lower(b, op);
  if (status)
    checkRuntimeStatus(status, op);
  if (auto constant = dyn_cast<memref::GetGlobalOp>(op))
    result = describe(constant.getType(), result, {}, nullptr);
  if (result)
    op->getResult(0).replaceAllUsesWith(result);
}

/// Returns the block that used to be first, and goes on in the new one.
Block *CFunctionBuilder::addEntryAndExit() {
  Region &body = source.getBody();
  Block *first = &body.front();
  entry = b.createBlock(first);
  exit = b.createBlock(&body, body.end(), b.getI32Type(), b.getLoc());
  b.setInsertionPointToStart(entry);
  return first;
}

void CFunctionBuilder::lowerBody(Block *first) {
  Region &body = source.getBody();
  unsigned numSlots = 0;
  body.walk(
      [&](ScratchOp op) { numSlots = std::max(numSlots, op.getSlot() + 1); });
  auto module = source->getParentOfType<ModuleOp>();
  if (module->hasAttr(gpu::GPUDialect::getContainerModuleAttrName())) {
    stream = addParameter(pointer);
    device.emplace(module, converter, entry, stream);
  }
  slots.emplace(b, module, numSlots, stream);
  Operation *start = word(0).getDefiningOp();
  entry->getOperations().splice(entry->end(), first->getOperations());
  first->erase();

  b.setInsertionPointToStart(exit);
  slots->releaseAll(b);
  b.make<LLVM::ReturnOp>(exit->getArgument(0));

  if (device)
    placeConstants();
  if (auto family = source->getAttrOfType<StringAttr>(kTensorCoresAttr);
      family && device) {
    b.setInsertionPointAfter(start);
    b.setLoc(source.getLoc());
    checkRuntimeStatus(device->requireFamily(b, *findTensorCoreFamily(family)),
                       source);
  }
  SmallVector<Operation *> ops;
  body.walk([&](Operation *op) {
    if (isa<RequireOp, cf::AssertOp, ErrorCodeOp, ScratchOp, func::ReturnOp>(
            op) ||
        isRebase(op) || (!taskExtents && calledTask(op)) ||
        (device && (isa<ReadStatusOp>(op) || DeviceCalls::handles(op))))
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
    else if (auto code = dyn_cast<ErrorCodeOp>(op))
      code.replaceAllUsesWith(
          word(codeOf(op, code.getMessage(), code.getExtents())));
    else if (auto read = dyn_cast<ReadStatusOp>(op))
      lower(read);
    else if (auto exit = dyn_cast<func::ReturnOp>(op))
      lower(exit);
    else if (calledTask(op))
      lower(cast<func::CallOp>(op));
    else if (isRebase(op))
      rebase(op);
    else if (isa<func::CallOp>(op))
      continue; // Its task has another caller; conversion reports it.
    else
      lowerDeviceOp(op);
    op->erase();
  }
}

LLVM::LLVMFuncOp CFunctionBuilder::createFunction(StringRef name) {
  b.setInsertionPoint(source);
  b.setLoc(source.getLoc());
  auto function = b.make<LLVM::LLVMFuncOp>(
      name, LLVM::LLVMFunctionType::get(
                b.getI32Type(), llvm::to_vector(entry->getArgumentTypes())));
  function.getBody().takeBody(source.getBody());
  function.setNoUnwind(true);
  // RISC-V returns an int sign-extended, and callers rely on it.
  function.setResultAttr(0, LLVM::LLVMDialect::getSExtAttrName(),
                         b.getUnitAttr());
  return function;
}

LLVM::LLVMFuncOp CFunctionBuilder::buildTask() {
  Block *first = addEntryAndExit();
  Value captured = b.make<LLVM::LoadOp>(contextType(first->getArgumentTypes()),
                                        addParameter(pointer));
  for (BlockArgument argument : first->getArguments()) {
    int64_t field = int64_t{argument.getArgNumber()} - NumTaskArguments;
    Value value = field < 0 ? addParameter(b.getI64Type())
                            : b.make<LLVM::ExtractValueOp>(captured, field);
    argument.replaceAllUsesWith(reinterpret(value, argument.getType()));
  }
  taskExtents = addParameter(pointer);
  lowerBody(first);
  LLVM::LLVMFuncOp function = createFunction(source.getName());
  function.setLinkage(LLVM::Linkage::Internal);
  source.erase();
  return function;
}

void CFunctionBuilder::buildKernel(FunctionType signature) {
  numberChecks(source);
  Block *first = addEntryAndExit();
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
  lowerBody(first);
  LLVM::LLVMFuncOp function =
      createFunction(options.symbolPrefix + source.getName().str());
  for (StringRef name :
       {kSignatureAttr, kNamesAttr, kWrittenAttr, kInPlaceAttr, kShapesAttr})
    if (Attribute value = source->getAttr(name))
      function->setAttr(name, value);
  function->setAttr(kErrorsAttr,
                    b.getArrayAttr(llvm::to_vector(errors.keys())));
  if (stream)
    function->setAttr(kStreamAttr, b.getUnitAttr());
  if (Attribute threads = source->getParentOp()->getAttr(kThreadsAttr))
    function->setAttr(kThreadsAttr, threads);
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
  Errors errors;
  CFunctionBuilder(function, converter, options, errors).buildKernel(signature);
  return success();
}
