#include "Call.h"

#include "tile/Conversion/Targets.h"
#include "tile/Transforms/Limits.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

using namespace tile;

namespace {

/// Where a strided memref's elements lie in its buffer, counted in elements.
struct Placement {
  Shape strides;
  int64_t first = 0, size = 0;
};

} // namespace

/// A dynamic stride gets a gap, so that a kernel that ignores it goes wrong.
static std::optional<Placement> placementOf(Type type,
                                            ArrayRef<int64_t> shape) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || buffer.getLayout().isIdentity())
    return std::nullopt;
  Placement placement{Shape(buffer.getStridesAndOffset().first), 0, 1};
  auto reach = [&](size_t dim) {
    int64_t stride = placement.strides[dim];
    auto span = static_cast<int64_t>(std::min<uint64_t>(
        kMaxElements, llvm::SaturatingMultiply<uint64_t>(
                          llvm::AbsoluteValue(stride),
                          std::max<int64_t>(shape[dim] - 1, 0))));
    placement.first += stride < 0 ? span : 0;
    placement.size += span;
  };
  for (size_t dim : llvm::seq(shape.size()))
    if (ShapedType::isStatic(placement.strides[dim]))
      reach(dim);
  for (size_t dim = shape.size(); dim-- > 0;)
    if (ShapedType::isDynamic(placement.strides[dim])) {
      placement.strides[dim] = placement.size + 1;
      reach(dim);
    }
  if (llvm::is_contained(shape, 0))
    placement.first = placement.size = 0;
  return placement;
}

bool Call::fitsInMemory(Type type, const Array &array) {
  std::optional<Placement> placement = placementOf(type, array.shape);
  return !placement || Array::fitsInMemory(placement->size *
                                           Array::elementBytes(array.element));
}

Call::Call(const KernelInterface &kernel, ArrayRef<Array> inputs,
           MutableArrayRef<Array> outputs)
    : kernel(kernel) {
  // No target writes to a buffer that is not marked writable.
  for (const Array &input : inputs)
    operands.push_back(const_cast<Array *>(&input));
  for (Array &result : outputs.drop_back(kernel.written.size()))
    operands.push_back(&result);
  for (auto [position, copy] :
       llvm::zip(kernel.written, outputs.take_back(kernel.written.size())))
    operands[position] = &copy;

  for (const Parameter &parameter : kernel.parameters()) {
    if (parameter.kind == Parameter::Kind::Stream) {
      words.push_back({0});
      continue;
    }
    Array &array = *operands[parameter.operand];
    std::optional<Placement> placement =
        placementOf(kernel.typeOf(parameter.operand), array.shape);
    if (parameter.kind != Parameter::Kind::Data) {
      words.push_back({parameter.kind == Parameter::Kind::Scalar ? array.bits(0)
                       : placement && parameter.kind == Parameter::Kind::Stride
                           ? placement->strides[parameter.dim]
                           : array.shape[parameter.dim]});
      continue;
    }
    size_t width = Array::elementBytes(array.element);
    words.push_back({placement ? placement->first * width : 0,
                     static_cast<int64_t>(buffers.size())});
    std::string &bytes =
        placement ? spreadOut.emplace_back(placement->size * width, '\xFF')
                  : array.bytes;
    Buffer &buffer =
        buffers.emplace_back(Buffer{{bytes.data(), bytes.size()},
                                    kernel.isWritten(parameter.operand),
                                    parameter.operand});
    if (placement)
      forEachOffset(
          array.shape, placement->strides, [&](size_t i, int64_t offset) {
            std::memcpy(&buffer.bytes[(placement->first + offset) * width],
                        &array.bytes[i * width], width);
          });
  }
}

std::vector<uint64_t> Call::wordsAt(ArrayRef<char *> addresses) const {
  std::vector<uint64_t> values;
  values.reserve(words.size());
  for (Word word : words)
    values.push_back(
        word.buffer < 0
            ? word.value
            : reinterpret_cast<uintptr_t>(addresses[word.buffer] + word.value));
  return values;
}

void Call::collect() {
  for (Buffer &buffer : buffers) {
    if (!buffer.isWritable)
      continue;
    Array &array = *operands[buffer.operand];
    size_t width = Array::elementBytes(array.element);
    if (std::optional<Placement> placement =
            placementOf(kernel.typeOf(buffer.operand), array.shape))
      forEachOffset(
          array.shape, placement->strides, [&](size_t i, int64_t offset) {
            std::memcpy(&array.bytes[i * width],
                        &buffer.bytes[(placement->first + offset) * width],
                        width);
          });
  }
}

void tile::keepOnlyPackedEntry(llvm::Module &module,
                               const KernelInterface &kernel) {
  for (llvm::Function &function : llvm::make_early_inc_range(module))
    if (function.use_empty() && function.getName() != kernel.symbol)
      function.eraseFromParent();
  for (llvm::GlobalVariable &global :
       llvm::make_early_inc_range(module.globals()))
    if (global.isConstant() && global.hasLocalLinkage() && global.use_empty())
      global.eraseFromParent();
  // The JIT looks this up, to unload the kernels.
  if (llvm::GlobalValue *loaded = module.getNamedValue(kDeviceModuleSymbol))
    loaded->setLinkage(llvm::GlobalValue::ExternalLinkage);
  llvm::Function *callee = module.getFunction(kernel.symbol);
  llvm::IRBuilder<> b(module.getContext());
  llvm::Function *entry = llvm::Function::Create(
      llvm::FunctionType::get(b.getInt32Ty(), b.getPtrTy(), /*isVarArg=*/false),
      llvm::Function::ExternalLinkage, kPackedEntry, module);
  entry->addRetAttr(llvm::Attribute::SExt);
  b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  SmallVector<llvm::Value *> arguments;
  for (llvm::Argument &parameter : callee->args())
    arguments.push_back(
        b.CreateLoad(parameter.getType(),
                     b.CreateConstGEP1_64(b.getInt64Ty(), entry->getArg(0),
                                          parameter.getArgNo())));

  // These hints do nothing, but tell the QEMU plugin what to count.
  auto hint = [&](StringRef instruction) {
    if (module.getTargetTriple().isRISCV())
      b.CreateCall(
          llvm::InlineAsm::get(llvm::FunctionType::get(b.getVoidTy(), false),
                               instruction, "~{memory}",
                               /*hasSideEffects=*/true));
  };
  hint("slti x0, x0, 1");
  llvm::Value *code = b.CreateCall(callee, arguments);
  hint("slti x0, x0, 2");
  b.CreateRet(code);
}
