// Going forward, loops and branches carry tangents beside their values. Going
// back they compute their body again, so only carried values need a tape.

#include "Rules.h"
#include "Tape.h"

using namespace tile;

namespace {

/// The positions, among the values that an op passes on, that are active.
class ActivePositions {
public:
  ActivePositions(Sweep &sweep, ValueRange names, ValueRange otherNames) {
    for (auto [position, name, other] : llvm::enumerate(names, otherNames))
      if (sweep.isActive(name) || sweep.isActive(other))
        positions.push_back(position);
  }

  Values of(ValueRange values) const {
    return llvm::map_to_vector(positions, [&](size_t i) { return values[i]; });
  }

  /// The inverse of `of`, with nulls in between.
  Values spread(ValueRange picked, size_t count) const {
    Values values(count);
    for (auto [position, value] : llvm::zip(positions, picked))
      values[position] = value;
    return values;
  }

private:
  SmallVector<size_t> positions;
};

} // namespace

static void appendTangents(Operation *op, ValueRange values, Sweep &sweep) {
  sweep.builder().setInsertionPoint(op);
  op->insertOperands(op->getNumOperands(), sweep.getOrZeros(values));
}

static void receiveTangents(Block &block, ValueRange arguments, Sweep &sweep) {
  for (Value argument : arguments)
    sweep.set(argument,
              block.addArgument(argument.getType(), argument.getLoc()));
}

/// Rebuilds `op` with a tangent for each of its active results.
static void returnTangents(Operation *op, const ActivePositions &active,
                           Sweep &sweep) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  for (Value result : active.of(op->getResults()))
    state.addTypes(result.getType());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *longer = OpBuilder(op).create(state);
  sweep.set(active.of(longer->getResults()),
            longer->getResults().drop_front(op->getNumResults()));
  sweep.replace(op, longer);
}

static LogicalResult ifTangents(scf::IfOp op, Sweep &sweep) {
  ActivePositions active(sweep, op.getResults(), op.getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      if (failed(sweep.forward(block)))
        return failure();
      appendTangents(&block.back(), active.of(block.back().getOperands()),
                     sweep);
    }
  returnTangents(op, active, sweep);
  return success();
}

static LogicalResult forTangents(scf::ForOp op, Sweep &sweep) {
  ActivePositions active(sweep, op.getRegionIterArgs(), op.getResults());
  Block &body = *op.getBody();
  appendTangents(op, active.of(op.getInitArgs()), sweep);
  receiveTangents(body, active.of(op.getRegionIterArgs()), sweep);
  if (failed(sweep.forward(body)))
    return failure();
  appendTangents(&body.back(), active.of(body.back().getOperands()), sweep);
  returnTangents(op, active, sweep);
  return success();
}

static LogicalResult whileTangents(scf::WhileOp op, Sweep &sweep) {
  ActivePositions entering(sweep, op.getBeforeArguments(),
                           op.getBeforeArguments());
  ActivePositions leaving(sweep, op.getAfterArguments(), op.getResults());
  Block &before = *op.getBeforeBody(), &after = *op.getAfterBody();
  appendTangents(op, entering.of(op.getInits()), sweep);
  receiveTangents(before, entering.of(before.getArguments()), sweep);
  receiveTangents(after, leaving.of(after.getArguments()), sweep);
  if (failed(sweep.forward(before)) || failed(sweep.forward(after)))
    return failure();
  appendTangents(&before.back(), leaving.of(op.getConditionOp().getArgs()),
                 sweep);
  appendTangents(&after.back(), entering.of(after.back().getOperands()), sweep);
  returnTangents(op, leaving, sweep);
  return success();
}

