#include "tile/Transforms/Passes.h"

#include "Guards.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_GUARDACCESSESPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

/// Builds the checks of one op. Upstream's run-time verification would do for
/// some ops, but it makes asserts, which may not move and carry no extents.
class Guard {
public:
  explicit Guard(Operation *op) : op(op), b(op) {}

  LogicalResult run() {
    TypeSwitch<Operation *>(op)
        .Case(
            [&](tensor::ExtractOp o) { index(o.getTensor(), o.getIndices()); })
        .Case([&](tensor::InsertOp o) { index(o.getDest(), o.getIndices()); })
        .Case<memref::LoadOp, memref::StoreOp>(
            [&](auto o) { index(o.getMemRef(), o.getIndices()); })
        .Case<tensor::ExtractSliceOp, memref::SubViewOp>(
            [&](auto o) { slice(o, o.getSource()); })
        .Case<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(
            [&](auto o) { insertion(o); })
        .Case<tensor::CastOp, memref::CastOp>(
            [&](auto o) { declaredShape(o.getSource(), o.getType()); })
        .Case(
            [&](memref::CopyOp o) { sameShape(o.getSource(), o.getTarget()); })
        .Case<tensor::EmptyOp, tensor::SplatOp, memref::AllocOp,
              memref::AllocaOp>([&](auto o) { creation(o.getDynamicSizes()); })
        .Case([&](tensor::GenerateOp o) { creation(o.getDynamicExtents()); })
        .Case([&](BroadcastOp o) { resultCount(o.getExtents()); })
        .Case<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
            [&](auto o) { divisors(o.getMap(), o->getOperands()); })
        .Case<tensor::ExpandShapeOp, memref::ExpandShapeOp>(
            [&](auto o) { expansion(o); })
        .Case([&](tensor::ConcatOp o) { concatenation(o); })
        .Case([&](tensor::PadOp o) { padding(o); })
        .Case([&](tensor::ReshapeOp o) { reshape(o); })
        .Case([&](ShapedDimOpInterface o) { dimension(o); })
        .Case([&](linalg::LinalgOp o) { structured(o); })
        .Case([&](FusedOp o) { fused(o); })
        .Case([&](scf::ForOp o) { step(o.getStep(), o.getUnsignedCmp()); })
        .Case([&](scf::ForallOp o) { grid(o); })
        .Case<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
              arith::FloorDivSIOp, arith::DivUIOp, arith::RemUIOp,
              arith::CeilDivUIOp>([&](auto o) { division(o.getRhs()); });
    return success(consistent);
  }

