#include "FusedLoops.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Conversion/LaneOrder.h"
#include "tile/Transforms/Extents.h"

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
  extents = createExtents(b, nest);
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

void tile::emitFusedLoops(Operation *op, const Nest &nest) {
  FusedLoops(op, nest).emit();
}
