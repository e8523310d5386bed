// A view's type makes claims about strides that the back ends rely on.

#include "../Support/Strides.h"
#include "Guards.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Limits.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tile;

static void requireLayout(ScalarBuilder &b, Operation *op,
                          const Strides &actual, MemRefType declared) {
  auto [strides, offset] = declared.getStridesAndOffset();
  Value holds = b.integer(b.getI1Type(), 1);
  if (declared.getLayout().isIdentity())
    holds = actual.areContiguous(
        b, llvm::to_vector(llvm::seq(declared.getRank())), b.index(1));
  for (auto [claimed, stride, extent] :
       llvm::zip(strides, actual.strides, actual.extents))
    if (ShapedType::isStatic(claimed))
      holds = b.both(b.either(b.equal(stride, b.index(claimed)),
                              b.equal(extent, b.index(1))),
                     holds);
  if (ShapedType::isStatic(offset))
    holds = b.both(b.equal(actual.offset, b.index(offset)), holds);
  requireOf(b, op, b.either(actual.isEmpty(b), holds),
            "strides or offset differ from those of its result type");
}

static void guardCast(memref::CastOp op) {
  auto from = dyn_cast<MemRefType>(op.getSource().getType());
  auto to = dyn_cast<MemRefType>(op.getType());
  if (!from || !to || from.getLayout() == to.getLayout())
    return;
  ScalarBuilder b(op);
  requireLayout(b, op, Strides::of(b, op.getSource()), to);
}

static void guardCollapse(memref::CollapseShapeOp op) {
  MemRefType from = op.getSrcType();
  if (from.getLayout().isIdentity())
    return;
  ScalarBuilder b(op);
  Strides source = Strides::of(b, op.getSrc());
  for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices()))
    requireOf(b, op,
              source.areContiguous(b, group,
                                   source.strides[steppingDim(from, group)]),
              "merges dimensions with gaps between them into dimension " +
                  Twine(dim));
}

static void guardReinterpretation(memref::ReinterpretCastOp op) {
  ScalarBuilder b(op);
  Strides view = Strides::namedBy(b, op, 0, op.getType().getRank());
  Value isSound = b.integer(b.getI1Type(), 1);
  // With these bounds, the sums of the reach cannot wrap.
  for (auto [extent, stride] : llvm::zip(view.extents, view.strides)) {
    Value span = multiplyUpTo(b, b.max(stride, b.sub(b.index(0), stride)),
                              b.max(b.sub(extent, b.index(1)), b.index(0)),
                              kMaxElements);
    isSound = b.both(b.both(b.lessEqual(b.index(0), extent),
                            b.less(span, b.index(kMaxElements))),
                     isSound);
  }
  requireOf(b, op, isSound, "extent is negative, or reaches too far");
  requireLayout(b, op, view, op.getType());

  // An argument of no dimensions is how front ends spell a bare pointer.
  Value root = rootOf(op.getSource());
  auto whole = dyn_cast<MemRefType>(root.getType());
  if (!whole || !isOrigin(root) ||
      (isa<BlockArgument>(root) && whole.getRank() == 0))
    return;
  Strides buffer = Strides::of(b, root);
  Reach inner = view.reach(b), outer = buffer.reach(b);
  Value isInside = b.both(b.lessEqual(inner.low, inner.high),
                          b.both(b.lessEqual(outer.low, inner.low),
                                 b.lessEqual(inner.high, outer.high)));
  requireOf(
      b, op,
      b.either(view.isEmpty(b), b.both(isInside, b.negate(buffer.isEmpty(b)))),
      "view is outside its buffer");
}

static LogicalResult guardConstant(memref::GetGlobalOp constant) {
  for (BufferUse use : BufferUses::of(constant).accesses) {
    Operation *op = use.op();
    if (!use.writes || isMemoryEffectFree(op))
      continue;
    Value written = use.operand->get();
    if (rootOf(written) == constant)
      return op->emitError("this op writes to the constant '")
             << constant.getName() << "'";
    // A branch or a loop chooses the buffer.
    ScalarBuilder b(op);
    Value again =
        b.make<memref::GetGlobalOp>(constant.getType(), constant.getName());
    requireOf(b, op,
              b.negate(b.equal(baseAddress(b, written), baseAddress(b, again))),
              "writes to the constant '" + constant.getName() + "'");
  }
  return success();
}

LogicalResult tile::guardView(Operation *op) {
  if (auto constant = dyn_cast<memref::GetGlobalOp>(op))
    return guardConstant(constant);
  TypeSwitch<Operation *>(op)
      .Case([](memref::CastOp o) { guardCast(o); })
      .Case([](memref::CollapseShapeOp o) { guardCollapse(o); })
      .Case([](memref::ReinterpretCastOp o) { guardReinterpretation(o); });
  return success();
}
