#include "tile/Conversion/Passes.h"

#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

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

/// Upstream's pass makes a module for each kernel, and so a load for each.
static void outline(gpu::LaunchOp launch, gpu::GPUModuleOp kernels,
                    const Twine &name) {
  localizeConstants(launch);
  SmallVector<Value> operands;
  gpu::GPUFuncOp kernel = outlineKernelFunc(launch, name.str(), operands);
  kernels.push_back(kernel);
  OpBuilder builder(launch);
  for (NamedAttribute attribute : launch->getDiscardableAttrs())
    kernel->setAttr(attribute.getName(), attribute.getValue());
  gpu::LaunchFuncOp::create(builder, launch.getLoc(), kernel,
                            launch.getGridSizeOperandValues(),
                            launch.getBlockSizeOperandValues(),
                            launch.getDynamicSharedMemorySize(), operands);
  launch.erase();
}

namespace {

struct OutlineKernels : tile::impl::OutlineKernelsPassBase<OutlineKernels> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto builder = OpBuilder::atBlockEnd(module.getBody());
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    builder.getUnitAttr());
    auto kernels =
        gpu::GPUModuleOp::create(builder, module.getLoc(), "__tile_kernels");

    // Numbers make names that PTX accepts, whatever the source's were.
    unsigned count = 0;
    DenseMap<StringAttr, StringAttr> renamed;
    for (auto constant : module.getOps<memref::GlobalOp>()) {
      StringAttr name =
          builder.getStringAttr("__tile_constant_" + Twine(count++));
      renamed[constant.getSymNameAttr()] = name;
      constant.setSymNameAttr(name);
      memref::GlobalOp copy = constant.clone();
      copy.setPublic();
      copy.setAlignment(16);
      kernels.push_back(copy);
    }
    module.walk([&](memref::GetGlobalOp use) {
      use.setNameAttr(
          FlatSymbolRefAttr::get(renamed.lookup(use.getNameAttr().getAttr())));
    });
    for (auto function : module.getOps<func::FuncOp>()) {
      count = 0;
      function.walk([&](gpu::LaunchOp launch) {
        outline(launch, kernels,
                "tile_" + function.getName() + "_" + Twine(count++));
      });
    }
  }
};

} // namespace
