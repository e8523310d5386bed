#include "Operands.h"

#include "mlir/IR/IRMapping.h"

using namespace tile;
using namespace tile::cpu;

namespace {

/// What a value of the step varies with, besides the reduction loop.
enum Variation : uint8_t { kRows = 1, kColumns = 2, kBoth = 3 };

} // namespace

/// The ops that `output` needs, in order, looking no further than `inputs`.
static SmallVector<Operation *> sliceOf(const Stage &step,
                                        ArrayRef<Value> inputs, Value output,
                                        DenseSet<Value> &needed) {
  SmallVector<Operation *> ops;
  needed.insert(output);
  SmallVector<Operation *> all = step.computation();
  for (Operation *op : llvm::reverse(all))
    if (llvm::any_of(op->getResults(), [&](Value result) {
          return needed.contains(result) && !llvm::is_contained(inputs, result);
        })) {
      ops.push_back(op);
      needed.insert_range(op->getOperands());
    }
  std::reverse(ops.begin(), ops.end());
  return ops;
}

/// A stage that reads `inputs`, and leaves `output` as its accumulator.
Stage SplitStep::extract(const Stage &step, ArrayRef<Value> inputs,
                         Value output) {
  Stage stage;
  stage.body = &bodies.emplace_back();
  IRMapping mapping;
  auto declare = [&](Value value) {
    mapping.map(value,
                stage.body->addArgument(value.getType(), value.getLoc()));
    return mapping.lookup(value);
  };
  for (Value input : inputs) {
    // A value that is computed will be read from a buffer that does not exist
    // yet. Streams ask only whether there is an array, so any one serves.
    const Access *read = llvm::find_if(
        step.reads, [&](const Access &each) { return each.element == input; });
    Access access = read != step.reads.end() ? *read : product.finish.writes[0];
    access.element = declare(input);
    stage.reads.push_back(access);
  }
  if (step.accumulatorIn)
    stage.accumulatorIn = declare(step.accumulatorIn);
  DenseSet<Value> needed;
  for (Operation *op : sliceOf(step, inputs, output, needed))
    stage.body->push_back(op->clone(mapping));
  stage.accumulatorOut = mapping.lookupOrDefault(output);
  return stage;
}

static DenseMap<Value, unsigned>
variationsOf(const Layout &layout, unsigned rowLoop, unsigned vectorLoop,
             function_ref<bool(Operation *)> stay) {
  const Stage &step = layout.nest.step;
  DenseMap<Value, unsigned> variations;
  if (step.accumulatorIn)
    variations[step.accumulatorIn] = kBoth;
  for (const Stream &read : layout.step)
    variations[read.access->element] =
        (read.spacing(rowLoop) != Spacing::Invariant ? kRows : 0) |
        (read.spacing(vectorLoop) != Spacing::Invariant ? kColumns : 0);
  for (Operation *op : step.computation()) {
    unsigned all = stay(op) ? kBoth : 0;
    for (Value operand : op->getOperands())
      all |= variations.lookup(operand);
    for (Value result : op->getResults())
      variations[result] = all;
  }
  return variations;
}

