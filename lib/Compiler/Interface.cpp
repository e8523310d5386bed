#include "tile/Compiler/Interface.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Attributes.h"
#include "tile/Transforms/Threads.h"

using namespace tile;

Type KernelInterface::typeOf(unsigned operand) const {
  return operand < numArguments()
             ? signature.getInput(operand)
             : signature.getResult(operand - numArguments());
}

bool KernelInterface::isWritten(unsigned operand) const {
  return operand >= numArguments() || llvm::is_contained(written, operand);
}

std::vector<Parameter> KernelInterface::parameters() const {
  std::vector<Parameter> all;
  for (unsigned operand :
       llvm::seq(numArguments() + signature.getNumResults())) {
    Type type = typeOf(operand);
    bool byValue = !isa<ShapedType>(type) && operand < numArguments();
    all.push_back(
        {byValue ? Parameter::Kind::Scalar : Parameter::Kind::Data, operand});
    auto addDynamic = [&](Parameter::Kind kind, ArrayRef<int64_t> numbers) {
      for (auto [dim, number] : llvm::enumerate(numbers))
        if (ShapedType::isDynamic(number))
          all.push_back({kind, operand, static_cast<unsigned>(dim)});
    };
    addDynamic(Parameter::Kind::Extent, shapeOf(type));
    if (auto buffer = dyn_cast<MemRefType>(type);
        buffer && !buffer.getLayout().isIdentity())
      addDynamic(Parameter::Kind::Stride, buffer.getStridesAndOffset().first);
  }
  if (takesStream)
    all.push_back({Parameter::Kind::Stream, 0});
  return all;
}

static ArrayRef<int64_t> numbers(Operation *op, StringRef name) {
  auto attribute = op->getAttrOfType<DenseI64ArrayAttr>(name);
  return attribute ? attribute.asArrayRef() : ArrayRef<int64_t>();
}

std::vector<KernelInterface> tile::readInterfaces(ModuleOp lowered) {
  std::vector<KernelInterface> kernels;
  for (auto function : lowered.getOps<LLVM::LLVMFuncOp>()) {
    auto signature = function->getAttrOfType<TypeAttr>(kSignatureAttr);
    if (!signature)
      continue;
    KernelInterface &kernel = kernels.emplace_back();
    kernel.symbol = function.getName();
    kernel.signature = cast<FunctionType>(signature.getValue());
    for (StringRef name : function->getAttrOfType<ArrayAttr>(kNamesAttr)
                              .getAsValueRange<StringAttr>())
      kernel.names.push_back(name.str());
    kernel.written = numbers(function, kWrittenAttr);
    for (ArrayRef<int64_t> pairs = numbers(function, kInPlaceAttr);
         !pairs.empty(); pairs = pairs.drop_front(2))
      kernel.inPlace.emplace_back(pairs[0], pairs[1]);
    for (auto error : function->getAttrOfType<ArrayAttr>(kErrorsAttr)
                          .getAsRange<ArrayAttr>())
      kernel.errors.push_back({cast<StringAttr>(error[0]).str(),
                               cast<LocationAttr>(error[1]),
                               cast<BoolAttr>(error[2]).getValue()});
    kernel.takesStream = function->hasAttr(kStreamAttr);
    kernel.usesThreads = function->hasAttr(kThreadsAttr);
    kernel.isShapeFunction = function->hasAttr(kShapesAttr);
  }
  return kernels;
}
