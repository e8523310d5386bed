// One view of linalg.generic and tile.fused, shared by fusion and the back
// ends.

#ifndef TILE_DIALECT_TILE_NEST_H
#define TILE_DIALECT_TILE_NEST_H

#include "mlir/IR/Builders.h"
#include "tile/Namespace.h"

#include <optional>

namespace tile {

/// The lane order: element i of a block goes to lane i mod 64.
constexpr int64_t kLanes = 64;
constexpr int64_t kLaneBlock = kLanes * kLanes;

/// A stage's read or write of one element in each iteration.
struct Access {
  /// A tensor, memref or scalar. Null for a read of the index `map` gives.
  Value array;
  /// From the stage's loops to the array's indices.
  AffineMap map;
  /// The value in the stage's body that is read or written.
  Value element;

  bool isIndex() const { return !array; }
  bool isArray() const { return array && isa<ShapedType>(array.getType()); }
};

/// A scalar program that runs once in each iteration of some loops.
struct Stage {
  /// The ops to run. Null if the stage only passes values on.
  Block *body = nullptr;
  SmallVector<Access, 2> reads;
  SmallVector<Access, 1> writes;
  /// The first accumulator as the stage finds it and as it leaves it; null if
  /// unused.
  Value accumulatorIn, accumulatorOut;
  /// The same for those after the first, such as the place of a maximum.
  SmallVector<Value, 0> furtherIn = {}, furtherOut = {};

  SmallVector<Value> accumulatorsIn() const;
  SmallVector<Value> accumulatorsOut() const;
  void setAccumulatorsIn(ValueRange values);
  void setAccumulatorsOut(ValueRange values);

  /// The body's ops, without those that only stand for a read or a write.
  SmallVector<Operation *> computation() const;

  /// Clones the computation on the given elements, one for each read. Returns
  /// the new accumulators if there are any, else the elements to write.
  SmallVector<Value> instantiate(OpBuilder &builder, ValueRange elements,
                                 ValueRange accumulators = {}) const;
};

/// How the lane order puts partial results together. Without stages it adds
/// each accumulator, from zero.
struct Combiner {
  /// What a lane holds before the first block's result reaches it.
  Stage identity;
  /// Its accumulators are those of the higher lane, then those of the lower.
  Stage join;

  bool isSum() const { return join.accumulatorOut == nullptr; }
  SmallVector<Value> createIdentity(ImplicitLocOpBuilder &builder,
                                    TypeRange types) const;
  SmallVector<Value> combine(ImplicitLocOpBuilder &builder, ValueRange low,
                             ValueRange high) const;
};

/// Parallel loops, then reduction loops. In each parallel iteration `start`
/// sets the accumulators, `step` runs over the reduction loops and `finish`
/// writes the outputs. An elementwise nest has only `finish`.
struct Nest {
  unsigned numParallel = 0;
  unsigned numReduction = 0;
  bool laneOrder = false;
  Stage start, step, finish;
  Combiner combiner = {};

  /// Null unless `op` is a tile.fused, or a linalg op with linear maps
  /// that writes each output element in one parallel iteration.
  static std::optional<Nest> read(Operation *op);
  /// Why `read` may give nothing, for a message.
  static constexpr llvm::StringLiteral kRequirements =
      "it needs linear indexing maps, and one write for each output element";

  /// Builds a linalg.generic if the nest is elementwise, else a tile.fused.
  Operation *create(OpBuilder &builder, Location loc) const;

  /// Builds a loop-order reduction as one linalg.generic a stage, around its
  /// only `accumulator`, a tensor. An epilogue that only copies to that is left
  /// out.
  Operation *createUnfused(OpBuilder &builder, Location loc,
                           Value accumulator) const;

  bool reduces() const { return step.accumulatorOut != nullptr; }
  unsigned numLoops() const { return numParallel + numReduction; }
  Type accumulatorType() const { return step.accumulatorOut.getType(); }
  SmallVector<Type> accumulatorTypes() const;
  bool hasOneAccumulator() const {
    return reduces() && step.furtherOut.empty();
  }

  /// Every read, then every write.
  SmallVector<const Access *> accesses() const;

  /// The array and the dimension of it that a loop runs over, a static one if
  /// there is a choice. The array is null if there is none.
  std::pair<Value, unsigned> extentSource(unsigned loop) const;
  /// That dimension's extent in its type, which may be dynamic.
  int64_t staticExtent(unsigned loop) const;
};

/// Assembles a stage whose body is in no op yet.
class StageBuilder {
public:
  StageBuilder(MLIRContext *context, Location loc);

  OpBuilder &builder() { return bodyBuilder; }

  /// The element of `array` at `map`; equal reads are made once.
  Value read(Value array, AffineMap map);
  Value accumulator(Type type) { return accumulators(type).front(); }
  SmallVector<Value> accumulators(TypeRange types);
  void write(Value array, AffineMap map, Value element);
  void setAccumulator(Value next) { result.accumulatorOut = next; }
  void setAccumulators(ValueRange next) { result.setAccumulatorsOut(next); }

  /// Adds the reads and the computation of `stage`, as Stage::instantiate.
  SmallVector<Value> instantiate(const Stage &stage, ValueRange accumulators);
  /// The same for a stage that writes, with its writes.
  void append(const Stage &stage, ValueRange accumulators = {});

  /// Valid while this builder lives.
  const Stage &stage() const { return result; }

private:
  std::unique_ptr<Block> body;
  OpBuilder bodyBuilder;
  Location loc;
  Stage result;
  DenseMap<std::pair<Value, AffineMap>, Value> known;
};

/// A tile.scan's accesses, as those of a reduction along its axis that writes
/// in each step. It is valid while `step` lives.
Nest createScanNest(Operation *scan, StageBuilder &step);

/// The map that picks the first `count` of `numLoops` loops.
AffineMap leadingLoops(MLIRContext *context, unsigned count, unsigned numLoops);

/// Whether `map` sends each of its loops to a dimension of its own, and indexes
/// with zero any other, whose extent must be a static one.
bool coversOnce(AffineMap map, ArrayRef<int64_t> shape);

/// The factor of each loop in a linear expression, then its constant term.
std::optional<SmallVector<int64_t>> linearCoefficients(AffineExpr expr,
                                                       unsigned numLoops);

} // namespace tile

#endif // TILE_DIALECT_TILE_NEST_H
