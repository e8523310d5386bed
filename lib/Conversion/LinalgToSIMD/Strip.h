// A strip as upstream's ops on vectors of a fixed length.

#ifndef TILE_LIB_CONVERSION_LINALGTOSIMD_STRIP_H
#define TILE_LIB_CONVERSION_LINALGTOSIMD_STRIP_H

#include "BackEnd.h"

namespace tile::simd {

/// Arithmetic runs in all lanes. Those past `vl` never reach memory.
class Strip final : public cpu::Strip {
public:
  using cpu::Strip::Strip;

  Value load(const Stream &stream, Value address) override;
  void store(const Stream &stream, Value address, Value value) override;
  Value broadcast(Value value) override;
  Value add(Value lhs, Value rhs) override;

  /// `value` in the first `vl` lanes, and `rest` in the others.
  Value withTail(Value value, Value rest);
  /// Whether a part of a vector of `element` moves in one instruction.
  bool hasMasksFor(Type element) const;

private:
  Values lower(Operation *op, ValueRange inputs) override;
  Value createRamp(Type integer, Value first, Value step) override;
  Value scale(Value indices, Value factor) override;
  Value gather(Type element, Value address, Value offsets) override;

  VectorType typeOf(Type element) const {
    return VectorType::get(vectors.lanes, element);
  }
  bool isWhole() const { return isConstantIntValue(vl, vectors.lanes); }
  Value laneNumbers(Type integer);
  Value mask();
  Value convert(Value vector, Type element);
  Value offsets(const Stream &stream);
  Value pointers(Value address, Value offsets);
  Value loadLanes(VectorType type, Value pointers);
  Value loadContiguous(VectorType type, Value address);
  Value loadStrided(VectorType type, const Stream &stream, Value address);
};

/// `count` lanes from `first`.
Value extractLanes(ScalarBuilder &b, Value vector, int64_t first,
                   int64_t count);

/// The strips at `address` and at the iterations of `across` that follow,
/// as many as they have lanes. The stream is contiguous along `across`. Lanes
/// from `used` on are of no use.
Values loadSquare(ScalarBuilder &b, const Vectors &vectors,
                  const Stream &stream, Value address, unsigned across,
                  int64_t used);

} // namespace tile::simd

#endif // TILE_LIB_CONVERSION_LINALGTOSIMD_STRIP_H
