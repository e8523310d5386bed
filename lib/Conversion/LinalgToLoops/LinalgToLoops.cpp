#include "tile/Conversion/Passes.h"

#include "Print.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "tile/Conversion/LaneOrder.h"
#include "tile/Conversion/Outline.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Extents.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTTOLOOPSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

/// The definition of tile.fused, as the plainest loops that meet it.
class FusedLoops {
public:
  FusedLoops(Operation *op, const Nest &nest) : op(op), nest(nest), b(op) {}

  void emit();

private:
  Values indicesOf(const Access &access, ValueRange loops);
  Values run(const Stage &stage, ValueRange loops, ValueRange acc = {});
  Values reduceInLoopOrder(Values loops, ValueRange acc);
  Values reduceInLaneOrder(ValueRange outer, ValueRange start);

  Operation *op;
  const Nest &nest;
  ScalarBuilder b;
  Values extents;
};

} // namespace

Values FusedLoops::indicesOf(const Access &access, ValueRange loops) {
  return llvm::map_to_vector(access.map.getResults(), [&](AffineExpr expr) {
    return affine::expandAffineExpr(b, b.getLoc(), expr, loops, {});
  });
}

Values FusedLoops::run(const Stage &stage, ValueRange loops, ValueRange acc) {
  Values elements;
  for (const Access &read : stage.reads) {
    Values indices = indicesOf(read, loops);
    elements.push_back(read.isIndex()
                           ? indices.front()
                           : b.make<memref::LoadOp>(read.array, indices));
  }
  return stage.instantiate(b, elements, acc);
}

Values FusedLoops::reduceInLoopOrder(Values loops, ValueRange acc) {
  if (loops.size() == extents.size())
    return run(nest.step, loops, acc);
  return b.forLoop(b.index(0), extents[loops.size()], b.index(1), acc,
                   [&](Value i, ValueRange carried) {
                     loops.push_back(i);
                     return reduceInLoopOrder(loops, carried);
                   });
}

Values FusedLoops::reduceInLaneOrder(ValueRange outer, ValueRange start) {
  ValueRange inner = ValueRange(extents).drop_front(outer.size());
  Value count = productOf(b, inner);
  auto load = [&](ValueRange lanes, Value i) {
    return llvm::map_to_vector(lanes, [&](Value buffer) -> Value {
      return b.make<memref::LoadOp>(buffer, i);
    });
  };
  auto store = [&](ValueRange values, ValueRange lanes, Value i) {
    for (auto [value, buffer] : llvm::zip(values, lanes))
      b.make<memref::StoreOp>(value, buffer, i);
  };
  auto fill = [&](ValueRange lanes, ValueRange values) {
    b.forEach(b.index(kLanes),
              [&](ValueRange i) { store(values, lanes, i[0]); });
  };
  auto fold = [&](ValueRange lanes) {
    for (int64_t half = kLanes / 2; half >= 1; half /= 2)
      b.forEach(b.index(half), [&](ValueRange i) {
        Values low = load(lanes, i[0]);
        Values high = load(lanes, b.add(i[0], b.index(half)));
        store(nest.combiner.combine(b, low, high), lanes, i[0]);
      });
    return load(lanes, b.index(0));
  };
  auto reduceBlock = [&](ValueRange lanes, Value first, Value length) {
    fill(lanes, start);
    b.forEach(length, [&](ValueRange i) {
      Values loops(outer);
      loops.append(delinearize(b, b.add(first, i[0]), inner));
      Value lane = b.rem(i[0], b.index(kLanes));
      store(run(nest.step, loops, load(lanes, lane)), lanes, lane);
    });
    return fold(lanes);
  };
  return emitLaneOrder(b, op, start.getTypes(), nest.combiner, count,
                       {reduceBlock, fill, fold});
}

void FusedLoops::emit() {
  for (unsigned loop : llvm::seq(nest.numLoops())) {
    auto [array, dim] = nest.extentSource(loop);
    extents.push_back(createExtent(b, b.getLoc(), array, dim));
  }
  b.forEach(ValueRange(extents).take_front(nest.numParallel),
            [&](ValueRange loops) {
              Values acc = run(nest.start, loops);
              acc = nest.laneOrder ? reduceInLaneOrder(loops, acc)
                                   : reduceInLoopOrder(loops, acc);
              for (auto [write, element] :
                   llvm::zip(nest.finish.writes, run(nest.finish, loops, acc)))
                b.make<memref::StoreOp>(element, write.array,
                                        indicesOf(write, loops));
            });
}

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
    FusedLoops(op, *nest).emit();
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
