// Vector strips, GPU threads and tasks all run an op's iterations out of order,
// which is right only if no iteration touches what another one writes. Here
//
//   linalg.add ins(%m[0:37], %m[3:40]) outs(%m[3:40])
//
// iteration 3 reads what iteration 0 wrote. Such an op becomes its plain loops.
// Where only the run can tell, both forms are kept behind a test.

#include "tile/Transforms/Passes.h"

#include "../Support/Strides.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Grid.h"
#include "tile/Transforms/Interface.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_ORDEROVERLAPSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// A window touches no more than its buffer.
static Value withoutWindow(Value view) {
  auto window = view.getDefiningOp<WindowOp>();
  return window ? window.getBuffer() : view;
}

static memref::SubViewOp sliceBehind(Value view) {
  while (auto op = view.getDefiningOp<memref::CastOp>())
    view = op.getSource();
  return view.getDefiningOp<memref::SubViewOp>();
}

static Value areApart(ScalarBuilder &b, Reach lhs, Reach rhs) {
  return b.either(b.less(lhs.high, rhs.low), b.less(rhs.high, lhs.low));
}

static Value areDisjoint(ScalarBuilder &b, Value lhs, Value rhs) {
  // Blocks of one matrix interleave in memory, but lie apart along some axis.
  memref::SubViewOp first = sliceBehind(lhs), second = sliceBehind(rhs);
  if (first && second && isSameView(first.getSource(), second.getSource()) &&
      !mayRepeatElements(first.getSource())) {
    Value apart = b.integer(b.getI1Type(), 0);
    for (size_t dim : llvm::seq<size_t>(first.getSourceType().getRank()))
      apart = b.either(areApart(b, Strides::namedBy(b, first, dim, 1).reach(b),
                                Strides::namedBy(b, second, dim, 1).reach(b)),
                       apart);
    return apart;
  }
  Value apart =
      areApart(b, Strides::of(b, lhs).reach(b), Strides::of(b, rhs).reach(b));
  if (rootOf(lhs) == rootOf(rhs))
    return apart;
  return b.either(apart,
                  b.negate(b.equal(baseAddress(b, lhs), baseAddress(b, rhs))));
}

