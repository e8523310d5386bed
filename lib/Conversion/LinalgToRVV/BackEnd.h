// The RVV back end of the planner.

#ifndef TILE_LIB_CONVERSION_LINALGTORVV_BACKEND_H
#define TILE_LIB_CONVERSION_LINALGTORVV_BACKEND_H

#include "../Vectorize/BackEnd.h"

namespace tile::rvv {

using cpu::Schedule;

class BackEnd final : public cpu::BackEnd {
public:
  using cpu::BackEnd::BackEnd;

  void prepare(Operation *nest) const override;
  bool isFreeInStep(Operation *op) const override;
  std::optional<int64_t> registersOf(Value vector,
                                     int64_t lanes) const override;
  Value addressOf(ScalarBuilder &b, Value buffer) const override;
  Value stripLength(ScalarBuilder &b, const cpu::Vectors &vectors,
                    Value remaining) const override;
  std::unique_ptr<cpu::Strip> createStrip(ScalarBuilder &b,
                                          const cpu::Vectors &vectors,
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
};

} // namespace tile::rvv

#endif // TILE_LIB_CONVERSION_LINALGTORVV_BACKEND_H
