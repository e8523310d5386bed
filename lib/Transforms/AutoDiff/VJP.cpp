#include "tile/Transforms/AutoDiff/Passes.h"

#include "Checks.h"
#include "Derivative.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Aliases.h"

namespace tile {
#define GEN_PASS_DEF_VJPPASS
#include "tile/Transforms/AutoDiff/Passes.h.inc"
} // namespace tile

using namespace tile;

static bool isBuffer(Value value) { return isa<MemRefType>(value.getType()); }

static void addGradientBuffers(Derivative &derivative, Sweep &sweep) {
  sweep.builder().setInsertionPointToStart(&derivative.body());
  for (Value input : llvm::make_filter_range(derivative.inputs, isBuffer))
    sweep.set(input, derivative.addArgumentLike(
                         input, sweep.builder(),
                         "the gradient buffer of argument " +
                             Twine(cast<BlockArgument>(input).getArgNumber())));
}

static void addCotangents(Derivative &derivative, Sweep &sweep) {
  Operation *exit = derivative.body().getTerminator();
  sweep.builder().setInsertionPoint(exit);
  for (auto [position, result] : llvm::enumerate(exit->getOperands()))
    if (holdsFloats(result))
      sweep.add(result, derivative.addArgumentLike(result, sweep.builder(),
                                                   "the cotangent of result " +
                                                       Twine(position)));
}

/// Stating the extents lets a caller learn them without running the loops, and
/// checks those that only an op that was removed would have.
static Value gradientOf(Value input, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value gradient = sweep.getOrZeros(input);
  if (ShapedType::isStaticShape(shapeOf(input.getType())))
    return gradient;
  return b.make<BroadcastOp>(gradient, b.extentsOf(input));
}

/// Sends the function's own writes to a copy of the caller's buffer.
static LogicalResult workOnCopy(BlockArgument buffer) {
  TileBuilder b(&buffer.getOwner()->front());
  b.setLoc(buffer.getLoc());
  auto type = cast<MemRefType>(buffer.getType());
  auto dense = MemRefType::get(type.getShape(), type.getElementType());
  if (!memref::CastOp::areCastCompatible(dense, type))
    return emitError(buffer.getLoc(), "cannot differentiate in reverse mode: ")
           << "this buffer is written and then read, but no copy of it can "
           << "have the type " << type;
  auto uses = llvm::to_vector(llvm::make_pointer_range(buffer.getUses()));
  Value copy =
      b.make<memref::AllocOp>(b.extentsOf(buffer), type.getElementType());
  b.make<StoreOp>(b.make<LoadOp>(buffer), copy, ValueRange());
  copy = b.fold<memref::CastOp>(type, copy);
  for (OpOperand *use : uses)
    use->set(copy);
  return success();
}

static LogicalResult buildVJP(Derivative &derivative, Activity activity,
                              bool allowsAtomics) {
  Block &body = derivative.body();
  body.walk([](PrintOp print) { print.erase(); });
  if (failed(checkReversible(body, activity)))
    return failure();
  body.walk([&](memref::SubViewOp view) {
    if (activity.isActive(view.getResult()))
      TileBuilder(view).requireDistinctElements(view);
  });
  Values buffers =
      llvm::filter_to_vector(ValueRange(body.getArguments()), isBuffer);
  auto ops =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));

  Sweep sweep(derivative.function.getLoc(), std::move(activity), allowsAtomics);
  addCotangents(derivative, sweep);
  addGradientBuffers(derivative, sweep);
  sweep.builder().setInsertionPoint(body.getTerminator());
  if (failed(sweep.reverse(ops)))
    return failure();
  Values gradients;
  for (Value input : derivative.inputs)
    if (!isBuffer(input))
      gradients.push_back(gradientOf(input, sweep));
  body.getTerminator()->setOperands(gradients);

  removeDeadWork(derivative.function, buffers);
  for (Value buffer : buffers)
    if (BufferUses::of(buffer).isWritten() &&
        failed(workOnCopy(cast<BlockArgument>(buffer))))
      return failure();
  return success();
}

namespace {

struct VJP : tile::impl::VJPPassBase<VJP> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(addDerivative(
            getOperation(),
            {function, derivativeName, "_vjp", *wrt, /*isReversed=*/true},
            [&](OpPassManager &passes, Operation *op) {
              return runPipeline(passes, op);
            },
            [&](Derivative &derivative, Activity activity) {
              return buildVJP(derivative, std::move(activity), atomic);
            })))
      signalPassFailure();
  }
};

} // namespace
