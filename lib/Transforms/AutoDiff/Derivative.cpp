#include "Derivative.h"

#include "Checks.h"
#include "LinalgForms.h"
#include "Normalize.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Passes.h"
#include "llvm/ADT/ScopeExit.h"

using namespace tile;

Value Derivative::addArgumentLike(Value value, TileBuilder &b,
                                  const Twine &role) {
  Value argument = body().addArgument(value.getType(), function.getLoc());
  b.requireSameShape(argument, value, role + " has the wrong extents");
  return argument;
}

/// Simplifying turns a branch that only picks a tile into a select, which would
/// need both tiles to have the same extents.
static void restoreBranch(arith::SelectOp select) {
  if (!select.getCondition().getType().isInteger(1) ||
      ShapedType::isStaticShape(shapeOf(select.getType())) ||
      getElementTypeOrSelf(select.getType()).isInteger(1))
    return;
  select->replaceAllUsesWith(TileBuilder(select).branch(
      select.getCondition(), select.getType(), [&](bool isThen) {
        return Values{isThen ? select.getTrueValue() : select.getFalseValue()};
      }));
  select.erase();
}

/// Upstream would fold a math function of a constant with the C library, whose
/// bits are not Tile's. A cast with a spare result hides the operand from it.
static void simplifyAroundMath(func::FuncOp function) {
  function.walk([&](Operation *op) {
    if (!isa_and_present<math::MathDialect>(op->getDialect()))
      return;
    OpBuilder builder(op);
    Value operand = op->getOperand(0);
    auto screen = UnrealizedConversionCastOp::create(
        builder, op->getLoc(),
        TypeRange{operand.getType(), builder.getI1Type()}, operand);
    op->setOperand(0, screen.getResult(0));
  });
  simplify(function);
  function.walk([&](UnrealizedConversionCastOp screen) {
    if (screen.getNumOperands() != 1 || screen.getNumResults() != 2)
      return;
    screen.getResult(0).replaceAllUsesWith(screen.getOperand(0));
    screen.erase();
  });
}

/// The rules give a linalg op all the operands of the one that it comes from.
static bool dropUnusedOperands(func::FuncOp function) {
  bool changed = false;
  function.walk([&](linalg::GenericOp op) {
    if (!op.hasPureTensorSemantics())
      return;
    IRRewriter rewriter(op);
    FailureOr<linalg::GenericOp> lean =
        linalg::deduplicateOperandsAndRemoveDeadResults(
            rewriter, op, /*removeOutputs=*/false);
    changed |= succeeded(lean) && *lean != op;
  });
  return changed;
}

void tile::removeDeadWork(func::FuncOp function, ValueRange scratch) {
  Block &body = function.front();
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.back().getOperandTypes()));
  for (bool changed = true; changed;) {
    simplifyAroundMath(function);
    if (dropUnusedOperands(function))
      simplifyAroundMath(function);
    Values buffers(scratch);
    function.walk([&](Operation *op) {
      if (isa<memref::AllocOp, memref::AllocaOp>(op))
        buffers.push_back(op->getResult(0));
    });
    changed = false;
    for (Value buffer : buffers) {
      SmallVector<BufferUse> uses = BufferUses::of(buffer).accesses;
      if (!llvm::all_of(uses, [](BufferUse use) {
            return isa<StoreOp, AtomicAddOp, memref::StoreOp>(use.op());
          }))
        continue;
      changed |= !uses.empty();
      for (BufferUse use : uses)
        use.op()->erase();
    }
  }
  function.walk(restoreBranch);
}

static LogicalResult checkPositions(func::FuncOp function,
                                    ArrayRef<int64_t> positions) {
  for (int64_t position : positions) {
    if (position < 0 || position >= function.getNumArguments())
      return emitError(function.getLoc(), "cannot differentiate by argument ")
             << position << ": '" << function.getName() << "' has "
             << function.getNumArguments() << ", numbered from 0";
    if (Value argument = function.getArgument(position); !holdsFloats(argument))
      return emitError(argument.getLoc(), "cannot differentiate by argument ")
             << position << ": " << argument.getType() << " is not a float";
  }
  return success();
}