/// Whether the body stores or prints, or loads from a buffer that `op` writes.
static bool hasOrderedBody(DestinationStyleOpInterface op) {
  auto visit = [&](Operation *inner) {
    auto load = dyn_cast<memref::LoadOp>(inner);
    bool isOrdered =
        load ? llvm::any_of(op.getDpsInits(),
                            [&](Value output) {
                              return mayShareRoot(load.getMemRef(), output);
                            })
             : !isa<cf::AssertOp, RequireOp>(inner) &&
                   (isa<linalg::LinalgOp>(op.getOperation()) ||
                    inner->getParentOp() != op) &&
                   hasEffect<MemoryEffects::Write>(inner);
    return isOrdered ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op->getRegion(0).walk(visit).wasInterrupted();
}

static bool mayClash(DestinationStyleOpInterface op, OpOperand &operand,
                     OpOperand &output) {
  Value other = operand.get(), written = output.get();
  return &operand != &output && isa<MemRefType>(other.getType()) &&
         mayShareRoot(other, written) &&
         !(op.isDpsInput(&operand) && isSameView(other, written) &&
           worksInPlace(op, other, written));
}

/// Lets `read` see the values from before its op, whatever that writes to
/// `target`.
static void readCopyUnlessDisjoint(OpOperand &read, Value target) {
  ScalarBuilder b(read.getOwner());
  Value source = read.get();
  if (matchPattern(areDisjoint(b, withoutWindow(source), withoutWindow(target)),
                   m_One()))
    return;
  Value old = b.make<memref::AllocOp>(
      bufferFor(source.getType()), createDynamicExtents(b, b.getLoc(), source));
  b.make<memref::CopyOp>(source, old);
  read.set(old);
}

/// Whether no iteration touches what another writes, or null if none ever does.
static Value areIndependent(ScalarBuilder &b, DestinationStyleOpInterface op) {
  if (hasOrderedBody(op))
    return b.integer(b.getI1Type(), 0);
  Value all;
  auto require = [&](Value holds) { all = all ? b.both(all, holds) : holds; };
  for (OpOperand &output : op.getDpsInitsMutable()) {
    Value written = output.get();
    if (mayRepeatElements(written))
      require(Strides::of(b, withoutWindow(written)).areNested(b));
    for (OpOperand &operand : op->getOpOperands())
      if (mayClash(op, operand, output))
        require(areDisjoint(b, withoutWindow(operand.get()),
                            withoutWindow(written)));
  }
  return all;
}

/// Only whole ops may use a window, so each element gets its own test.
static void accessBufferItself(Operation *op) {
  auto load = dyn_cast<memref::LoadOp>(op);
  auto store = dyn_cast<memref::StoreOp>(op);
  auto window =
      load || store ? op->getOperand(!load).getDefiningOp<WindowOp>() : nullptr;
  if (!window)
    return;
  ScalarBuilder b(op);
  Value buffer = window.getBuffer(), isInside = b.integer(b.getI1Type(), 1);
  Values indices = load ? load.getIndices() : store.getIndices();
  for (auto [dim, index] : llvm::enumerate(indices)) {
    index = b.add(index, window.getOffsets()[dim]);
    Value limit =
        createExtent(b, b.getLoc(), buffer, static_cast<int64_t>(dim));
    isInside =
        b.both(b.fold<arith::CmpIOp>(arith::CmpIPredicate::ult, index, limit),
               isInside);
  }
  if (store)
    b.ifThen(isInside, [&] {
      b.make<memref::StoreOp>(store.getValue(), buffer, indices);
    });
  else
    load->replaceAllUsesWith(b.ifElse(
        isInside,
        [&] { return Values{b.make<memref::LoadOp>(buffer, indices)}; },
        [&] { return Values{b.zero(load.getType())}; }));
  op->erase();
}

static void emitPlainLoops(ScalarBuilder &b, linalg::LinalgOp op) {
  OpBuilder::InsertionGuard guard(b);
  // A grid of one iteration is one kernel, where bare loops would launch each
  // store. Elsewhere it only holds the new ops together.
  auto once = b.make<scf::ForallOp>(ArrayRef<OpFoldResult>{b.getIndexAttr(1)},
                                    ValueRange(), std::nullopt);
  b.setInsertionPointToStart(once.getBody());
  auto copy = cast<linalg::LinalgOp>(b.clone(*op));
  IRRewriter rewriter(copy);
  if (succeeded(linalg::linalgOpToLoops(rewriter, copy)))
    copy->erase();
  once.walk(accessBufferItself);
  if (op->getParentOfType<scf::ForallOp>() ||
      !op->getParentOfType<ModuleOp>()->hasAttr(
          gpu::GPUDialect::getContainerModuleAttrName()))
    serializeOp(once);
}

static void keepOrder(DestinationStyleOpInterface op) {
  // A grid's atomic adds may share elements.
  if (op->hasAttr(kAtomicAttr) && op->getParentOfType<scf::ForallOp>())
    return;
  // A tile.fused has no plain loops at this level, so it reads as a copy does.
  if (isa<FusedOp>(op))
    for (OpOperand *input : op.getDpsInputOperands())
      for (OpOperand &output : op.getDpsInitsMutable())
        if (mayClash(op, *input, output))
          readCopyUnlessDisjoint(*input, output.get());
  ScalarBuilder b(op);
  Value isFree = areIndependent(b, op);
  if (!isFree || matchPattern(isFree, m_One()))
    return;
  auto nest = dyn_cast<linalg::LinalgOp>(op.getOperation());
  if (!nest) {
    b.make<RequireOp>(isFree, "elements of a reduction's outputs overlap",
                      ValueRange());
    return;
  }
  b.ifElse(
      isFree,
      [&] {
        b.clone(*op);
        return Values();
      },
      [&] {
        emitPlainLoops(b, nest);
        return Values();
      });
  op->erase();
}

/// A copy moves the values that its source held before it.
static void keepOrder(memref::CopyOp copy) {
  Value target = copy.getTarget();
  if (mayShareRoot(copy.getSource(), target))
    readCopyUnlessDisjoint(copy.getSourceMutable(), target);
  if (!mayRepeatElements(target))
    return;
  OpBuilder builder(copy);
  linalg::GenericOp loops = linalg::makeMemRefCopyOp(builder, copy.getLoc(),
                                                     copy.getSource(), target);
  copy.erase();
  keepOrder(loops);
}

namespace {

struct OrderOverlaps : tile::impl::OrderOverlapsPassBase<OrderOverlaps> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa<linalg::LinalgOp, FusedOp, memref::CopyOp>(op))
        return WalkResult::advance();
      if (llvm::none_of(op->getOperandTypes(),
                        llvm::IsaPred<TensorType, UnrankedMemRefType>))
        ops.push_back(op);
      return WalkResult::skip();
    });
    for (Operation *op : ops) {
      if (auto copy = dyn_cast<memref::CopyOp>(op))
        keepOrder(copy);
      else
        keepOrder(cast<DestinationStyleOpInterface>(op));
    }
    eraseDeadOps(getOperation());
  }
};

} // namespace