std::unique_ptr<SplitStep> SplitStep::of(const Layout &layout, unsigned rowLoop,
                                         unsigned vectorLoop,
                                         function_ref<bool(Operation *)> stay) {
  const Stage &step = layout.nest.step;
  DenseMap<Value, unsigned> variations =
      variationsOf(layout, rowLoop, vectorLoop, stay);

  SetVector<Value> cut;
  auto cutAt = [&](Value value) {
    if (llvm::is_contained({kRows, kColumns}, variations.lookup(value)))
      cut.insert(value);
  };
  for (Operation *op : step.computation())
    if (op->getNumResults() != 0 && variations[op->getResult(0)] == kBoth)
      llvm::for_each(op->getOperands(), cutAt);
  cutAt(step.accumulatorOut);

  // The reads that `output` needs when `inputs` are given.
  auto readsBehind = [&](Value output, ArrayRef<Value> inputs) {
    DenseSet<Value> needed;
    sliceOf(step, inputs, output, needed);
    return llvm::filter_to_vector(llvm::seq(step.reads.size()), [&](size_t i) {
      return needed.contains(step.reads[i].element);
    });
  };
  for (size_t read : readsBehind(step.accumulatorOut, cut.getArrayRef()))
    cut.insert(step.reads[read].element);

  auto split = std::make_unique<SplitStep>();
  split->product = layout.nest;
  split->product.step =
      split->extract(step, cut.getArrayRef(), step.accumulatorOut);
  Stage &finish = split->epilogue.finish = layout.nest.finish;
  finish.reads.emplace_back(finish.writes[0]).element =
      std::exchange(finish.accumulatorIn, nullptr);
  for (Value value : cut) {
    Operand &operand = split->operands.emplace_back();
    if (unsigned variation = variations.lookup(value))
      operand.loop = variation == kRows ? rowLoop : vectorLoop;
    llvm::append_range(operand.sources, readsBehind(value, {}));
    Stage &stage = operand.producer.finish;
    stage = split->extract(
        step,
        llvm::map_to_vector(operand.sources,
                            [&](size_t i) { return step.reads[i].element; }),
        value);
    stage.writes.push_back(layout.nest.finish.writes[0]);
    stage.writes[0].element = std::exchange(stage.accumulatorOut, nullptr);
    stage.accumulatorIn = nullptr;
  }
  return split;
}

Layout cpu::packingLayout(const Layout &layout, const Operand &operand,
                          const Stream &copy) {
  // The scheduler prefers the last loop, and a strided store stays in cache.
  std::array loops{layout.numParallel, operand.loop.value_or(0)};
  if (llvm::any_of(operand.sources, [&](size_t source) {
        return layout.step[source].spacing(loops[0]) == Spacing::Unit &&
               layout.step[source].spacing(loops[1]) == Spacing::Strided;
      }))
    std::swap(loops[0], loops[1]);
  auto along = [&](const Stream &stream, const Access &access) {
    return Stream{&access,
                  stream.base,
                  {stream.strides[loops[0]], stream.strides[loops[1]]},
                  {}};
  };
  const Stage &stage = operand.producer.finish;
  Layout packing(operand.producer);
  packing.extents = {layout.extents[loops[0]], layout.extents[loops[1]]};
  packing.numParallel = 2;
  for (auto [source, read] : llvm::zip(operand.sources, stage.reads))
    packing.finish.push_back(along(layout.step[source], read));
  packing.writes.push_back(along(copy, stage.writes[0]));
  return packing;
}

Stream cpu::packedStream(ScalarBuilder &b, const Layout &layout,
                         const Operand &operand, unsigned unitLoop, Value base,
                         Value pitch) {
  Stream copy{operand.producer.finish.writes.data(),
              base,
              Values(layout.numLoops(), b.index(0)),
              {}};
  copy.strides.back() = copy.strides[operand.loop.value_or(0)] = pitch;
  copy.strides[unitLoop] = b.index(bytesOf(operand.type()));
  return copy;
}

Layout cpu::productLayout(const Layout &layout, const SplitStep &split,
                          ArrayRef<Stream> operands) {
  Layout product(split.product);
  product.extents = layout.extents;
  product.numParallel = layout.numParallel;
  product.start = layout.start;
  product.finish = layout.finish;
  product.writes = layout.writes;
  for (auto [operand, read] : llvm::zip(operands, split.product.step.reads))
    product.step.push_back({&read, operand.base, operand.strides, {}});
  return product;
}

Layout cpu::epilogueLayout(const Layout &layout, const SplitStep &split,
                           const Stream &sums) {
  Layout epilogue(split.epilogue);
  epilogue.numParallel = layout.numParallel;
  epilogue.extents.assign(layout.extents.begin(), layout.extents.end() - 1);
  epilogue.finish = layout.finish;
  epilogue.finish.emplace_back(sums).access =
      &split.epilogue.finish.reads.back();
  epilogue.writes = layout.writes;
  for (Stream &stream : llvm::concat<Stream>(epilogue.finish, epilogue.writes))
    stream.strides.pop_back();
  return epilogue;
}
