#include "tile/Conversion/Passes.h"

#include "FusedLoops.h"
#include "Print.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "tile/Conversion/Outline.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTTOLOOPSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

/// An empty array may have far more rows than a loop could step through.
static void skipIfEmpty(DestinationStyleOpInterface op) {
  auto type = op.getNumDpsInits() == 0
                  ? nullptr
                  : dyn_cast<MemRefType>(op.getDpsInits()[0].getType());
  if (!type || type.getRank() < 2)
    return;
  ScalarBuilder b(op);
  Value hasElements = b.integer(b.getI1Type(), 1);
  for (int64_t dim : llvm::seq<int64_t>(1, type.getRank()))
    hasElements =
        b.both(b.less(b.index(0),
                      createExtent(b, op.getLoc(), op.getDpsInits()[0], dim)),
               hasElements);
  if (getConstantIntValue(hasElements).value_or(0) == 0)
    op->moveBefore(b.make<scf::IfOp>(hasElements).thenYield());
}

static void lowerNest(Operation *op) {
  IRRewriter rewriter(op);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    if (failed(linalg::linalgOpToLoops(rewriter, structured)))
      return;
  } else if (std::optional<Nest> nest = Nest::read(op)) {
    emitFusedLoops(op, *nest);
  }
  op->erase();
}

namespace {

struct ConvertToLoops : tile::impl::ConvertToLoopsPassBase<ConvertToLoops> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    llvm::MapVector<func::FuncOp, SmallVector<Operation *>> nestsOf;
    module.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa<linalg::LinalgOp, FusedOp, PrintOp>(op) ||
          llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
        return WalkResult::advance();
      if (auto print = dyn_cast<PrintOp>(op))
        lowerPrint(print, symbols);
      else
        nestsOf[op->getParentOfType<func::FuncOp>()].push_back(op);
      return WalkResult::skip();
    });

    Outliner outliner(symbols);
    bool hasDevice =
        module->hasAttr(gpu::GPUDialect::getContainerModuleAttrName());
    for (const auto &[function, nests] : nestsOf)
      for (Operation *op : nests) {
        scf::ExecuteRegionOp scope;
        if (nests.size() > kFewNests && !hasDevice && function &&
            function->getParentOp() == module) {
          ScalarBuilder b(op);
          scope = createScope(
              b, [&] { op->moveBefore(b.getBlock(), b.getInsertionPoint()); });
        }
        skipIfEmpty(cast<DestinationStyleOpInterface>(op));
        lowerNest(op);
        if (scope)
          outliner.outline(scope, nests.size());
      }
  }
};

} // namespace
