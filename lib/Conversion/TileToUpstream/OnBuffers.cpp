#include "OnBuffers.h"

#include "../LinalgToLoops/FusedLoops.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Conversion/LaneOrder.h"
#include "tile/Conversion/Passes.h"
#include "tile/Dialect/Tile/Expansion.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

/// In loop order the stages are right one after another, on a real accumulator.
static void runStagesInTurn(FusedOp fused, const Nest &nest) {
  ScalarBuilder b(fused);
  IRMapping mapping;
  mapping.map(fused.getBody()->getArguments(), fused->getOperands());
  for (Value accumulator : fused.getAccumulators()) {
    auto type = cast<MemRefType>(accumulator.getType());
    Values extents;
    for (unsigned loop : llvm::seq(nest.numParallel))
      if (auto [array, dim] = nest.extentSource(loop); type.isDynamicDim(loop))
        extents.push_back(createExtent(b, b.getLoc(), array, dim));
    mapping.map(
        accumulator,
        b.make<memref::AllocOp>(
            MemRefType::get(type.getShape(), type.getElementType()), extents));
  }
  for (Operation &stage : *fused.getBody())
    b.clone(stage, mapping);
}

/// Tile shares one set of lanes on the stack, which a parallel loop could not.
static void runInLanes(FusedOp fused, const Nest &nest) {
  ScalarBuilder b(fused);
  Operation *start = b.index(0).getDefiningOp();
  emitFusedLoops(fused, nest);
  b.setInsertionPoint(start);
  DenseMap<Operation *, Value> own;
  for (Operation *op = start; op != fused; op = op->getNextNode())
    op->walk([&](Operation *inner) {
      for (OpOperand &use : inner->getOpOperands()) {
        auto lanes = use.get().getDefiningOp<memref::AllocaOp>();
        if (!lanes || !isLaneBuffer(lanes))
          continue;
        if (!own.contains(lanes))
          own[lanes] = b.make<memref::AllocOp>(lanes.getType());
        use.set(own[lanes]);
      }
    });
  for (Operation *lanes : own.keys())
    if (lanes->use_empty())
      lanes->erase();
  start->erase();
}

void tile::spellOut(RewriterBase &rewriter, FusedOp fused) {
  Nest nest = *Nest::read(fused);
  (nest.laneOrder ? runInLanes : runStagesInTurn)(fused, nest);
  rewriter.eraseOp(fused);
}

/// Copies the part of the window that lies inside its buffer.
static void copyInside(ScalarBuilder &b, WindowOp window, Value whole,
                       bool toBuffer) {
  using Numbers = SmallVector<OpFoldResult>;
  Numbers inBuffer, inWindow, sizes;
  Value zero = b.index(0), overlaps = b.integer(b.getI1Type(), 1);
  for (auto [dim, offset, size] :
       llvm::enumerate(window.getOffsets(), window.getType().getShape())) {
    Value extent = createExtent(b, b.getLoc(), window.getBuffer(),
                                static_cast<int64_t>(dim));
    // Once the offset is this near, no sum overflows.
    Value near = b.min(b.max(offset, b.index(-size)), extent);
    Value first = b.max(near, zero);
    Value length = b.sub(b.min(b.add(near, b.index(size)), extent), first);
    overlaps = b.both(b.less(zero, length), overlaps);
    inBuffer.push_back(first);
    inWindow.push_back(b.sub(first, near));
    sizes.push_back(length);
  }
  b.ifThen(overlaps, [&] {
    Numbers steps(sizes.size(), b.getIndexAttr(1));
    Value outer = b.make<memref::SubViewOp>(window.getBuffer(), inBuffer, sizes,
                                            steps),
          inner = b.make<memref::SubViewOp>(whole, inWindow, sizes, steps);
    b.make<memref::CopyOp>(toBuffer ? inner : outer, toBuffer ? outer : inner);
  });
}

/// Each op that uses the window works on a copy of its own.
void tile::spellOut(RewriterBase &rewriter, WindowOp window) {
  for (OpOperand &use : llvm::make_early_inc_range(window->getUses())) {
    Operation *user = use.getOwner();
    ScalarBuilder b(user);
    Value copy = b.make<memref::AllocOp>(window.getType());
    use.set(copy);
    auto structured = dyn_cast<DestinationStyleOpInterface>(user);
    bool isTarget = isa<memref::CopyOp>(user) && use.getOperandNumber() == 1;
    if (!isTarget) {
      b.make<linalg::FillOp>(b.zero(window.getType().getElementType()), copy);
      copyInside(b, window, copy, /*toBuffer=*/false);
    }
    b.setInsertionPointAfter(user);
    if (isTarget || (structured && structured.isDpsInit(&use)))
      copyInside(b, window, copy, /*toBuffer=*/true);
  }
  rewriter.eraseOp(window);
}

namespace {

struct Expansion : ExpansionInterface {
  using ExpansionInterface::ExpansionInterface;

  void expand(RewriterBase &rewriter, Operation *op) const override {
    if (auto fused = dyn_cast<FusedOp>(op))
      spellOut(rewriter, fused);
    else
      spellOut(rewriter, cast<WindowOp>(op));
  }
};

} // namespace

void tile::registerExpansions(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, TileDialect *dialect) {
    context->loadDialect<scf::SCFDialect>();
    dialect->addInterfaces<Expansion>();
  });
}
