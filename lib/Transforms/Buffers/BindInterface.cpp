#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Attributes.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Interface.h"
#include "tile/Transforms/Limits.h"
#include "tile/Transforms/Scalars.h"
#include "llvm/Support/MathExtras.h"

namespace tile {
#define GEN_PASS_DEF_BINDINTERFACEPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

static void updateType(func::FuncOp function) {
  Block &body = function.front();
  function.removeResAttrsAttr();
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
}

/// Fails the call if a dynamic extent is negative, or an array has kMaxElements
/// or more. The numbers are merged, so that a call pays for one comparison.
static void requireSoundExtents(func::FuncOp function) {
  ScalarBuilder b(&function.front().front());
  b.setLoc(function.getLoc());
  Value bits, carries;
  auto merge = [&](Value &all, Value one) {
    all = all ? b.either(all, one) : one;
  };
  for (Value array : function.getArguments()) {
    int64_t staticCount = 1;
    for (int64_t extent : shapeOf(array.getType()))
      if (extent > 0)
        staticCount = llvm::SaturatingMultiply<uint64_t>(staticCount, extent);
    Value count = staticCount == 1 ? Value() : b.index(staticCount);
    Values extents = createDynamicExtents(b, b.getLoc(), array);
    // From the last dimension, so that each product is a stride.
    for (Value extent : llvm::reverse(extents)) {
      merge(bits, extent);
      if (!count) {
        count = extent;
        continue;
      }
      auto product = b.make<arith::MulUIExtendedOp>(count, extent);
      merge(bits, count = product.getLow());
      merge(carries, product.getHigh());
    }
  }
  if (!bits)
    return;
  Value excess =
      b.make<arith::ShRUIOp>(bits, b.index(llvm::Log2_64(kMaxElements)));
  if (carries)
    merge(excess, carries);
  b.make<RequireOp>(b.equal(excess, b.index(0)),
                    "an array has a negative extent, or 2^48 elements or more",
                    ValueRange());
}

/// A GPU's scalar result is in device memory, like any other.
static void storeScalar(OpBuilder &builder, Location loc, Value scalar,
                        Value buffer) {
  auto element = scalar.getDefiningOp<tensor::ExtractOp>();
  if (element && element.getIndices().empty())
    StoreOp::create(builder, loc, element.getTensor(), buffer, ValueRange());
  else
    memref::StoreOp::create(builder, loc, scalar, buffer);
}

/// The function's type, with the unsigned integers that its source had.
static FunctionType declaredType(func::FuncOp function) {
  SmallVector<Type> inputs(function.getArgumentTypes()),
      results(function.getResultTypes());
  for (auto [position, type] : llvm::enumerate(inputs))
    if (function.getArgAttr(position, kUnsignedAttr))
      type = withSignedness(type, IntegerType::Unsigned);
  for (auto [position, type] : llvm::enumerate(results))
    if (function.getResultAttr(position, kUnsignedAttr))
      type = withSignedness(type, IntegerType::Unsigned);
  return FunctionType::get(function.getContext(), inputs, results);
}

static LogicalResult bind(func::FuncOp function, bool storesScalars) {
  Block &body = function.front();
  auto builder = OpBuilder::atBlockBegin(&body);
  function->setAttr(kSignatureAttr, TypeAttr::get(declaredType(function)));
  function->setAttr(kWrittenAttr,
                    builder.getDenseI64ArrayAttr(writtenArguments(function)));
  SmallVector<StringRef> names;
  for (BlockArgument argument : body.getArguments()) {
    auto named = dyn_cast<NameLoc>(argument.getLoc());
    names.push_back(named ? named.getName().getValue() : "");
  }
  function->setAttr(kNamesAttr, builder.getStrArrayAttr(names));
  for (BlockArgument argument : body.getArguments()) {
    if (!isa<TensorType>(argument.getType()))
      continue;
    argument.setType(bufferFor(argument.getType()));
    auto load = LoadOp::create(builder, argument.getLoc(), argument);
    argument.replaceAllUsesExcept(load, load);
  }

  Operation *exit = body.getTerminator();
  builder.setInsertionPoint(exit);
  SmallVector<Value> scalars;
  for (auto [position, result] : llvm::enumerate(exit->getOperands())) {
    bool isTile = isa<TensorType>(result.getType());
    if (!isTile && !storesScalars) {
      scalars.push_back(result);
      continue;
    }
    Value buffer =
        body.addArgument(bufferFor(result.getType()), exit->getLoc());
    if (!isTile) {
      storeScalar(builder, exit->getLoc(), result, buffer);
      continue;
    }
    for (int64_t dim : llvm::seq(bufferFor(result.getType()).getRank()))
      if (failed(requireEqual(
              builder, exit, traceExtent(result, dim), traceExtent(buffer, dim),
              "extents of result " + Twine(position) +
                  " and its buffer in dimension " + Twine(dim))))
        return failure();
    StoreOp::create(builder, exit->getLoc(), result, buffer, ValueRange());
  }
  exit->setOperands(scalars);
  function.removeArgAttrsAttr();
  updateType(function);
  requireSoundExtents(function);
  return success();
}

/// Marks `root`, a top-level op, and those that it needs. Returns false if one
/// of them depends on memory that the function writes.
static bool markSlice(Operation *root, DenseSet<Operation *> &slice) {
  SetVector<Operation *> found;
  found.insert(root);
  for (size_t i = 0; i < found.size(); ++i) {
    WalkResult walk = found[i]->walk([&](Operation *op) {
      if (isa<PrintOp>(op))
        return WalkResult::interrupt();
      for (Value operand : op->getOperands()) {
        if (isa<MemRefType>(operand.getType()) &&
            !isa<ShapedDimOpInterface>(op) &&
            (!isa<BlockArgument>(rootOf(operand)) ||
             BufferUses::of(rootOf(operand)).isWritten()))
          return WalkResult::interrupt();
        Operation *producer = operand.getDefiningOp();
        if (producer && producer->getBlock() == root->getBlock() &&
            !slice.contains(producer))
          found.insert(producer);
      }
      return WalkResult::advance();
    });
    if (walk.wasInterrupted())
      return false;
  }
  slice.insert_range(found);
  return true;
}

/// Cuts a copy of a function down to what its result extents need.
static LogicalResult keepOnlyExtents(func::FuncOp shapes) {
  Block &body = shapes.front();
  DenseSet<Operation *> slice;
  if (!markSlice(body.getTerminator(), slice)) {
    // The extents are known only by doing the work, which must then not show.
    shapes.walk([](PrintOp print) { print.erase(); });
    return success(writtenArguments(shapes).empty());
  }
  // The checks guard the slice, and refuse extents before they are allocated.
  for (Operation &op : body) {
    DenseSet<Operation *> needed;
    if (isa<RequireOp, cf::AssertOp>(op) && markSlice(&op, needed) &&
        llvm::all_of(needed, [&](Operation *other) {
          return other->getNumRegions() == 0 || slice.contains(other);
        }))
      slice.insert_range(needed);
  }
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (!slice.contains(&op))
      op.erase();
  return success();
}

static LogicalResult addShapeFunction(func::FuncOp function,
                                      SymbolTable &symbols) {
  if (llvm::none_of(function.getResultTypes(), [](Type type) {
        return ShapedType::isDynamicShape(shapeOf(type));
      }))
    return success();
  std::string name = (function.getName() + kShapesSuffix).str();
  if (Operation *other = symbols.lookup(name))
    return other->emitError("the name '")
           << name << "' is needed for the function that gives the result "
           << "extents of '" << function.getName() << "'";

  func::FuncOp shapes = function.clone();
  shapes.setName(name);
  shapes->setAttr(kShapesAttr, UnitAttr::get(function.getContext()));
  symbols.insert(shapes, std::next(function->getIterator()));
  Operation *exit = shapes.front().getTerminator();
  OpBuilder builder(exit);
  SmallVector<Value> extents;
  for (Value result : exit->getOperands())
    extents.append(createDynamicExtents(builder, exit->getLoc(), result));
  exit->setOperands(extents);
  updateType(shapes);
  simplify(shapes);
  if (failed(keepOnlyExtents(shapes)))
    return function.emitError("the result extents of '")
           << function.getName()
           << "' are known only after it has written to its arguments, so a "
              "caller could not allocate the results";
  return bind(shapes, /*storesScalars=*/false);
}

namespace {

struct BindInterface : tile::impl::BindInterfacePassBase<BindInterface> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    WalkResult call = getOperation().walk([](func::CallOp op) -> WalkResult {
      return op.emitOpError("must be inlined before the interface is bound");
    });
    if (call.wasInterrupted())
      return signalPassFailure();
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (function.getBody().hasOneBlock() &&
          !function->hasAttr(kSignatureAttr) &&
          (failed(addShapeFunction(function, symbols)) ||
           failed(bind(function,
                       getOperation()->hasAttr(
                           gpu::GPUDialect::getContainerModuleAttrName())))))
        return signalPassFailure();
  }
};

} // namespace
