#include "MarkUnits.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/Targets.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"

using namespace tile;

/// The one with the most loops of steps; the first of equals.
static std::optional<Nest> heaviestNestIn(Operation *grid) {
  std::optional<Nest> heaviest;
  grid->walk<WalkOrder::PreOrder>([&](Operation *op) {
    std::optional<Nest> nest = Nest::read(op);
    if (!nest)
      return WalkResult::advance();
    if (!heaviest || nest->numReduction > heaviest->numReduction)
      heaviest = nest;
    return WalkResult::skip();
  });
  return heaviest;
}

/// Such as "model.mlir:12: reduction 128x384 over 1536".
static std::string describe(Operation *op) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (auto place = op->getLoc()->findInstanceOf<FileLineColLoc>())
    os << place.getFilename().getValue() << ':' << place.getLine() << ": ";
  std::optional<Nest> nest = Nest::read(op);
  if (isa<scf::ForallOp>(op)) {
    nest = heaviestNestIn(op);
    os << (nest ? "grid of " : "grid");
  } else if (!nest) {
    os << op->getName();
  }
  if (!nest)
    return text;
  os << (nest->reduces() ? "reduction" : "elementwise");
  for (unsigned loop : llvm::seq(nest->numLoops())) {
    os << (loop == nest->numParallel ? " over " : loop == 0 ? " " : "x");
    auto [array, dim] = nest->extentSource(loop);
    auto [unknown, extent] = traceExtent(array, dim);
    os << (unknown ? "?" : std::to_string(extent));
  }
  return text;
}

namespace {

struct MarkUnits : PassWrapper<MarkUnits, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MarkUnits)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<Operation *> units;
    module.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa<DestinationStyleOpInterface, memref::CopyOp>(op))
        return WalkResult::advance();
      units.push_back(op);
      return WalkResult::skip();
    });
    auto top = OpBuilder::atBlockBegin(module.getBody());
    auto enter = LLVM::LLVMFuncOp::create(
        top, module.getLoc(), kEnterUnitSymbol,
        LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(&getContext()),
                                    LLVM::LLVMPointerType::get(&getContext())));
    for (auto [number, unit] : llvm::enumerate(units)) {
      ScalarBuilder b(unit);
      b.make<LLVM::CallOp>(
          enter, LLVM::createGlobalString(
                     b.getLoc(), b, ("__tile_unit" + Twine(number)).str(),
                     describe(unit) + '\0', LLVM::Linkage::Private));
    }
  }
};

} // namespace

std::unique_ptr<Pass> tile::createMarkUnitsPass() {
  return std::make_unique<MarkUnits>();
}
