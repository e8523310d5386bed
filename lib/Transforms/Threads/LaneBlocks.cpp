#include "LaneBlocks.h"

#include "../Support/Slices.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace tile;

bool tile::canSplitIntoBlocks(const Nest &nest) {
  return nest.laneOrder && nest.numParallel == 0 && nest.numReduction != 0 &&
         (nest.numReduction == 1 ||
          llvm::none_of(nest.step.reads,
                        [](const Access &read) { return read.isIndex(); }));
}

/// Whether a run of the last loop goes on through the others.
static bool isOneRun(const Access &read) {
  auto type = cast<MemRefType>(read.array.getType());
  return read.map.getNumDims() == 1 || read.map.isConstant() ||
         (type.getLayout().isIdentity() && read.map.isIdentity());
}

static Access wholeVector(Value vector) {
  return {vector, AffineMap::getMultiDimIdentityMap(1, vector.getContext()),
          Value()};
}

/// A vector of the `length` terms that `read` gives from number `first` on.
static Value termsOf(ScalarBuilder &b, const Access &read, ValueRange extents,
                     Value first, Value length) {
  if (isOneRun(read)) {
    Values indices(extents.size(), b.index(0));
    indices.back() = first;
    return createRun(b, read, indices, length);
  }
  // Blocks start anywhere in a row, so they are gathered a row at a time.
  Access terms = wholeVector(b.make<memref::AllocOp>(
      MemRefType::get(kLaneBlock, read.element.getType())));
  b.whileLoop(
      b.index(0), [&](ValueRange done) { return b.less(done[0], length); },
      [&](ValueRange done) {
        Values indices = delinearize(b, b.add(first, done[0]), extents);
        Value count = b.min(b.sub(length, done[0]),
                            b.sub(extents.back(), indices.back()));
        Value row = createRun(b, read, indices, count);
        linalg::makeMemRefCopyOp(b, b.getLoc(), row,
                                 createRun(b, terms, done, count));
        return Values{b.add(done[0], count)};
      });
  return createRun(b, terms, b.index(0), length);
}

static void reduceBlock(ScalarBuilder &b, Nest nest, ValueRange extents,
                        Value block, ValueRange results) {
  Value first = b.mul(block, b.index(kLaneBlock));
  Value length =
      b.min(b.sub(productOf(b, extents), first), b.index(kLaneBlock));
  for (Access &read : nest.step.reads) {
    if (!read.isArray())
      continue;
    read.array = termsOf(b, read, extents, first, length);
    read.map = b.getDimIdentityMap();
  }
  nest.numReduction = 1;

  StageBuilder finish(b.getContext(), b.getLoc());
  for (auto [array, value] :
       llvm::zip(results, finish.accumulators(nest.accumulatorTypes())))
    finish.write(b.make<memref::ReinterpretCastOp>(array, OpFoldResult(block),
                                                   ArrayRef<OpFoldResult>(),
                                                   ArrayRef<OpFoldResult>()),
                 b.getEmptyAffineMap(), value);
  nest.finish = finish.stage();
  shiftIndices(nest.create(b, b.getLoc()), 0, first);
}

static void combineBlocks(ScalarBuilder &b, Nest nest, ValueRange results) {
  SmallVector<Type> types = nest.accumulatorTypes();
  StageBuilder start(b.getContext(), b.getLoc()),
      step(b.getContext(), b.getLoc());
  ScalarBuilder first(b.getLoc(), start.builder()),
      each(b.getLoc(), step.builder());
  start.setAccumulators(nest.combiner.createIdentity(first, types));
  Values terms = llvm::map_to_vector(results, [&](Value array) {
    return step.read(array, b.getDimIdentityMap());
  });
  step.setAccumulators(
      nest.combiner.combine(each, step.accumulators(types), terms));
  nest.numReduction = 1;
  nest.start = start.stage();
  nest.step = step.stage();
  nest.create(b, b.getLoc());
}

Value tile::countLaneBlocks(ScalarBuilder &b, ValueRange extents) {
  return divideUp(b, productOf(b, extents), kLaneBlock);
}

void tile::splitIntoBlocks(ScalarBuilder &b, TaskBuilder &tasks, Operation *op,
                           const Nest &nest, ValueRange extents, Value count) {
  Value blocks = countLaneBlocks(b, extents);
  Values results;
  for (Type type : nest.accumulatorTypes())
    results.push_back(b.make<memref::AllocOp>(
        MemRefType::get(ShapedType::kDynamic, type), blocks));
  tasks.launch(b, op, blocks, count, [&](Value first, Value end) {
    b.forLoop(first, end, b.index(1), [&](Value block) {
      reduceBlock(b, nest, extents, block, results);
    });
  });
  combineBlocks(b, nest, results);
}
