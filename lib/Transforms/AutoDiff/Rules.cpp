#include "Rules.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/Transforms/AutoDiff/Passes.h"

#include "tile/Transforms/AutoDiff/Differentiable.cpp.inc"

using namespace tile;

void tile::linearTangent(Operation *op, Sweep &sweep) {
  IRMapping mapping;
  for (Value operand : op->getOperands())
    if (holdsFloats(operand))
      mapping.map(operand, isa<MemRefType>(operand.getType())
                               ? sweep.shadow(operand)
                               : sweep.getOrZeros(operand));
  sweep.set(op->getResults(),
            sweep.builder().clone(*op, mapping)->getResults());
}

Values tile::activeCaptures(Operation *op, Sweep &sweep) {
  SetVector<Value> captures;
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    Operation *user = use->getOwner();
    if (!isa<MemRefType>(use->get().getType()) && sweep.isActive(use->get()) &&
        (user->hasTrait<OpTrait::IsTerminator>() || sweep.isActive(user)))
      captures.insert(use->get());
  });
  return Values(captures.getArrayRef());
}

namespace {

template <typename Op>
struct LocallyConstant
    : DifferentiableOpInterface::ExternalModel<LocallyConstant<Op>, Op> {
  bool isLocallyConstant(Operation *) const { return true; }
  LogicalResult buildTangents(Operation *, Sweep &) const { return success(); }
  LogicalResult buildAdjoints(Operation *, Sweep &) const { return success(); }
};

} // namespace

template <typename... Ops>
static void attachLocallyConstant(MLIRContext &context) {
  (Ops::template attachInterface<LocallyConstant<Ops>>(context), ...);
}

void tile::registerDerivativeRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, TileDialect *,
                            arith::ArithDialect *, linalg::LinalgDialect *,
                            math::MathDialect *, memref::MemRefDialect *,
                            scf::SCFDialect *, tensor::TensorDialect *) {
    attachLocallyConstant<CompareOp, ArgmaxOp, ArgminOp, arith::CmpFOp,
                          arith::CmpIOp, arith::FPToSIOp, arith::FPToUIOp,
                          math::CeilOp, math::FloorOp, math::RoundOp,
                          math::RoundEvenOp, math::IsNaNOp, math::IsInfOp,
                          math::IsFiniteOp, math::IsNormalOp, math::TruncOp,
                          memref::DimOp, tensor::DimOp>(*context);
    attachElementwiseRules(*context);
    attachProductRules(*context);
    attachRowRules(*context);
    attachLayoutRules(*context);
    attachLinalgRules(*context);
    attachMemoryRules(*context);
    attachControlFlowRules(*context);
    attachGridRules(*context);
  });
}