private:
  Value extent(Value array, size_t dim) {
    return createExtent(b, b.getLoc(), array, static_cast<int64_t>(dim));
  }

  Value value(OpFoldResult index) {
    return materialize(b, b.getLoc(), traceExtent(index));
  }

  void require(Value condition, const Twine &message, ValueRange extents = {}) {
    requireOf(b, op, condition, message, extents);
  }

  void equal(Extent lhs, Extent rhs, const Twine &what) {
    consistent &= succeeded(requireEqual(b, op, lhs, rhs, what));
  }

  Value isBelow(Value position, Value limit) {
    return b.fold<arith::CmpIOp>(arith::CmpIPredicate::ult, position, limit);
  }

  void index(Value array, ValueRange indices) {
    for (auto [dim, position] : llvm::enumerate(indices)) {
      Value limit = extent(array, dim);
      require(isBelow(position, limit),
              "index is outside the extent of dimension " + Twine(dim),
              {position, limit});
    }
  }

  void dimension(ShapedDimOpInterface dim) {
    auto rank = shapeOf(dim.getShapedValue().getType()).size();
    require(
        isBelow(value(dim.getDimension()), b.index(static_cast<int64_t>(rank))),
        "dimension is outside the rank");
  }

  void sizes(ValueRange extents) {
    for (Value size : extents)
      if (!size.getDefiningOp<ShapedDimOpInterface>())
        require(b.lessEqual(b.index(0), size), "extent is negative");
  }

  /// `a * c`, which must not overflow.
  Value product(Value a, Value c, Value &valid) {
    if (matchPattern(a, m_One()) || matchPattern(c, m_One()))
      return b.mul(a, c);
    auto wide = b.make<arith::MulSIExtendedOp>(a, c);
    Value sign = b.fold<arith::ShRSIOp>(wide.getLow(), b.index(63));
    valid = b.both(valid, b.equal(wide.getHigh(), sign));
    return wide.getLow();
  }

  void slice(OffsetSizeAndStrideOpInterface slice, Value array) {
    for (auto [dim, offset, size, stride] :
         llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes(),
                         slice.getMixedStrides())) {
      Value first = value(offset), count = value(size);
      Value limit = extent(array, dim);
      Value inside = b.both(b.less(b.index(0), count), isBelow(first, limit));
      Value span = product(b.sub(count, b.index(1)), value(stride), inside);
      inside = b.both(inside, isBelow(b.add(first, span), limit));
      require(b.either(b.equal(count, b.index(0)), inside),
              "slice is outside the extent of dimension " + Twine(dim));
    }
  }

  template <typename Op>
  void insertion(Op insert) {
    // Only the parallel terminator may hold a parallel insertion.
    if (isa<tensor::ParallelInsertSliceOp>(op))
      b.setInsertionPoint(op->getParentOp());
    slice(insert, insert.getDest());
    llvm::SmallBitVector dropped = insert.getDroppedDims();
    int64_t next = 0;
    for (auto [dim, size] : llvm::enumerate(insert.getMixedSizes()))
      if (!dropped[dim])
        equal(traceExtent(insert.getSource(), next++), traceExtent(size),
              "the source's and the slice's extents");
  }

  void declaredShape(Value source, Type declared) {
    for (auto [dim, size] : llvm::enumerate(shapeOf(declared)))
      if (ShapedType::isStatic(size))
        equal(traceExtent(source, static_cast<int64_t>(dim)), {Value(), size},
              "the actual and declared extents of dimension " + Twine(dim));
  }

  void sameShape(Value lhs, Value rhs) {
    for (int64_t dim : llvm::seq(cast<ShapedType>(lhs.getType()).getRank()))
      equal(traceExtent(lhs, dim), traceExtent(rhs, dim),
            "extents of dimension " + Twine(dim));
  }

  Extent count(ValueRange extents) {
    Value total = b.index(1), valid = b.integer(b.getI1Type(), 1);
    for (Value size : extents)
      total = product(total, size, valid);
    require(valid, "element count overflows");
    return traceExtent(total);
  }

  /// Extents that are copied from other arrays have been checked there.
  void resultCount(ValueRange extents) {
    ArrayRef<int64_t> shape = shapeOf(op->getResultTypes().front());
    if (llvm::any_of(extents, [](Value size) {
          return !size.getDefiningOp<ShapedDimOpInterface>();
        }))
      count(
          llvm::map_to_vector(getMixedValues(shape, extents, b),
                              [&](OpFoldResult size) { return value(size); }));
  }

  void creation(ValueRange extents) {
    sizes(extents);
    resultCount(extents);
  }

  template <typename Op>
  void expansion(Op expand) {
    sizes(expand.getOutputShape());
    SmallVector<OpFoldResult> shape = getMixedValues(
        expand.getStaticOutputShape(), expand.getOutputShape(), b);
    for (auto [dim, group] : llvm::enumerate(expand.getReassociationIndices()))
      equal(traceExtent(expand.getSrc(), static_cast<int64_t>(dim)),
            count(llvm::map_to_vector(
                group, [&](int64_t i) { return value(shape[i]); })),
            "element counts");
  }

  void reshape(tensor::ReshapeOp reshape) {
    Values from, to;
    for (size_t dim : llvm::seq(shapeOf(reshape.getSource().getType()).size()))
      from.push_back(extent(reshape.getSource(), dim));
    for (auto [dim, declared] : llvm::enumerate(shapeOf(reshape.getType()))) {
      Value size = b.fold<tensor::ExtractOp>(
          reshape.getShape(), ValueRange(b.index(static_cast<int64_t>(dim))));
      if (!size.getType().isIndex())
        size = b.fold<arith::IndexCastOp>(b.getIndexType(), size);
      if (ShapedType::isStatic(declared))
        equal(traceExtent(size), {Value(), declared},
              "the given and declared extents of dimension " + Twine(dim));
      to.push_back(size);
    }
    sizes(to);
    Extent source = count(from);
    equal(source, count(to), "element counts");
  }

  void declaredSum(Value sum, size_t dim) {
    int64_t declared = shapeOf(op->getResultTypes().front())[dim];
    if (ShapedType::isStatic(declared))
      equal(traceExtent(sum), {Value(), declared},
            "the computed and declared extents of dimension " + Twine(dim));
  }

  void concatenation(tensor::ConcatOp concat) {
    for (auto [dim, declared] : llvm::enumerate(concat.getType().getShape())) {
      if (dim == concat.getDim()) {
        Value sum = b.index(0);
        for (Value part : concat.getInputs())
          sum = b.add(sum, extent(part, dim));
        declaredSum(sum, dim);
        continue;
      }
      Extent shared = ShapedType::isStatic(declared)
                          ? Extent(Value(), declared)
                          : traceExtent(concat.getInputs().front(), dim);
      for (Value part : concat.getInputs())
        equal(shared, traceExtent(part, dim),
              "extents of dimension " + Twine(dim));
    }
  }

  void padding(tensor::PadOp pad) {
    for (auto [dim, low, high] :
         llvm::enumerate(pad.getMixedLowPad(), pad.getMixedHighPad())) {
      Value before = value(low), after = value(high);
      Value size = extent(pad.getSource(), dim);
      Value least = b.min(before, after);
      if (llvm::any_of(std::array{before, after}, [](Value width) {
            return getConstantIntValue(width).value_or(0) < 0;
          })) {
        op->emitOpError("padding is negative in dimension ")
            << dim << "; crop with 'tensor.extract_slice'";
        consistent = false;
        return;
      }
      require(b.lessEqual(b.index(0), least),
              "padding is negative in dimension " + Twine(dim));
      declaredSum(b.add(size, b.add(before, after)), dim);
    }
  }

  void structured(linalg::LinalgOp nest) {
    SmallVector<Access> accesses;
    for (OpOperand &operand : op->getOpOperands())
      accesses.push_back(
          {operand.get(), nest.getMatchingIndexingMap(&operand), Value()});
    loopExtents(accesses, nest.getNumLoops());
  }

  void fused(FusedOp fused) {
    std::optional<Nest> nest = Nest::read(fused);
    if (!nest)
      return;
    SmallVector<Access> accesses;
    for (const Access *access : nest->accesses())
      if (access->isArray())
        accesses.push_back(*access);
    loopExtents(accesses, nest->numLoops());
  }

  void loopExtents(ArrayRef<Access> accesses, unsigned numLoops) {
    SmallVector<std::optional<Extent>> loops(numLoops);
    SmallVector<std::tuple<Value, size_t, AffineExpr>> computed;
    for (const Access &access : accesses)
      for (auto [dim, expr] : llvm::enumerate(access.map.getResults())) {
        auto loop = dyn_cast<AffineDimExpr>(expr);
        if (!loop) {
          computed.emplace_back(access.array, dim, expr);
          continue;
        }
        Extent size = traceExtent(access.array, static_cast<int64_t>(dim));
        std::optional<Extent> &known = loops[loop.getPosition()];
        if (known)
          equal(*known, size, "extents of loop " + Twine(loop.getPosition()));
        known = known.value_or(size);
      }
    if (computed.empty())
      return;

    Values last;
    Value isEmpty = b.integer(b.getI1Type(), 0);
    for (const std::optional<Extent> &loop : loops) {
      Value size = materialize(b, b.getLoc(), loop.value_or(Extent()));
      isEmpty = b.either(isEmpty, b.equal(size, b.index(0)));
      last.push_back(b.sub(size, b.index(1)));
    }
    for (auto [array, dim, expr] : computed) {
      auto [low, high] = range(expr, last);
      Value limit = extent(array, dim);
      require(
          b.either(isEmpty, b.both(isBelow(low, limit), isBelow(high, limit))),
          "index is outside the extent of dimension " + Twine(dim));
    }
  }

  /// Bounds on `expr` as each loop runs from zero to its `last` value.
  std::pair<Value, Value> range(AffineExpr expr, ValueRange last) {
    if (auto loop = dyn_cast<AffineDimExpr>(expr))
      return {b.index(0), last[loop.getPosition()]};
    if (auto constant = dyn_cast<AffineConstantExpr>(expr))
      return {b.index(constant.getValue()), b.index(constant.getValue())};
    auto binary = cast<AffineBinaryOpExpr>(expr);
    auto [low, high] = range(binary.getLHS(), last);
    auto [otherLow, otherHigh] = range(binary.getRHS(), last);
    if (expr.getKind() == AffineExprKind::Add)
      return {b.add(low, otherLow), b.add(high, otherHigh)};
    auto apply = [&](Value x) {
      return b.fold<affine::AffineApplyOp>(
          AffineMap::get(1, 0,
                         getAffineBinaryOpExpr(expr.getKind(),
                                               b.getAffineDimExpr(0),
                                               binary.getRHS())),
          x);
    };
    if (expr.getKind() == AffineExprKind::Mod)
      return {b.index(0),
              b.select(b.less(low, b.index(0)), b.sub(otherLow, b.index(1)),
                       b.min(high, b.sub(otherLow, b.index(1))))};
    return {b.min(apply(low), apply(high)), b.max(apply(low), apply(high))};
  }

  void step(Value value, bool isUnsigned = false) {
    Value zero = b.zero(value.getType());
    require(isUnsigned ? isBelow(zero, value) : b.less(zero, value),
            "step is not positive");
  }

  /// Back ends number the iterations of a grid with one index.
  void grid(scf::ForallOp grid) {
    Values steps = grid.getStep(b);
    for (Value value : steps)
      step(value);
    if (steps.size() < 2)
      return;
    Value total = b.index(1), valid = b.integer(b.getI1Type(), 1);
    for (auto [from, to, stride] :
         llvm::zip(grid.getLowerBound(b), grid.getUpperBound(b), steps)) {
      Value last =
          b.div(b.sub(b.sub(to, from), b.index(1)), b.max(stride, b.index(1)));
      total = product(
          total,
          b.select(b.less(from, to), b.add(last, b.index(1)), b.index(0)),
          valid);
    }
    require(valid, "iteration count overflows");
  }

  void divisors(AffineMap map, ValueRange operands) {
    // The walk is from the inside out, so each divisor is safe to compute.
    map.walkExprs([&](AffineExpr expr) {
      auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
      if (!binary || expr.getKind() == AffineExprKind::Add ||
          expr.getKind() == AffineExprKind::Mul)
        return;
      Value divisor = b.fold<affine::AffineApplyOp>(
          AffineMap::get(map.getNumDims(), map.getNumSymbols(),
                         binary.getRHS()),
          operands);
      require(b.less(b.index(0), divisor), "divisor is not positive");
    });
  }

  void division(Value divisor) {
    require(b.negate(b.equal(divisor, b.zero(divisor.getType()))),
            "divides by zero");
    // Extents that come from a division can then be known in advance.
    if (!op->getParentOfType<linalg::LinalgOp>())
      op->setOperand(1, spareDivisor(b, divisor, 0));
  }

  Operation *op;
  ScalarBuilder b;
  bool consistent = true;
};

struct GuardAccesses : tile::impl::GuardAccessesPassBase<GuardAccesses> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      ops.push_back(op);
      return isa<FusedOp>(op) ? WalkResult::skip() : WalkResult::advance();
    });
    for (Operation *op : ops)
      if (failed(guard(op)))
        signalPassFailure();
  }
};

} // namespace

void tile::requireOf(ScalarBuilder &b, Operation *op, Value condition,
                     const Twine &message, ValueRange extents) {
  if (matchPattern(condition, m_One()))
    return;
  std::string text =
      ("'" + op->getName().getStringRef() + "' op " + message).str();
  // In a linalg body, a check belongs to one iteration and must not move.
  if (op->getParentOfType<linalg::LinalgOp>())
    b.make<cf::AssertOp>(condition, text);
  else
    b.make<RequireOp>(condition, text, extents);
}

LogicalResult tile::guard(Operation *op) {
  return success(succeeded(Guard(op).run()) && succeeded(guardView(op)));
}
