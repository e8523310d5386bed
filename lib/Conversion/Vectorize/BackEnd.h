// What a CPU target supplies: a machine, its strips and its innermost loops.
// Everything else about a nest is decided, and mostly emitted, in this folder.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_BACKEND_H
#define TILE_LIB_CONVERSION_VECTORIZE_BACKEND_H

#include "Schedule.h"

namespace tile::cpu {

/// Memory that is needed later, of which each step fetches `stride` bytes. Null
/// for none.
struct Prefetch {
  Value address, stride;
};

/// For a part of a reduction's steps: where the accumulators wait between
/// parts.
struct Carry {
  Value isFirst, isLast;
  Stream accumulators;
  Prefetch upcoming;
};

class BackEnd {
public:
  explicit BackEnd(VectorMachine machine) : machine(std::move(machine)) {}
  virtual ~BackEnd() = default;

  /// Rewrites a nest's body into the ops that the strips take best.
  virtual void prepare(Operation *nest) const = 0;
  /// Whether `op` costs nothing where the next op uses it, and so is not worth
  /// computing ahead of a reduction.
  virtual bool isFreeInStep(Operation *op) const { return false; }
  /// The registers that a vector of a strip takes with `lanes` in its type.
  /// Null if it is another name for its op's operand.
  virtual std::optional<int64_t> registersOf(Value vector,
                                             int64_t lanes) const = 0;

  virtual Value addressOf(ScalarBuilder &b, Value buffer) const = 0;
  /// At most `remaining`, unless that is null.
  virtual Value stripLength(ScalarBuilder &b, const Vectors &vectors,
                            Value remaining) const = 0;
  virtual std::unique_ptr<Strip>
  createStrip(ScalarBuilder &b, const Vectors &vectors, Value vl) const = 0;

  virtual void emitElementwise(ScalarBuilder &b, const Layout &layout,
                               const Schedule &schedule) const = 0;
  /// Runs the last loop of a register block, which is not empty. `addresses`
  /// has each read's address in each row, or only one if the rows share it.
  /// The accumulators are those of the first row, then of the next.
  virtual Values emitSteps(ScalarBuilder &b, const Layout &layout,
                           const Schedule &block, Value vl,
                           ArrayRef<Values> addresses, ValueRange accumulators,
                           Prefetch upcoming) const = 0;
  /// A reduction in the lane order at these parallel indices: one output, or
  /// all along the schedule's row loop.
  virtual void emitLaneOrder(ScalarBuilder &b, Operation *op,
                             const Layout &layout, const Schedule &schedule,
                             const Values &indices) const = 0;

  const VectorMachine machine;
};

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_BACKEND_H