static LogicalResult ifAdjoints(scf::IfOp op, Sweep &sweep) {
  auto adjointsOf = [&](ValueRange values) {
    return llvm::map_to_vector(values, [&](Value v) { return sweep.get(v); });
  };
  Values captures = activeCaptures(op, sweep);
  Values before = adjointsOf(captures), seeds = adjointsOf(op.getResults());
  bool isBuilt = true;
  auto reverseBranch = [&](bool isThen) {
    for (auto [capture, adjoint] : llvm::zip(captures, before))
      sweep.set(capture, adjoint);
    for (Block &block : isThen ? op.getThenRegion() : op.getElseRegion())
      isBuilt &= succeeded(sweep.replayAndReverse(block, {}, seeds));
    return sweep.getOrZeros(captures);
  };
  sweep.set(captures, sweep.builder().branch(op.getCondition(),
                                             ValueRange(captures).getTypes(),
                                             reverseBranch));
  return success(isBuilt);
}

static Value counterAt(TileBuilder &b, scf::ForOp loop, Value trip) {
  Value step = loop.getStep();
  if (!step.getType().isIndex())
    trip = b.make<arith::IndexCastUIOp>(step.getType(), trip);
  return b.add(loop.getLowerBound(), b.mul(trip, step));
}

static void record(scf::ForOp loop, ArrayRef<Tape> tapes) {
  TileBuilder b(&loop.getBody()->front());
  b.setLoc(loop.getLoc());
  Value trip = tripNumber(b, loop.getLowerBound(), loop.getInductionVar(),
                          loop.getStep());
  for (auto [tape, carried] : llvm::zip(tapes, loop.getRegionIterArgs()))
    tape.store(b, trip, carried);
}

static LogicalResult forAdjoints(scf::ForOp op, Sweep &sweep) {
  TileBuilder &b = sweep.builder(), before(op);
  Value count = tripCount(before, op.getLowerBound(), op.getUpperBound(),
                          op.getStep(), op.getUnsignedCmp());
  SmallVector<Tape> tapes;
  for (Value init : op.getInitArgs()) {
    if (!Tape::canHold(init.getType()))
      return op.emitOpError("cannot be differentiated in reverse mode: it "
                            "carries ")
             << init.getType() << ", which no buffer can record";
    tapes.emplace_back(before, init, count);
  }

  ActivePositions active(sweep, op.getRegionIterArgs(), op.getResults());
  Values captures = activeCaptures(op, sweep);
  // The loop back carries the adjoints of these and then of the captures.
  auto withCaptures = [&](ValueRange carried) {
    Values values = active.of(carried);
    values.append(captures);
    return sweep.getOrZeros(values);
  };
  bool isBuilt = true;
  Values results = b.loop(
      b.index(0), count, b.index(1), withCaptures(op.getResults()),
      [&](Value done, ValueRange adjoints) {
        Value trip = b.sub(b.sub(count, b.index(1)), done);
        Values arguments{counterAt(b, op, trip)};
        for (const Tape &tape : tapes)
          arguments.push_back(tape.load(b, trip));
        sweep.set(captures, adjoints.take_back(captures.size()));
        isBuilt = succeeded(sweep.replayAndReverse(
            *op.getBody(), arguments, active.spread(adjoints, tapes.size())));
        return withCaptures(ValueRange(arguments).drop_front());
      });
  record(op, tapes);
  sweep.set(captures, ValueRange(results).take_back(captures.size()));
  for (auto [init, adjoint] : llvm::zip(active.of(op.getInitArgs()), results))
    sweep.add(init, adjoint);
  return success(isBuilt);
}

static LogicalResult whileAdjoints(scf::WhileOp op, Sweep &) {
  InFlightDiagnostic error = op.emitOpError(
      "cannot be differentiated in reverse mode: it writes to a buffer, so "
      "it cannot run first just to count its trips");
  error.attachNote() << "carry a tile, or use --tile-jvp";
  return error;
}

void tile::attachControlFlowRules(MLIRContext &context) {
  attachRules<ifTangents, ifAdjoints, scf::IfOp>(context);
  attachRules<forTangents, forAdjoints, scf::ForOp>(context);
  attachRules<whileTangents, whileAdjoints, scf::WhileOp>(context);
}
