// A sum of squares is a NaN only if one of its terms is, since its infinities
// never cancel, and each term costs one FMA. It is held as its bits: read as
// unsigned, a NaN's are above all the others', so lanes join in any order.

#include "NaNTrackers.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace tile;

/// Replaces a `maximumf` or `minimumf`.
static Value ignoreNaNs(ScalarBuilder &b, Value extreme) {
  Operation *op = extreme.getDefiningOp();
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(op);
  Value x = op->getOperand(0), y = op->getOperand(1);
  Value result = isa<arith::MaximumFOp>(op) ? b.fold<arith::MaxNumFOp>(x, y)
                                            : b.fold<arith::MinNumFOp>(x, y);
  extreme.replaceAllUsesWith(result);
  op->erase();
  return result;
}

bool tile::createWithNaNTracker(ScalarBuilder &b, const Nest &nest,
                                size_t position) {
  Value extreme = nest.step.accumulatorsOut()[position];
  Type real = extreme.getType();
  Operation *update = extreme.getDefiningOp();
  if (!isa_and_present<arith::MaximumFOp, arith::MinimumFOp>(update) ||
      !(real.isF32() || real.isF64()) ||
      llvm::count(update->getOperands(),
                  nest.step.accumulatorsIn()[position]) != 1)
    return false;
  Location loc = b.getLoc();
  Type bits = b.getIntegerType(real.getIntOrFloatBitWidth());
  SmallVector<Type> types = nest.accumulatorTypes();
  size_t count = types.size();
  types.push_back(bits);
  std::array<StageBuilder, 5> stages{{{b.getContext(), loc},
                                      {b.getContext(), loc},
                                      {b.getContext(), loc},
                                      {b.getContext(), loc},
                                      {b.getContext(), loc}}};
  auto &[start, step, identity, join, finish] = stages;
  // From one, the sum is never subnormal, which is slow on some processors.
  auto addSquare = [&](ScalarBuilder &inside, Value x, Value tracker) -> Value {
    Value sum = tracker ? inside.fold<arith::BitcastOp>(real, tracker)
                        : inside.real(real, 1);
    return inside.fold<arith::BitcastOp>(bits,
                                         inside.fold<math::FmaOp>(x, x, sum));
  };
  auto begin = [&](StageBuilder &into, const Stage &stage) {
    ScalarBuilder inside(loc, into.builder());
    Values values = into.instantiate(stage, {});
    values.push_back(addSquare(inside, values[position], nullptr));
    into.setAccumulators(values);
    return into.stage();
  };

  Nest tracking = nest;
  tracking.start = begin(start, nest.start);
  ScalarBuilder each(loc, step.builder());
  Values held = step.accumulators(types);
  Values next = step.instantiate(nest.step, ArrayRef(held).drop_back());
  OperandRange pair = next[position].getDefiningOp()->getOperands();
  next.push_back(addSquare(each, pair[pair[0] == held[position]], held.back()));
  next[position] = ignoreNaNs(each, next[position]);
  step.setAccumulators(next);
  tracking.step = step.stage();

  if (nest.laneOrder) {
    tracking.combiner.identity = begin(identity, nest.combiner.identity);
    ScalarBuilder inside(loc, join.builder());
    SmallVector<Type> twice = types;
    twice.append(types);
    Values lanes = join.accumulators(twice);
    next =
        nest.combiner.combine(inside, ArrayRef(lanes).slice(count + 1, count),
                              ArrayRef(lanes).take_front(count));
    next[position] = ignoreNaNs(inside, next[position]);
    next.push_back(inside.make<arith::MaxUIOp>(lanes.back(), lanes[count]));
    join.setAccumulators(next);
    tracking.combiner.join = join.stage();
  }

  ScalarBuilder last(loc, finish.builder());
  Values totals = finish.accumulators(types);
  Value sum = last.make<arith::BitcastOp>(real, totals.pop_back_val());
  // A select would become a branch, with one fold waiting for the other.
  Value ones = last.make<arith::ExtSIOp>(bits, last.isNaN(sum));
  totals[position] = last.make<arith::BitcastOp>(
      real,
      last.either(last.make<arith::BitcastOp>(bits, totals[position]), ones));
  finish.append(nest.finish, totals);
  tracking.finish = finish.stage();
  tracking.create(b, loc);
  return true;
}
