// Vector code for one strip of lanes, as the shared emitters see it.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_STRIP_H
#define TILE_LIB_CONVERSION_VECTORIZE_STRIP_H

#include "Machine.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Conversion/Layout.h"

#include <map>

namespace tile::cpu {

class BackEnd;
class Strip;

/// The loop that runs along the lanes, and the lanes in every vector's type.
struct Vectors {
  unsigned loop = 0;
  int64_t lanes = 1;
  const BackEnd *backEnd = nullptr;

  const VectorMachine &machine() const;
  /// The most elements of one strip on the processor that runs it.
  Value capacity(ScalarBuilder &b) const;
  /// The length of the next strip, with `remaining` elements to go.
  Value nextLength(ScalarBuilder &b, Value remaining) const;
  std::unique_ptr<Strip> strip(ScalarBuilder &b, Value vl) const;
};

/// Each value is either a vector, of which `vl` lanes are in use, or a scalar
/// of its original type if it is the same in all of them. A strip emits into
/// one block.
class Strip {
public:
  Strip(ScalarBuilder &b, const Vectors &vectors, Value vl)
      : b(b), vectors(vectors), vl(vl) {}
  Strip(const Strip &) = delete;
  Strip &operator=(const Strip &) = delete;
  virtual ~Strip() = default;

  /// Neither touches memory past the `vl` elements.
  virtual Value load(const Stream &stream, Value address) = 0;
  virtual void store(const Stream &stream, Value address, Value value) = 0;
  /// The vectors at `address`, and at each of the next `count` - 1 elements.
  virtual Values loadSegments(const Stream &stream, Value address,
                              unsigned count);
  virtual Value broadcast(Value value) = 0;
  virtual Value add(Value lhs, Value rhs) = 0;

  /// As Stage::instantiate, but asking for each element when it is first used.
  /// Work that an earlier call did on the same values is not repeated.
  Values run(const Stage &stage, function_ref<Value(size_t)> element,
             ValueRange accumulators = {});
  /// The same, with the elements of `reads` at these indices of the loops.
  Values runAt(const Stage &stage, ArrayRef<Stream> reads,
               ArrayRef<Value> indices, ValueRange accumulators = {});
  /// For each of `count` iterations of `loop` from `addresses`, the elements of
  /// `reads`. One that lies across the lanes takes a single load.
  SmallVector<Values> loadSteps(ArrayRef<Stream> reads, ValueRange addresses,
                                unsigned loop, unsigned count);
  /// As Combiner::combine, lane by lane.
  Values combine(const Combiner &combiner, ValueRange low, ValueRange high);
  Values broadcastAll(ValueRange values);

  /// The first op met that has no vector form. It leaves the code unusable.
  Operation *obstacle() const { return unsupported; }

protected:
  /// Whether `op` is left to the instruction for a later op.
  virtual bool isAbsorbed(Operation *op) const { return false; }
  /// The values that the instruction for `op` takes.
  virtual Values inputsOf(Operation *op) const { return op->getOperands(); }
  /// `op` has no effects, and one of `inputs` is a vector. Empty if it has no
  /// vector form.
  virtual Values lower(Operation *op, ValueRange inputs) = 0;
  /// A vector of indices times a scalar one.
  virtual Value scale(Value indices, Value factor) = 0;
  /// Loads each lane at its own offset in bytes.
  virtual Value gather(Type element, Value address, Value offsets) = 0;
  /// Lanes that rise from `first` by `step`, which are of that type.
  virtual Value createRamp(Type integer, Value first, Value step) = 0;
  /// What `load` gives for the read of an index.
  Value loadIndex(const Stream &stream, Value first);

  ScalarBuilder &b;
  Vectors vectors;
  Value vl;
  /// The accumulators of the stage being run, if it is a step.
  Values running;

private:
  Values runOp(Operation *op, ValueRange inputs, IRMapping &known);
  Operation *cloneScalar(Operation *op, IRMapping &known);
  void followRamps(Operation *op, ValueRange inputs, Value result);
  Value narrowRamp(Operation *op, ValueRange inputs);
  Value loadIndexed(Operation *load, ValueRange indices);

  struct Ramp {
    Value first, step;
  };
  DenseMap<Value, Ramp> ramps;

  Operation *unsupported = nullptr;
  std::map<SmallVector<const void *, 4>, Values> done;
};

Value loadScalar(ScalarBuilder &b, const Stream &stream, Value address);

inline bool isVector(Value value) { return isa<VectorType>(value.getType()); }

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_STRIP_H
