// The constant parts of a function are copied into a kernel of their own, which
// is compiled for this machine and called. Every target gives the host's bits,
// so no second definition of the arithmetic is needed.

#include "FoldConstants.h"

#include "ConstantParts.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Constants.h"
#include "tile/Transforms/Scalars.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"

using namespace tile;

static constexpr llvm::StringLiteral kKernel = "constant_parts";
static constexpr llvm::StringLiteral kEntry = "compute_constant_parts";

static CompileOptions evaluationOptions(StringRef tensorCores) {
  CompileOptions options;
  options.target = Target::Reference;
  options.march = "native";
  options.foldConstants = false;
  options.tensorCores = tensorCores;
  return options;
}

/// The ops that the stored values come from.
static DenseSet<Operation *> sliceOf(const ConstantParts &parts) {
  DenseSet<Operation *> slice;
  for (Value value : parts.stored)
    slice.insert(value.getDefiningOp());
  for (Operation *op : llvm::reverse(parts.ops))
    if (slice.contains(op))
      for (Value input : inputsOf(op))
        slice.insert(input.getDefiningOp());
  return slice;
}

/// Large constants become arguments, whose addresses are added to `pointers`.
static OwningOpRef<ModuleOp>
createKernel(Location loc, const ConstantParts &parts,
             const DenseSet<Operation *> &slice,
             SmallVectorImpl<const void *> &pointers) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  ScalarBuilder b(loc, module->getBody(), module->getBody()->begin());
  auto kernel = b.make<func::FuncOp>(kKernel, b.getFunctionType({}, {}));
  Block *body = kernel.addEntryBlock();
  b.setInsertionPointToStart(body);
  IRMapping mapping;
  for (Operation *op : parts.ops) {
    if (!slice.contains(op))
      continue;
    DenseResourceElementsAttr weights;
    if (!matchPattern(op, m_Constant(&weights))) {
      b.clone(*op, mapping);
      continue;
    }
    mapping.map(op->getResult(0), body->addArgument(weights.getType(), loc));
    pointers.push_back(dataOf(weights).data());
  }
  auto exit = b.make<func::ReturnOp>(llvm::map_to_vector(
      parts.stored, [&](Value value) { return mapping.lookup(value); }));
  kernel.setType(
      b.getFunctionType(body->getArgumentTypes(), exit.getOperandTypes()));
  return module;
}

/// Adds a function of no parameters that calls the kernel on these addresses.
static void addEntry(llvm::Module &module, ArrayRef<const void *> pointers) {
  llvm::IRBuilder<> b(module.getContext());
  auto *entry = llvm::Function::Create(
      llvm::FunctionType::get(b.getInt32Ty(), /*isVarArg=*/false),
      llvm::Function::ExternalLinkage, kEntry, module);
  b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  b.CreateRet(b.CreateCall(
      module.getFunction(kKernel),
      llvm::map_to_vector(pointers, [&](const void *pointer) {
        return b.CreateIntToPtr(
            b.getInt64(reinterpret_cast<uintptr_t>(pointer)), b.getPtrTy());
      })));
}

static llvm::Expected<int> callEntry(StringRef object) {
  std::unique_ptr<llvm::orc::LLJIT> engine;
  llvm::orc::ExecutorAddr entry;
  if (llvm::Error error = llvm::orc::LLJITBuilder().create().moveInto(engine))
    return error;
  if (llvm::Error error =
          engine->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)))
    return error;
  if (llvm::Error error = engine->lookup(kEntry).moveInto(entry))
    return error;
  return entry.toPtr<int()>()();
}

/// A failure goes unreported: the ops then stay, and fail where they stand.
static bool evaluate(ModuleOp kernel, ArrayRef<const void *> pointers,
                     const CompileOptions &options) {
  ScopedDiagnosticHandler silence(kernel.getContext(), [](Diagnostic &) {});
  std::unique_ptr<Compilation> compilation =
      Compilation::create(kernel, options);
  if (!compilation)
    return false;
  FailureOr<std::string> object =
      compilation->emit(Output::Object, [&](llvm::Module &module) {
        addEntry(module, pointers);
      });
  return succeeded(object) && llvm::expectedToOptional(callEntry(*object)) == 0;
}

/// A splat becomes a loop, so that its size never shows in the object.
static Value createConstant(ScalarBuilder &b, Type type, AsmResourceBlob data) {
  auto tile = RankedTensorType::get(shapeOf(type), getElementTypeOrSelf(type));
  ElementsAttr array = createArray(tile, std::move(data));
  auto splat = dyn_cast<SplatElementsAttr>(array);
  if (!splat)
    return b.make<arith::ConstantOp>(array);
  Value element = b.make<arith::ConstantOp>(splat.getSplatValue<TypedAttr>());
  if (type != tile)
    return element;
  Value empty = b.make<tensor::EmptyOp>(tile, ValueRange());
  return b.make<linalg::FillOp>(element, empty).getResult(0);
}

static void fold(func::FuncOp function, const CompileOptions &options) {
  ConstantParts parts = ConstantParts::of(function);
  if (parts.stored.empty())
    return;
  DenseSet<Operation *> slice = sliceOf(parts);
  SmallVector<const void *> pointers;
  OwningOpRef<ModuleOp> kernel =
      createKernel(function.getLoc(), parts, slice, pointers);
  std::vector<AsmResourceBlob> results;
  for (Value value : parts.stored)
    pointers.push_back(
        results.emplace_back(allocateArray(value.getType())).getData().data());
  if (!evaluate(*kernel, pointers, options))
    return;
  for (auto [value, data] : llvm::zip(parts.stored.takeVector(), results)) {
    ScalarBuilder b(value.getDefiningOp());
    value.replaceAllUsesWith(
        createConstant(b, value.getType(), std::move(data)));
  }
  // The checks in these ops have passed, so they can go too.
  for (Operation *op : llvm::reverse(parts.ops))
    if (slice.contains(op) && op->use_empty())
      op->erase();
}

namespace {

struct FoldConstants : PassWrapper<FoldConstants, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FoldConstants)

  FoldConstants() = default;
  FoldConstants(const FoldConstants &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "tile-fold-constants"; }
  StringRef getDescription() const override {
    return "Compute what depends only on constants, with the same bits";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager passes(ModuleOp::getOperationName());
    buildPipeline(passes, evaluationOptions(tensorCores));
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      fold(function, evaluationOptions(tensorCores));
  }

  Option<std::string> tensorCores{
      *this, "tensor-cores",
      llvm::cl::desc("Whose arithmetic 16-bit matmuls have: ampere or hopper")};
};

} // namespace

std::unique_ptr<Pass> tile::createFoldConstantsPass(StringRef tensorCores) {
  auto pass = std::make_unique<FoldConstants>();
  pass->tensorCores = tensorCores.str();
  return pass;
}
