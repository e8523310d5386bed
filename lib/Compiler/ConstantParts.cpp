// The search starts from each constant value that a varying op uses, and goes
// up until it meets one that is worth its bytes. In
//
//   %s = rsqrt(%variance + eps)    %b = broadcast(%s)    %y = %x * %b
//
// %b would be far larger than what it is made of, so %s is stored.

#include "ConstantParts.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Dialect/Tile/TileOps.h"
#include "tile/Transforms/Constants.h"

using namespace tile;

/// What a value may add to the object, if it is cheap or dear to compute.
static constexpr int64_t kCheapGrowth = int64_t{1} << 16;
static constexpr int64_t kDearGrowth = int64_t{1} << 24;
/// A body of at most this many ops costs no more than loading its result.
static constexpr size_t kCheapOps = 8;
/// The iterations that compiling one function may take: a few seconds' worth.
static constexpr uint64_t kMaxWork = uint64_t{1} << 30;

SetVector<Value> tile::inputsOf(Operation *op) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

static bool isStaticValue(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile ? tile.hasStaticShape() : type.isIntOrIndexOrFloat();
}

/// A check in a body is no obstacle: if it fails, nothing is folded.
static bool canRunEarly(Operation *op) {
  auto hasEffects = [&](Operation *inner) {
    bool isHarmless = inner->getNumRegions() == 0
                          ? isMemoryEffectFree(inner) ||
                                (inner != op && isa<cf::AssertOp>(inner))
                          : isa<linalg::LinalgOp, FusedOp>(inner);
    return isHarmless ? WalkResult::advance() : WalkResult::interrupt();
  };
  return op->getNumResults() != 0 && !isa<SharedOp>(op) &&
         llvm::all_of(op->getResultTypes(), isStaticValue) &&
         !op->walk(hasEffects).wasInterrupted();
}

static uint64_t workOf(Operation *op) {
  Shape loops;
  if (std::optional<Nest> nest = Nest::read(op)) {
    for (unsigned loop : llvm::seq(nest->numLoops()))
      loops.push_back(nest->staticExtent(loop));
  } else if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    loops = structured.getStaticLoopRanges();
  } else if (auto matmul = dyn_cast<MatmulOp>(op)) {
    loops = Shape(matmul.getType().getShape());
    loops.push_back(matmul.getLhs().getType().getShape().back());
  } else if (isa<DotOp, AxpyOp, SumOp>(op)) {
    for (Type type : op->getOperandTypes())
      loops = broadcastShapes(loops, shapeOf(type));
  } else if (!isa<arith::ConstantOp, tensor::EmptyOp>(op)) {
    loops = Shape(shapeOf(op->getResultTypes()[0]));
  }
  uint64_t work = 1;
  for (int64_t extent : loops)
    work = llvm::SaturatingMultiply<uint64_t>(work, extent);
  return work;
}

/// The bytes by which storing the results of `op` may grow the object. Null if
/// reading through it costs nothing, or later passes fold it anyway.
static std::optional<int64_t> growthAllowedFor(Operation *op) {
  if (isa<MatmulOp, DotOp, SumOp, FusedOp>(op))
    return kDearGrowth;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    size_t numOps = structured.getBlock()->getOperations().size() - 1;
    if (numOps > kCheapOps || structured.getNumReductionLoops() != 0 ||
        !structured.getBlock()->getOps<arith::DivFOp>().empty())
      return kDearGrowth;
    if (numOps != 0)
      return kCheapGrowth;
    return std::nullopt;
  }
  if (!isa<TensorType>(op->getResultTypes()[0]) ||
      isa<BroadcastOp, TransposeOp>(op))
    return std::nullopt;
  if (isa<TileDialect>(op->getDialect()) ||
      isa<tensor::InsertSliceOp, tensor::InsertOp>(op))
    return kCheapGrowth;
  return std::nullopt;
}

ConstantParts ConstantParts::of(func::FuncOp function) {
  ConstantParts parts;
  auto isConstant = [&](Value value) {
    return parts.ops.contains(value.getDefiningOp());
  };
  // The bytes of the constants that only this op needs.
  DenseMap<Operation *, int64_t> freed;
  SetVector<Value> wanted;
  uint64_t workLeft = kMaxWork;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isWhole =
        op->getNumRegions() == 0 || isa<linalg::LinalgOp, FusedOp>(op);
    SetVector<Value> inputs =
        isWhole ? inputsOf(op)
                : SetVector<Value>(llvm::from_range, op->getOperands());
    if (isWhole && llvm::all_of(inputs, isConstant) && canRunEarly(op) &&
        workOf(op) <= workLeft) {
      workLeft -= workOf(op);
      parts.ops.insert(op);
      int64_t bytes =
          isa<arith::ConstantOp>(op) ? storedBytes(op->getResultTypes()[0]) : 0;
      for (Value input : inputs)
        if (llvm::all_of(input.getDefiningOp()->getUsers(),
                         [&](Operation *user) { return op->isAncestor(user); }))
          bytes += freed.lookup(input.getDefiningOp());
      freed[op] = bytes;
    } else {
      wanted.insert_range(llvm::make_filter_range(inputs, isConstant));
    }
    return isWhole ? WalkResult::skip() : WalkResult::advance();
  });

  for (size_t i = 0; i < wanted.size(); ++i) {
    Operation *op = wanted[i].getDefiningOp();
    std::optional<int64_t> growth = growthAllowedFor(op);
    if (growth && storedBytes(wanted[i].getType()) <= freed[op] + *growth)
      parts.stored.insert(wanted[i]);
    else
      wanted.insert_range(inputsOf(op));
  }
  return parts;
}
