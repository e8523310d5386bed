// The derivative of a linalg.generic is more of them over the same loops, whose
// bodies are the scalar rules. Going back, each operand gets one:
//
//   y[i, j] += f(a[i, k], b[k, j])   ->   da[i, k] += df/da * dy[i, j]
//
// So a product's gradients are products, and a broadcast's is a sum. Terms that
// tie for an extreme share its derivative equally, as for tile.amax.

#include "LinalgForms.h"
#include "Rules.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Views.h"

using namespace tile;

namespace {

/// An array, and the element of it that each iteration takes.
using Read = std::pair<Value, AffineMap>;

/// What the way back needs of one active output.
struct Seed {
  OpOperand *output;
  Fold fold;
  /// For an extreme: divided by the number of ties.
  Value adjoint;
};

} // namespace

/// Upstream's ops in a body take part in upstream's contraction and sums.
static void useUpstreamArithmetic(Operation *op) {
  if (!isa<AddOp, SubOp, MulOp>(op))
    return;
  ScalarBuilder b(op);
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  op->getResult(0).replaceAllUsesWith(isa<AddOp>(op)   ? b.add(lhs, rhs)
                                      : isa<SubOp>(op) ? b.sub(lhs, rhs)
                                                       : b.mul(lhs, rhs));
  op->erase();
}

/// A generic over the loops of `op`, that adds `term` to the elements of zeros
/// like `target`. `term` gets the elements of `op`'s operands, then of `extra`.
static Value sumOver(TileBuilder &b, linalg::GenericOp op, ArrayRef<Read> extra,
                     Read target, function_ref<Value(ValueRange)> term) {
  auto [like, map] = target;
  Values inputs(op->getOperands());
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (auto [array, read] : extra) {
    inputs.push_back(array);
    maps.push_back(read);
  }
  maps.push_back(map);
  SmallVector<utils::IteratorType> kinds;
  for (unsigned loop : llvm::seq(op.getNumLoops()))
    kinds.push_back(map.getResultPosition(b.getAffineDimExpr(loop))
                        ? utils::IteratorType::parallel
                        : utils::IteratorType::reduction);
  bool isShaped = isa<ShapedType>(like.getType());
  bool writesOnce = coversOnce(map, shapeOf(like.getType()));
  auto extents = isShaped ? b.extentsOf(like) : SmallVector<OpFoldResult>();
  Value start =
      writesOnce
          ? Value(b.make<tensor::EmptyOp>(extents, getElementTypeOrSelf(like)))
          : b.make<BroadcastOp>(b.constant(like, 0), extents);
  auto sum =
      b.make<linalg::GenericOp>(start.getType(), inputs, start, maps, kinds);
  {
    OpBuilder::InsertionGuard guard(b);
    Block *body = b.createBlock(&sum.getRegion());
    for (Value operand : sum->getOperands())
      body->addArgument(getElementTypeOrSelf(operand), b.getLoc());
    // A rule may look at the block's end.
    auto exit = b.make<linalg::YieldOp>(ValueRange());
    b.setInsertionPoint(exit);
    Value next = term(body->getArguments().drop_back());
    exit->setOperands(writesOnce ? next
                                 : b.add(body->getArguments().back(), next));
  }
  sum.getRegion().walk(useUpstreamArithmetic);
  eraseDeadOps(sum);
  return sum.getResult(0);
}

/// The operand of an extreme's last op that is not the element so far.
static Value termOf(linalg::GenericOp op, OpOperand &output) {
  Operation *last = op.getMatchingYieldValue(&output)->get().getDefiningOp();
  return last->getOperand(last->getOperand(0) ==
                          op.getMatchingBlockArgument(&output));
}

static Value computeAgain(TileBuilder &b, linalg::GenericOp op,
                          ValueRange elements, Value wanted) {
  IRMapping mapping;
  mapping.map(op.getBlock()->getArguments(), elements);
  for (Operation &each : op.getBlock()->without_terminator())
    b.clone(each, mapping);
  return mapping.lookupOrDefault(wanted);
}

