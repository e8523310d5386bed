// Rules for the ops that add up products. Their adjoints are computed in the
// result's element type, which may be wider than the operands'.

#include "Rules.h"

using namespace tile;

static void axpyTangent(AxpyOp op, Sweep &sweep) {
  Value tangent = sweep.getOrZeros(op.getDest());
  auto addTerm = [&](Value alpha, Value src) {
    if (alpha && src)
      tangent =
          sweep.builder().make<AxpyOp>(alpha, src, tangent, op.getAtomic());
  };
  addTerm(op.getAlpha(), sweep.get(op.getSrc()));
  addTerm(sweep.get(op.getAlpha()), op.getSrc());
  sweep.add(op, tangent);
}

static void axpyAdjoints(AxpyOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value seed = sweep.get(op), src = op.getSrc();
  sweep.add(op.getDest(), seed);
  if (sweep.isActive(op.getAlpha()))
    sweep.add(op.getAlpha(), b.make<DotOp>(seed, src));
  if (!sweep.isActive(src))
    return;
  if (Value sum = sweep.get(src); sum && sum.getType() == seed.getType())
    sweep.set(src, b.make<AxpyOp>(op.getAlpha(), seed, sum));
  else
    sweep.add(src, b.times(op.getAlpha(), seed));
}

/// The result's adjoint, in a shape that broadcasts along the reduced axis.
template <typename Op>
static Value seedOfTerms(Op op, Sweep &sweep) {
  Value seed = sweep.get(op);
  auto axis = static_cast<int64_t>(op.getAxis().value_or(0));
  return axis == 0 || keepsAxis(op) ? seed
                                    : sweep.builder().insertAxis(seed, axis);
}

static void sumAdjoint(SumOp op, Sweep &sweep) {
  sweep.add(op.getInput(), seedOfTerms(op, sweep));
}

static void dotTangent(DotOp op, Sweep &sweep) {
  auto addTerm = [&](Value lhs, Value rhs) {
    if (lhs && rhs)
      sweep.add(op, sweep.builder().make<DotOp>(op.getType(), lhs, rhs,
                                                op.getAxisAttr()));
  };
  addTerm(sweep.get(op.getLhs()), op.getRhs());
  addTerm(op.getLhs(), sweep.get(op.getRhs()));
}

static void dotAdjoints(DotOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value seed = seedOfTerms(op, sweep);
  for (unsigned i : {0, 1})
    if (sweep.isActive(op->getOperand(i)))
      sweep.add(op->getOperand(i),
                b.times(seed, b.castLike(op->getOperand(1 - i), seed)));
}

static void matmulTangent(MatmulOp op, Sweep &sweep) {
  Value tangent = op.getAcc() ? sweep.get(op.getAcc()) : Value();
  auto addTerm = [&](Value lhs, Value rhs) {
    if (lhs && rhs)
      tangent = sweep.builder().make<MatmulOp>(op.getType(), lhs, rhs, tangent);
  };
  addTerm(sweep.get(op.getLhs()), op.getRhs());
  addTerm(op.getLhs(), sweep.get(op.getRhs()));
  sweep.add(op, tangent);
}

static void matmulAdjoints(MatmulOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value seed = sweep.get(op), lhs = op.getLhs(), rhs = op.getRhs();
  auto transposed = [&](Value factor) -> Value {
    return b.make<TransposeOp>(b.castLike(factor, seed));
  };
  if (op.getAcc())
    sweep.add(op.getAcc(), seed);
  if (sweep.isActive(lhs))
    sweep.add(lhs, b.make<MatmulOp>(seed, transposed(rhs)));
  if (sweep.isActive(rhs))
    sweep.add(rhs, b.make<MatmulOp>(transposed(lhs), seed));
}

void tile::attachProductRules(MLIRContext &context) {
  attachRules<axpyTangent, axpyAdjoints, AxpyOp>(context);
  attachRules<linearTangent, sumAdjoint, SumOp>(context);
  attachRules<dotTangent, dotAdjoints, DotOp>(context);
  attachRules<matmulTangent, matmulAdjoints, MatmulOp>(context);
}
