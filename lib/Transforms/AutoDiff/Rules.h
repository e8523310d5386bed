// The built-in derivative rules, one family a file.

#ifndef TILE_LIB_TRANSFORMS_AUTODIFF_RULES_H
#define TILE_LIB_TRANSFORMS_AUTODIFF_RULES_H

#include "tile/Transforms/AutoDiff/Differentiable.h"

#include <type_traits>

namespace tile {

/// The interface, from two functions of an op and the sweep. One that cannot
/// fail returns nothing.
template <typename Op, auto Tangents, auto Adjoints>
struct Rule
    : DifferentiableOpInterface::ExternalModel<Rule<Op, Tangents, Adjoints>,
                                               Op> {
  template <auto Function>
  static LogicalResult call(Operation *op, Sweep &sweep) {
    if constexpr (std::is_void_v<decltype(Function(Op(), sweep))>) {
      Function(cast<Op>(op), sweep);
      return success();
    } else {
      return Function(cast<Op>(op), sweep);
    }
  }
  LogicalResult buildTangents(Operation *op, Sweep &sweep) const {
    return call<Tangents>(op, sweep);
  }
  LogicalResult buildAdjoints(Operation *op, Sweep &sweep) const {
    return call<Adjoints>(op, sweep);
  }
};

template <auto Tangents, auto Adjoints, typename... Ops>
void attachRules(MLIRContext &context) {
  (Ops::template attachInterface<Rule<Ops, Tangents, Adjoints>>(context), ...);
}

/// The tangent of an op that is linear in all its float operands together: the
/// same op, on their tangents.
void linearTangent(Operation *op, Sweep &sweep);

/// The active tiles and scalars from outside `op` that its regions compute on.
Values activeCaptures(Operation *op, Sweep &sweep);

void attachElementwiseRules(MLIRContext &context);
void attachProductRules(MLIRContext &context);
void attachRowRules(MLIRContext &context);
void attachLayoutRules(MLIRContext &context);
void attachLinalgRules(MLIRContext &context);
void attachMemoryRules(MLIRContext &context);
void attachControlFlowRules(MLIRContext &context);
void attachGridRules(MLIRContext &context);

} // namespace tile

#endif // TILE_LIB_TRANSFORMS_AUTODIFF_RULES_H
