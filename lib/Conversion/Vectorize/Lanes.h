// One output of a reduction in the lane order. The 64 lanes are a buffer on the
// stack for each accumulator, and vectors hold as many of them as they can.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_LANES_H
#define TILE_LIB_CONVERSION_VECTORIZE_LANES_H

#include "BackEnd.h"

namespace tile::cpu {

/// A back end supplies the loop over a contiguous run of terms, and the fold.
class LaneEmitter {
public:
  LaneEmitter(ScalarBuilder &b, const Layout &layout, const Schedule &schedule,
              Values indices);
  virtual ~LaneEmitter() = default;

  void emit(Operation *op);

protected:
  /// With one reduction loop: leaves `length` terms from `first` in the lanes.
  virtual void accumulateRun(ValueRange lanes, Value first, Value length) = 0;
  virtual Values fold(ValueRange lanes) = 0;
  /// The result of all `count` terms.
  virtual Values reduce(Operation *op, Value count);
  /// As `reduceBlock`, for one of many.
  virtual Values reduceOneOfMany(ValueRange lanes, Value first, Value length) {
    return reduceBlock(lanes, first, length);
  }

  Values reduceBlock(ValueRange lanes, Value first, Value length);
  /// Adds terms to the lanes where they are, in strips of `vectors`. The first
  /// goes to lane zero.
  void accumulateInMemory(const Vectors &vectors, ValueRange lanes, Value first,
                          Value length);
  Values loadLanes(Strip &strip, ValueRange lanes, Value lane);
  void storeLanes(Strip &strip, ValueRange values, ValueRange lanes,
                  Value lane);
  Values runScalar(const Stage &stage, ArrayRef<Stream> reads,
                   ValueRange accumulators = {});
  Stream laneStream(ValueRange lanes, size_t accumulator, Value lane);
  void forEachGroup(function_ref<void(Value lane, Value vl)> body);

  ScalarBuilder &b;
  const Layout &layout;
  const Schedule &schedule;
  Values indices;
  unsigned loop;
  /// What each lane holds before a block's first term.
  Values start;

private:
  void fill(ValueRange lanes, ValueRange values);

  /// An access for each accumulator, to describe its lanes as a stream.
  SmallVector<Access, 1> held;
};

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_LANES_H
