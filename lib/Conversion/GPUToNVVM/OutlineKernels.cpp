#include "tile/Conversion/Passes.h"

#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

#include <unordered_map>

namespace tile {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Other values from outside become operands. Upstream's sinking would visit
/// each use of a constant in the function, once for every launch.
static void localizeConstants(gpu::LaunchOp launch) {
  auto builder = OpBuilder::atBlockBegin(&launch.getBody().front());
  DenseMap<Value, Value> copies;
  visitUsedValuesDefinedAbove(launch.getBody(), [&](OpOperand *use) {
    Operation *constant = use->get().getDefiningOp();
    if (!constant || !matchPattern(constant, m_Constant()))
      return;
    Value &copy = copies[use->get()];
    if (!copy)
      copy = builder.clone(*constant)->getResult(0);
    use->set(copy);
  });
}

/// Only the host knows where the runtime put a constant array, so a kernel gets
/// each as an operand.
static void hoistArrays(gpu::LaunchOp launch) {
  DenseMap<Attribute, Value> hoisted;
  launch.walk([&](memref::GetGlobalOp use) {
    auto [known, isNew] = hoisted.try_emplace(use.getNameAttr(), use);
    if (isNew)
      return use->moveBefore(launch);
    use.replaceAllUsesWith(known->second);
    use.erase();
  });
}

/// The object holds the arrays only for the runtime to upload, so it exports
/// none and drops those that nothing reads.
static void hideArrays(ModuleOp module) {
  DenseMap<StringAttr, SmallVector<memref::GetGlobalOp>> uses;
  for (auto function : module.getOps<func::FuncOp>())
    function.walk([&](memref::GetGlobalOp use) {
      uses[use.getNameAttr().getAttr()].push_back(use);
    });
  unsigned count = 0;
  for (auto array :
       llvm::make_early_inc_range(module.getOps<memref::GlobalOp>())) {
    auto found = uses.find(array.getSymNameAttr());
    if (found == uses.end()) {
      array.erase();
      continue;
    }
    // This cannot be the name of a C function, whatever its prefix.
    array.setSymName(("__tile_constant_" + Twine(count++)).str());
    array.setPrivate();
    for (memref::GetGlobalOp use : found->second)
      use.setName(array.getSymName());
  }
}

namespace {

/// One module for all kernels, in which equal ones share a function. Upstream's
/// pass makes a module for each kernel, and so a load for each.
class KernelSet {
public:
  explicit KernelSet(gpu::GPUModuleOp module) : module(module) {}

  void outline(gpu::LaunchOp launch, const Twine &name);

private:
  gpu::GPUFuncOp insert(gpu::GPUFuncOp kernel, const Twine &name);

  gpu::GPUModuleOp module;
  std::unordered_map<size_t, SmallVector<gpu::GPUFuncOp, 1>> byHash;
};

} // namespace

/// Covers all but which value each operand is.
static size_t hashOf(gpu::GPUFuncOp kernel) {
  llvm::hash_code hash(0);
  kernel.walk([&](Operation *op) {
    hash =
        llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                     op, OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

/// Takes `kernel`, and returns it or an equal one.
gpu::GPUFuncOp KernelSet::insert(gpu::GPUFuncOp kernel, const Twine &name) {
  SmallVector<gpu::GPUFuncOp, 1> &candidates = byHash[hashOf(kernel)];
  for (gpu::GPUFuncOp known : candidates) {
    kernel.setName(known.getName());
    if (OperationEquivalence::isEquivalentTo(
            known, kernel, OperationEquivalence::IgnoreLocations)) {
      kernel.erase();
      return known;
    }
  }
  kernel.setName(name.str());
  module.push_back(kernel);
  return candidates.emplace_back(kernel);
}

void KernelSet::outline(gpu::LaunchOp launch, const Twine &name) {
  hoistArrays(launch);
  localizeConstants(launch);
  SmallVector<Value> operands;
  // The hash covers the name, so all have the same one at first.
  gpu::GPUFuncOp kernel = outlineKernelFunc(launch, "kernel", operands);
  for (NamedAttribute attribute : launch->getDiscardableAttrs())
    kernel->setAttr(attribute.getName(), attribute.getValue());
  OpBuilder builder(launch);
  gpu::LaunchFuncOp::create(builder, launch.getLoc(), insert(kernel, name),
                            launch.getGridSizeOperandValues(),
                            launch.getBlockSizeOperandValues(),
                            launch.getDynamicSharedMemorySize(), operands);
  launch.erase();
}

namespace {

struct OutlineKernels : tile::impl::OutlineKernelsPassBase<OutlineKernels> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    // The verifier searches for it from the top, once for every launch.
    auto builder = OpBuilder::atBlockBegin(module.getBody());
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    builder.getUnitAttr());
    KernelSet kernels(
        gpu::GPUModuleOp::create(builder, module.getLoc(), "__tile_kernels"));
    for (auto function : module.getOps<func::FuncOp>()) {
      unsigned count = 0;
      function.walk([&](gpu::LaunchOp launch) {
        kernels.outline(launch,
                        "tile_" + function.getName() + "_" + Twine(count++));
      });
    }
    hideArrays(module);
  }
};

} // namespace
