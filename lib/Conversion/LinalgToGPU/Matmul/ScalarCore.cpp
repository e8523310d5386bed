// Multiplies a stage with the step's own ops. Every output stays one chain in
// ascending order.

#include "Ring.h"

using namespace tile;
using namespace tile::nvvm;

/// Longer runs of steps would need more registers than they save loads.
static constexpr int64_t kLongestRun = 4;
/// This many steps of outputs hide the wait for their first loads.
static constexpr int64_t kUnrolledProducts = 256;

/// For each of `run` steps, this thread's rows or columns.
static SmallVector<Values> loadFactors(const RingStage &stage, unsigned side,
                                       Value step, int64_t run) {
  const OutputBlock &block = stage.block;
  ScalarBuilder &b = block.b;
  const Panel &panel = stage.panels[side];
  auto load = [&](Value line, Value element, int64_t count) {
    Value byte = b.mul(element, b.index(panel.bytes));
    return loadElements(
        b, block.product.factors[side].element.getType(),
        offsetBy(b, stage.address, panel.offsetOf(b, line, byte)), count);
  };
  SmallVector<Values> factors(run);
  int64_t group = panel.liesAlongDepth ? 1 : block.arrangement.group[side];
  for (int64_t i = 0; i < block.arrangement.perThread[side]; i += group) {
    Value position = block.positionOf(side, b.index(i));
    if (panel.liesAlongDepth)
      for (auto [own, element] : llvm::zip(factors, load(position, step, run)))
        own.push_back(element);
    else
      for (int64_t ahead : llvm::seq(run))
        factors[ahead].append(
            load(b.add(step, b.index(ahead)), position, group));
  }
  return factors;
}

/// The zeros after a stage's last step could turn a sum of -0 into +0.
static Values takeRun(const RingStage &stage, Value step, int64_t run,
                      Values sums) {
  ScalarBuilder &b = stage.block.b;
  SmallVector<Values> rows = loadFactors(stage, 0, step, run),
                      columns = loadFactors(stage, 1, step, run);
  for (int64_t i : llvm::seq(run))
    sums = b.ifElse(
        stage.steps && i != 0 ? b.less(b.add(step, b.index(i)), stage.steps)
                              : b.integer(b.getI1Type(), 1),
        [&] {
          return stage.block.takeStep(stage.block.product.layout.nest.step,
                                      rows[i], columns[i], sums);
        },
        [&] { return sums; });
  return sums;
}

Values nvvm::multiplyWithScalars(const RingStage &stage, Values accumulators) {
  ScalarBuilder &b = stage.block.b;
  int64_t depth = stage.blocking.depth;
  int64_t run =
      std::min(kLongestRun, kVectorBytes / std::max(stage.panels[0].bytes,
                                                    stage.panels[1].bytes));
  int64_t batch = run;
  if (!stage.steps)
    batch = std::clamp(kUnrolledProducts /
                           stage.blocking.arrangement.elementsOfThread(),
                       run, depth);
  accumulators = b.forLoop(
      b.index(0), stage.steps ? stage.steps : b.index(depth), b.index(batch),
      accumulators, [&](Value first, ValueRange carried) {
        Values sums(carried);
        for (int64_t i = 0; i < batch; i += run)
          sums = takeRun(stage, b.add(first, b.index(i)), run, sums);
        return sums;
      });
  keepRolled(b);
  return accumulators;
}
