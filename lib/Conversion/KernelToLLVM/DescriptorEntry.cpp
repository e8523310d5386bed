// `_mlir_ciface_NAME`, with the convention that upstream's lowering would give
// the function. Each array is a pointer to its descriptor. One scalar result is
// returned; other results go to a struct that comes first, and the caller frees
// their arrays. There is no room for an error code, so a failure aborts with
// its message, as upstream's cf.assert does.

#include "Descriptors.h"

#include "ScratchRuntime.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/Attributes.h"
#include "tile/Transforms/Interface.h"

using namespace tile;

namespace {

class EntryBuilder {
public:
  EntryBuilder(LLVM::LLVMFuncOp kernel, const KernelTypeConverter &converter)
      : kernel(kernel), module(kernel->getParentOfType<ModuleOp>()),
        converter(converter), b(kernel),
        pointer(LLVM::LLVMPointerType::get(kernel.getContext())) {}

  LogicalResult build(StringRef name);

private:
  Value word(int64_t value) {
    return b.make<LLVM::ConstantOp>(b.getI64Type(), value);
  }
  Value allocateOnStack(Type type) {
    return b.make<LLVM::AllocaOp>(pointer, type, word(1));
  }
  Value compare(LLVM::ICmpPredicate predicate, Value lhs, Value rhs) {
    return b.make<LLVM::ICmpOp>(predicate, lhs, rhs);
  }
  /// The type that a caller has a value in.
  Type outerType(Type type) const;
  Value callC(StringRef name, ValueRange arguments, Type result = {});
  Block *createAbort(StringRef message);
  void abortUnless(Value condition, StringRef message);
  void callChecked(LLVM::LLVMFuncOp callee, ValueRange arguments);
  void takeArgument(Type type, Value given, Values &parameters);
  Value allocateResult(Type type, ArrayRef<Value> &extents, Values &parameters);

  LLVM::LLVMFuncOp kernel, entry;
  ModuleOp module;
  const KernelTypeConverter &converter;
  ScalarBuilder b;
  LLVM::LLVMPointerType pointer;
  unsigned numMessages = 0;
  bool isSound = true;
};

} // namespace

Type EntryBuilder::outerType(Type type) const {
  type = withoutSign(type);
  if (isa<TensorType>(type))
    type = bufferFor(type);
  return isNarrowFloat(type) ? type : converter.convertType(type);
}

Value EntryBuilder::callC(StringRef name, ValueRange arguments, Type result) {
  LLVM::CallOp call = createCCall(b, module, name, arguments, result);
  isSound &= call != nullptr;
  if (call)
    return call.getResult();
  return result ? b.make<LLVM::PoisonOp>(result) : Value();
}

Block *EntryBuilder::createAbort(StringRef message) {
  OpBuilder::InsertionGuard guard(b);
  Block *block = b.createBlock(&entry.getBody(), entry.getBody().end());
  std::string line = (kernel.getName() + ": " + message + "\n").str();
  Value text = LLVM::createGlobalString(
      b.getLoc(), b, (entry.getName() + ".error." + Twine(numMessages++)).str(),
      line, LLVM::Linkage::Private);
  Value standardError = b.make<LLVM::ConstantOp>(b.getI32Type(), 2);
  callC("write", {standardError, text, word(static_cast<int64_t>(line.size()))},
        b.getI64Type());
  callC("abort", {});
  b.make<LLVM::UnreachableOp>();
  return block;
}

void EntryBuilder::abortUnless(Value condition, StringRef message) {
  Block *failure = createAbort(message),
        *next = &entry.getBody().emplaceBlock();
  b.make<LLVM::CondBrOp>(condition, next, failure);
  b.setInsertionPointToStart(next);
}

