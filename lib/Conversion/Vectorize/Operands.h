// A reduction's step, cut where its rows meet its columns.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_OPERANDS_H
#define TILE_LIB_CONVERSION_VECTORIZE_OPERANDS_H

#include "Strip.h"

#include <deque>

namespace tile::cpu {

/// A value of the step that is the same in every row, or in every column, and
/// so can be computed once for all of them.
struct Operand {
  /// The row loop or the vector loop; null if it varies along neither.
  std::optional<unsigned> loop;
  /// An elementwise nest that writes the value.
  Nest producer;
  /// The step's read behind each of the producer's.
  SmallVector<size_t, 1> sources;

  Type type() const { return producer.finish.writes[0].element.getType(); }
  /// Whether the value is computed, and not just read.
  bool converts() const { return !producer.finish.computation().empty(); }
};

class SplitStep {
public:
  /// The nest has one accumulator, and its step reads no loop's index. The ops
  /// that `stay` remain in the step.
  static std::unique_ptr<SplitStep> of(const Layout &layout, unsigned rowLoop,
                                       unsigned vectorLoop,
                                       function_ref<bool(Operation *)> stay);

  SmallVector<Operand, 2> operands;
  /// The nest with what is left of the step, which reads one operand a read.
  Nest product;
  /// Its finish as an elementwise nest, whose last read is the accumulator.
  Nest epilogue;

private:
  Stage extract(const Stage &step, ArrayRef<Value> inputs, Value output);

  std::deque<Block> bodies;
};

/// The elementwise loops that copy an operand of `layout` to `copy`.
Layout packingLayout(const Layout &layout, const Operand &operand,
                     const Stream &copy);

/// The strides of an operand's copy, whose lines are `pitch` bytes apart.
Stream packedStream(ScalarBuilder &b, const Layout &layout,
                    const Operand &operand, unsigned unitLoop, Value base,
                    Value pitch);

/// `layout` with the split step, whose reads are `operands`.
Layout productLayout(const Layout &layout, const SplitStep &split,
                     ArrayRef<Stream> operands);

/// The split's epilogue on the parallel loops of `layout`, for the accumulators
/// in `sums`.
Layout epilogueLayout(const Layout &layout, const SplitStep &split,
                      const Stream &sums);

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_OPERANDS_H