static Value whereEqual(TileBuilder &b, Value lhs, Value rhs, Value chosen) {
  return b.where(b.make<CompareOp>("eq", lhs, rhs), chosen);
}

/// Also gives the output's initial value its part of the adjoint.
static Seed seedOf(linalg::GenericOp op, OpOperand &output, Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  Value result = op.getTiedOpResult(&output), initial = output.get();
  AffineMap map = op.getMatchingIndexingMap(&output);
  Seed seed{&output, foldOf(op, output), sweep.get(result)};
  if (seed.fold == Fold::Sum)
    sweep.add(initial, seed.adjoint);
  if (seed.fold != Fold::Extreme)
    return seed;
  Value ties =
      sumOver(b, op, Read(result, map), {result, map}, [&](ValueRange x) {
        return whereEqual(b, computeAgain(b, op, x, termOf(op, output)),
                          x.back(), b.constant(result, 1));
      });
  Value one = b.constant(result, 1);
  ties = b.plus(ties, whereEqual(b, initial, result, one));
  seed.adjoint = b.over(seed.adjoint, b.make<MaxOp>(ties, one));
  if (sweep.isActive(initial))
    sweep.add(initial, whereEqual(b, initial, result, seed.adjoint));
  return seed;
}

static LogicalResult checkBody(linalg::GenericOp op, Sweep &sweep) {
  if (op.hasPureTensorSemantics() && activeCaptures(op, sweep).empty())
    return success();
  return op.emitOpError("cannot be differentiated: ")
         << (op.hasPureTensorSemantics()
                 ? "its body reads a tile under a condition, or at a place "
                   "that "
                   "depends on an output"
                 : "its output may overlap another operand, or itself");
}

/// The adjoint of one operand's element, in an iteration that has `elements`.
static FailureOr<Value> reverseBody(linalg::GenericOp op, OpOperand &operand,
                                    ArrayRef<Seed> seeds, ValueRange elements,
                                    Sweep &sweep) {
  TileBuilder &b = sweep.builder();
  ValueRange own = elements.take_front(op->getNumOperands()),
             extra = elements.drop_front(own.size());
  Operation *exit = op.getBlock()->getTerminator();
  Values yielded(exit->getOperands()), adjoints(yielded.size());
  for (auto [position, seed] : llvm::enumerate(seeds)) {
    unsigned output = seed.output->getOperandNumber() - op.getNumDpsInputs();
    adjoints[output] = extra[2 * position];
    if (seed.fold != Fold::Extreme)
      continue;
    // For as long as the body is replayed, it yields the term itself.
    Value term = termOf(op, *seed.output);
    adjoints[output] = whereEqual(b, computeAgain(b, op, own, term),
                                  extra[2 * position + 1], adjoints[output]);
    exit->setOperand(output, term);
  }
  LogicalResult outcome = sweep.replayAndReverse(*op.getBlock(), own, adjoints);
  exit->setOperands(yielded);
  Value adjoint = sweep.getOrZeros(own[operand.getOperandNumber()]);
  // These values may be erased, and others then take their addresses.
  b.getBlock()->walk([&](Operation *each) {
    for (Value result : each->getResults())
      sweep.forget(result);
  });
  llvm::for_each(elements, [&](Value element) { sweep.forget(element); });
  if (failed(outcome))
    return failure();
  return adjoint;
}