void EntryBuilder::callChecked(LLVM::LLVMFuncOp callee, ValueRange arguments) {
  Value code = b.make<LLVM::CallOp>(callee, arguments).getResult();
  for (auto [number, error] :
       llvm::enumerate(callee->getAttrOfType<ArrayAttr>(kErrorsAttr)
                           .getAsRange<ArrayAttr>()))
    abortUnless(compare(LLVM::ICmpPredicate::ne, code,
                        b.make<LLVM::ConstantOp>(
                            code.getType(), static_cast<int64_t>(number + 1))),
                cast<StringAttr>(error[0]));
}

void EntryBuilder::takeArgument(Type type, Value given, Values &parameters) {
  if (!isa<ShapedType>(type)) {
    parameters.push_back(isNarrowFloat(type)
                             ? b.make<LLVM::BitcastOp>(b.getI16Type(), given)
                             : given);
    return;
  }
  Location loc = b.getLoc();
  auto buffer = cast<MemRefType>(
      withoutSign(isa<TensorType>(type) ? bufferFor(type) : type));
  MemRefDescriptor descriptor(b.make<LLVM::LoadOp>(outerType(type), given));
  parameters.push_back(b.make<LLVM::GEPOp>(
      pointer, converter.convertType(buffer.getElementType()),
      descriptor.alignedPtr(b, loc), ValueRange(descriptor.offset(b, loc))));
  for (unsigned dim : llvm::seq<unsigned>(buffer.getRank()))
    if (buffer.isDynamicDim(dim))
      parameters.push_back(descriptor.size(b, loc, dim));
  if (!buffer.getLayout().isIdentity())
    for (auto [dim, stride] :
         llvm::enumerate(buffer.getStridesAndOffset().first))
      if (ShapedType::isDynamic(stride))
        parameters.push_back(descriptor.stride(b, loc, dim));
  if (!isa<TensorType>(type))
    return;

  // Upstream lets a tensor's descriptor have any strides, and a kernel does
  // not.
  Value count = word(1), isDense = b.make<LLVM::ConstantOp>(b.getI1Type(), 1);
  for (auto dim = static_cast<unsigned>(buffer.getRank()); dim-- > 0;) {
    Value size = descriptor.size(b, loc, dim);
    isDense = b.make<LLVM::AndOp>(
        isDense,
        b.make<LLVM::OrOp>(compare(LLVM::ICmpPredicate::eq, size, word(1)),
                           compare(LLVM::ICmpPredicate::eq,
                                   descriptor.stride(b, loc, dim), count)));
    count = b.make<LLVM::MulOp>(count, size);
  }
  abortUnless(b.make<LLVM::OrOp>(
                  isDense, compare(LLVM::ICmpPredicate::eq, count, word(0))),
              "a tensor argument is not row-major");
}

/// Gives the descriptor, and takes its dynamic extents from the front of
/// `extents`.
Value EntryBuilder::allocateResult(Type type, ArrayRef<Value> &extents,
                                   Values &parameters) {
  Location loc = b.getLoc();
  auto descriptor = MemRefDescriptor::poison(b, loc, outerType(type));
  Values sizes, dynamic;
  for (int64_t size : shapeOf(type))
    sizes.push_back(ShapedType::isStatic(size)
                        ? word(size)
                        : dynamic.emplace_back(b.make<LLVM::LoadOp>(
                              b.getI64Type(), extents.consume_front())));
  Value count = word(1);
  for (size_t dim = sizes.size(); dim-- > 0;) {
    descriptor.setSize(b, loc, dim, sizes[dim]);
    descriptor.setStride(b, loc, dim, count);
    count = multiplyWords(b, count, sizes[dim]);
  }
  Value width = word(llvm::divideCeil(
      outerType(getElementTypeOrSelf(type)).getIntOrFloatBitWidth(), 8));
  // With no bytes, malloc might give a null pointer that means no failure.
  Value bytes = b.make<LLVM::UMaxOp>(multiplyWords(b, count, width), word(1));
  Value data = callC("malloc", bytes, pointer);
  abortUnless(
      compare(LLVM::ICmpPredicate::ne, data, b.make<LLVM::ZeroOp>(pointer)),
      "out of memory for a result");
  descriptor.setAllocatedPtr(b, loc, data);
  descriptor.setAlignedPtr(b, loc, data);
  descriptor.setOffset(b, loc, word(0));
  parameters.push_back(data);
  parameters.append(dynamic);
  return descriptor;
}