static FailureOr<Derivative> describe(func::FuncOp function,
                                      ArrayRef<int64_t> positions) {
  Derivative derivative{function, {}, {}};
  for (Value result : derivative.body().back().getOperands())
    if (holdsFloats(result))
      derivative.outputs.push_back(result);
  for (BlockArgument argument : function.getArguments()) {
    if (!holdsFloats(argument))
      continue;
    bool isWritten = isa<MemRefType>(argument.getType()) &&
                     BufferUses::of(argument).isWritten();
    if (isWritten)
      derivative.outputs.push_back(argument);
    if (isWritten || positions.empty() ||
        llvm::is_contained(positions, argument.getArgNumber()))
      derivative.inputs.push_back(argument);
  }
  for (Value value : llvm::concat<Value>(derivative.inputs, derivative.outputs))
    if (!isDifferentiableType(value.getType()))
      return emitError(value.getLoc())
             << value.getType() << " has no derivative";
  if (derivative.inputs.empty() || derivative.outputs.empty())
    return emitError(function.getLoc(), "cannot differentiate '")
           << function.getName() << "': it has no float "
           << (derivative.inputs.empty() ? "argument"
                                         : "result and writes no float buffer");
  return derivative;
}

/// A function of that name may be declared already, so that others can call it.
static LogicalResult install(func::FuncOp derivative, func::FuncOp original,
                             StringRef name, SymbolTable &symbols) {
  derivative.setVisibility(original.getVisibility());
  if (Operation *taken = symbols.lookup(name)) {
    auto declared = dyn_cast<func::FuncOp>(taken);
    if (!declared || !declared.isExternal())
      return emitError(taken->getLoc(), "'")
             << name << "' is defined already; choose another with name=";
    if (declared.getFunctionType() != derivative.getFunctionType())
      return emitError(taken->getLoc(), "'")
             << name << "' is declared as " << declared.getFunctionType()
             << ", but the derivative is " << derivative.getFunctionType();
    derivative.setVisibility(declared.getVisibility());
    symbols.erase(taken);
  }
  derivative.setName(name);
  derivative->moveAfter(original);
  return success();
}

LogicalResult tile::addDerivative(
    ModuleOp module, const DerivativeRequest &request,
    function_ref<LogicalResult(OpPassManager &, Operation *)> runPipeline,
    function_ref<LogicalResult(Derivative &, Activity)> build) {
  if (request.function.empty())
    return emitError(module.getLoc(),
                     "name the function to differentiate with func=");
  SymbolTable symbols(module);
  auto original = symbols.lookup<func::FuncOp>(request.function);
  if (!original)
    return emitError(module.getLoc(), "there is no function '")
           << request.function << "' to differentiate";
  if (!original.getBody().hasOneBlock())
    return emitError(original.getLoc(), "cannot differentiate '")
           << request.function << "': it needs a body of one block";
  if (failed(checkPositions(original, request.positions)))
    return failure();

  // The work is done in a copy of the module, where inlining leaves only the
  // one public function.
  ModuleOp workspace = module.clone();
  module.push_back(workspace);
  llvm::scope_exit discard([&] { workspace.erase(); });
  for (auto other : workspace.getOps<func::FuncOp>())
    other.setPrivate();
  auto function = workspace.lookupSymbol<func::FuncOp>(request.function);
  function.setPublic();
  OpPassManager inliner(ModuleOp::getOperationName());
  inliner.addPass(createInlineCallsPass());
  if (failed(runPipeline(inliner, workspace)))
    return failure();
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  normalizeForDifferentiation(function);

  FailureOr<Derivative> derivative = describe(function, request.positions);
  if (failed(derivative))
    return failure();
  // Each change to the function may replace the values that it returns.
  auto analyze = [&] {
    derivative = describe(function, request.positions);
    return Activity(function.front(), derivative->inputs, derivative->outputs);
  };
  simplifyLinalgOps(function, request.isReversed, analyze);
  if (request.isReversed)
    countWhileLoops(function, analyze());
  Activity activity = analyze();
  if (failed(checkDifferentiable(function.front(), activity)) ||
      failed(build(*derivative, std::move(activity))))
    return failure();
  std::string name = request.name.empty()
                         ? (request.function + request.suffix).str()
                         : request.name.str();
  return install(function, original, name, symbols);
}
