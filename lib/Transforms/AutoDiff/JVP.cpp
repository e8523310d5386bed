#include "tile/Transforms/AutoDiff/Passes.h"

#include "Derivative.h"

namespace tile {
#define GEN_PASS_DEF_JVPPASS
#include "tile/Transforms/AutoDiff/Passes.h.inc"
} // namespace tile

using namespace tile;

static LogicalResult buildJVP(Derivative &derivative, Activity activity) {
  Block &body = derivative.body();
  Sweep sweep(derivative.function.getLoc(), std::move(activity));
  TileBuilder &b = sweep.builder();
  b.setInsertionPointToStart(&body);
  for (Value input : derivative.inputs)
    sweep.set(input, derivative.addArgumentLike(
                         input, b,
                         "the tangent of argument " +
                             Twine(cast<BlockArgument>(input).getArgNumber())));
  if (failed(sweep.forward(body)))
    return failure();

  Operation *exit = body.getTerminator();
  Values results = llvm::filter_to_vector(exit->getOperands(), holdsFloats);
  exit->insertOperands(exit->getNumOperands(), sweep.getOrZeros(results));
  removeDeadWork(derivative.function);
  return success();
}

namespace {

struct JVP : tile::impl::JVPPassBase<JVP> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(addDerivative(
            getOperation(),
            {function, derivativeName, "_jvp", *wrt, /*isReversed=*/false},
            [&](OpPassManager &passes, Operation *op) {
              return runPipeline(passes, op);
            },
            buildJVP)))
      signalPassFailure();
  }
};

} // namespace