LogicalResult EntryBuilder::build(StringRef name) {
  auto signature = cast<FunctionType>(
      kernel->getAttrOfType<TypeAttr>(kSignatureAttr).getValue());
  auto resultTypes = llvm::map_to_vector(
      signature.getResults(), [&](Type type) { return outerType(type); });
  bool returnsScalar =
      resultTypes.size() == 1 && !isa<ShapedType>(signature.getResult(0));
  bool hasStruct = !resultTypes.empty() && !returnsScalar;
  SmallVector<Type> inputs(hasStruct, pointer);
  for (Type type : signature.getInputs())
    inputs.push_back(isa<ShapedType>(type) ? pointer : outerType(type));
  b.setInsertionPointAfter(kernel);
  entry = b.make<LLVM::LLVMFuncOp>(
      name, LLVM::LLVMFunctionType::get(
                returnsScalar ? resultTypes[0]
                              : LLVM::LLVMVoidType::get(b.getContext()),
                inputs));
  if (returnsScalar && resultTypes[0].isInteger() &&
      !resultTypes[0].isInteger(64))
    entry.setResultAttr(0,
                        resultTypes[0].isInteger(1)
                            ? LLVM::LLVMDialect::getZExtAttrName()
                            : LLVM::LLVMDialect::getSExtAttrName(),
                        b.getUnitAttr());
  b.setInsertionPointToStart(entry.addEntryBlock(b));
  Values parameters, extents, results;
  for (auto [type, given] : llvm::zip(
           signature.getInputs(), entry.getArguments().drop_front(hasStruct)))
    takeArgument(type, given, parameters);

  if (auto shapes = module.lookupSymbol<LLVM::LLVMFuncOp>(
          (kernel.getName() + kShapesSuffix).str());
      shapes && shapes->hasAttr(kShapesAttr)) {
    while (parameters.size() + extents.size() < shapes.getNumArguments())
      extents.push_back(allocateOnStack(b.getI64Type()));
    callChecked(shapes,
                llvm::to_vector(llvm::concat<Value>(parameters, extents)));
  }
  ArrayRef<Value> extentsLeft = extents;
  for (auto [type, outer] : llvm::zip(signature.getResults(), resultTypes))
    results.push_back(isa<ShapedType>(type)
                          ? allocateResult(type, extentsLeft, parameters)
                          : parameters.emplace_back(allocateOnStack(outer)));
  callChecked(kernel, parameters);
  for (auto [result, outer] : llvm::zip(results, resultTypes))
    if (result.getType() == pointer)
      result = b.make<LLVM::LoadOp>(outer, result);
  auto all = LLVM::LLVMStructType::getLiteral(b.getContext(), resultTypes);
  for (auto [position, result] :
       llvm::enumerate(hasStruct ? results : Values()))
    b.make<LLVM::StoreOp>(
        result, b.make<LLVM::GEPOp>(
                    pointer, all, entry.getArgument(0),
                    ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(position)}));
  b.make<LLVM::ReturnOp>(returnsScalar ? ValueRange(results) : ValueRange());
  return success(isSound);
}

LogicalResult tile::addDescriptorEntry(LLVM::LLVMFuncOp kernel,
                                       const KernelTypeConverter &converter) {
  std::string name = "_mlir_ciface_" + kernel.getName().str();
  if (kernel->getParentOfType<ModuleOp>().lookupSymbol(name))
    return kernel.emitError("'llvm.emit_c_interface' needs the name '")
           << name << "'";
  return EntryBuilder(kernel, converter).build(name);
}
