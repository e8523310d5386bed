// The planner's back end for vectors of a fixed length.

#ifndef TILE_LIB_CONVERSION_LINALGTOSIMD_BACKEND_H
#define TILE_LIB_CONVERSION_LINALGTOSIMD_BACKEND_H

#include "../Vectorize/BackEnd.h"
#include "InstructionSets.h"

namespace tile::simd {

using cpu::Schedule;
using cpu::Vectors;

class BackEnd final : public cpu::BackEnd {
public:
  explicit BackEnd(const InstructionSet &isa)
      : cpu::BackEnd(describe(isa)), isa(isa) {}

  void prepare(Operation *nest) const override;
  std::optional<int64_t> registersOf(Value vector,
                                     int64_t lanes) const override;
  Value addressOf(ScalarBuilder &b, Value buffer) const override;
  Value stripLength(ScalarBuilder &b, const Vectors &vectors,
                    Value remaining) const override;
  std::unique_ptr<cpu::Strip> createStrip(ScalarBuilder &b,
                                          const Vectors &vectors,
                                          Value vl) const override;
  void emitElementwise(ScalarBuilder &b, const Layout &layout,
                       const Schedule &schedule) const override;
  Values emitSteps(ScalarBuilder &b, const Layout &layout,
                   const Schedule &block, Value vl, ArrayRef<Values> addresses,
                   ValueRange accumulators,
                   cpu::Prefetch upcoming) const override;
  void emitLaneOrder(ScalarBuilder &b, Operation *op, const Layout &layout,
                     const Schedule &schedule,
                     const Values &indices) const override;

  const InstructionSet &isa;
};

} // namespace tile::simd

#endif // TILE_LIB_CONVERSION_LINALGTOSIMD_BACKEND_H