static LogicalResult adjoints(linalg::GenericOp op, Sweep &sweep) {
  if (failed(checkBody(op, sweep)))
    return failure();
  TileBuilder &b = sweep.builder();
  SmallVector<Seed> seeds;
  SmallVector<Read> extra;
  SmallVector<OpOperand *> targets = op.getDpsInputOperands();
  for (OpOperand &output : op.getDpsInitsMutable()) {
    Value result = op.getTiedOpResult(&output);
    AffineMap map = op.getMatchingIndexingMap(&output);
    Fold fold = foldOf(op, output);
    if (fold == Fold::Once)
      targets.push_back(&output);
    if (!sweep.get(result))
      continue;
    if (fold == Fold::Other)
      return op.emitOpError(
          "cannot be differentiated in reverse mode: its steps "
          "cannot be taken apart");
    extra.append({{seeds.emplace_back(seedOf(op, output, sweep)).adjoint, map},
                  {result, map}});
    if (fold != Fold::Once || !sweep.isActive(output.get()) ||
        coversOnce(map, shapeOf(result.getType())))
      continue;
    // The elements that no iteration visits keep their initial values.
    Value visits = sumOver(b, op, {}, {result, map},
                           [&](ValueRange) { return b.constant(result, 1); });
    sweep.add(output.get(),
              whereEqual(b, visits, b.constant(result, 0), sweep.get(result)));
  }
  bool isBuilt = true;
  for (OpOperand *operand : targets) {
    if (seeds.empty() ||
        !sweep.isActive(op.getMatchingBlockArgument(operand)) ||
        !sweep.isActive(operand->get()))
      continue;
    sweep.add(operand->get(),
              sumOver(b, op, extra,
                      {operand->get(), op.getMatchingIndexingMap(operand)},
                      [&](ValueRange elements) {
                        FailureOr<Value> adjoint =
                            reverseBody(op, *operand, seeds, elements, sweep);
                        isBuilt &= succeeded(adjoint);
                        return adjoint.value_or(
                            elements[operand->getOperandNumber()]);
                      }));
  }
  return success(isBuilt);
}

/// The same op again, with a tangent beside each active input and output.
static LogicalResult tangents(linalg::GenericOp op, Sweep &sweep) {
  if (failed(checkBody(op, sweep)))
    return failure();
  TileBuilder &b = sweep.builder();
  SmallVector<OpOperand *> operands = op.getDpsInputOperands(), outputs;
  llvm::erase_if(operands, [&](OpOperand *input) {
    return !sweep.isActive(op.getMatchingBlockArgument(input));
  });
  for (OpOperand &output : op.getDpsInitsMutable())
    if (sweep.isActive(op.getTiedOpResult(&output)) ||
        sweep.isActive(op.getMatchingBlockArgument(&output)))
      outputs.push_back(&output);

  Values inputs(op.getInputs()), starts(op.getOutputs());
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (OpOperand *input : operands) {
    maps.insert(maps.begin() + inputs.size(), op.getMatchingIndexingMap(input));
    inputs.push_back(sweep.getOrZeros(input->get()));
  }
  for (OpOperand *output : outputs) {
    maps.push_back(op.getMatchingIndexingMap(output));
    starts.push_back(sweep.getOrZeros(output->get()));
  }
  auto both =
      b.make<linalg::GenericOp>(ValueRange(starts).getTypes(), inputs, starts,
                                maps, op.getIteratorTypesArray());
  // The old op, which the rest of the function still uses, keeps a copy of its
  // body.
  both.getRegion().takeBody(op.getRegion());
  IRMapping copies;
  both.getRegion().cloneInto(&op.getRegion(), copies);
  Block &body = *both.getBlock();
  Values elements(body.getArguments());
  unsigned next = op.getNumDpsInputs();
  auto receive = [&](OpOperand *operand, unsigned position) {
    Value element = elements[operand->getOperandNumber()];
    sweep.set(element, body.insertArgument(position, element.getType(),
                                           element.getLoc()));
  };
  for (OpOperand *input : operands)
    receive(input, next++);
  for (OpOperand *output : outputs)
    receive(output, body.getNumArguments());
  if (failed(sweep.forward(body)))
    return failure();
  Operation *exit = body.getTerminator();
  for (auto [position, output] : llvm::enumerate(outputs)) {
    exit->insertOperands(
        exit->getNumOperands(),
        sweep.getOrZeros(exit->getOperand(output->getOperandNumber() -
                                          op.getNumDpsInputs())));
    sweep.set(op.getTiedOpResult(output),
              both.getResult(op.getNumDpsInits() + position));
  }
  return success();
}

void tile::attachLinalgRules(MLIRContext &context) {
  attachRules<tangents, adjoints, linalg::GenericOp>(context);
}
