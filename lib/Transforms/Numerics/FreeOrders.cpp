// A maximum, an integer sum and the like give the same bits in any order, and
// so may take the lane order. The lanes start from the identity, and the
// epilogue joins their result to what the accumulator would have started from.
//
// The first place of an extreme comes along: among equals the lesser place
// wins. But after a NaN, `maximumf` keeps the place where it was, which no lane
// can know. So the epilogue goes over a row that met a NaN again, in loop
// order.

#include "tile/Transforms/Passes.h"

#include "../Input/Outputs.h"
#include "NaNTrackers.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_FREEORDERSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Shorter rows are quicker with one in each lane of a vector.
static constexpr int64_t kFewestTerms = 16;

namespace {

/// What a step does to an accumulator.
struct Update {
  /// Gives its next value, from itself and from `term`.
  Operation *op;
  Value accumulator, term;

  Value apply(ScalarBuilder &b, Value held, Value next) const {
    Operation *copy = b.clone(*op);
    copy->setOperands({held, next});
    return copy->getResult(0);
  }
};

class Reorderer {
public:
  Reorderer(Operation *op, const Nest &source)
      : op(op), source(source), b(op) {}

  /// Returns whether it has built the op anew.
  bool run(bool tracksNaNs);

private:
  bool runsAlongRows() const;
  bool readUpdates();
  bool readPlace();
  IntegerType placeType() const;
  Stage stepWithNarrowPlace(StageBuilder &step, TypeRange types);
  Values identity(ScalarBuilder &inside) const;
  Value beats(ScalarBuilder &inside, Value next, Value held) const;
  Values join(ScalarBuilder &inside, ValueRange held, ValueRange next,
              bool isLater) const;
  Values replay(ScalarBuilder &inside, StageBuilder &stage, ValueRange starts);

  Operation *op;
  const Nest &source;
  ScalarBuilder b;
  SmallVector<Update> updates;
  /// With a place: the strict comparison, and the position of the extreme.
  Operation *comparison = nullptr;
  size_t best = 0;
  bool isMax = true;
};

} // namespace

static bool isAnyOrder(Operation *op) {
  return isa<arith::MaxNumFOp, arith::MinNumFOp, arith::MaximumFOp,
             arith::MinimumFOp, arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp,
             arith::MinUIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
             arith::AddIOp, arith::MulIOp>(op);
}

static Value identityOf(ScalarBuilder &b, Operation *op) {
  Type type = op->getResult(0).getType();
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(op))
    return b.real(type, NAN);
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return b.real(type, isa<arith::MaximumFOp>(op) ? -INFINITY : INFINITY);
  return b.integer(type, isa<arith::MaxSIOp>(op)   ? llvm::minIntN(bits)
                         : isa<arith::MinSIOp>(op) ? llvm::maxIntN(bits)
                         : isa<arith::MinUIOp, arith::AndIOp>(op) ? -1
                         : isa<arith::MulIOp>(op)                 ? 1
                                                                  : 0);
}

/// Each step must take new data, which lies along the last reduction loop.
bool Reorderer::runsAlongRows() const {
  AffineExpr last = getAffineDimExpr(source.numLoops() - 1, op->getContext());
  bool streams = false;
  for (const Access &read : source.step.reads) {
    if (!read.isArray())
      continue;
    ArrayRef<AffineExpr> indices = read.map.getResults();
    if (read.array.getDefiningOp<WindowOp>() ||
        llvm::any_of(indices, llvm::IsaPred<AffineBinaryOpExpr>) ||
        (llvm::is_contained(indices, last) && indices.back() != last))
      return false;
    streams |= llvm::all_of(llvm::seq(source.numLoops()), [&](unsigned loop) {
      return read.map.isFunctionOfDim(loop) || source.staticExtent(loop) == 1;
    });
  }
  int64_t terms = source.staticExtent(source.numLoops() - 1);
  return streams && (ShapedType::isDynamic(terms) || terms >= kFewestTerms);
}

static bool isFreeOf(ValueRange accumulators, Value term, Block *body) {
  SetVector<Value> sources = sourcesOf(term, body);
  return llvm::none_of(accumulators,
                       [&](Value each) { return sources.contains(each); });
}

static std::optional<Update> updateOf(const Stage &step, size_t position) {
  Values held = step.accumulatorsIn();
  Operation *op = step.accumulatorsOut()[position].getDefiningOp();
  if (!op || op->getBlock() != step.body ||
      !(isAnyOrder(op) || isa<arith::SelectOp>(op)))
    return std::nullopt;
  Value x = op->getOperands().take_back(2)[0], y = op->getOperands().back();
  if (x == held[position] && !isa<arith::SelectOp>(op))
    std::swap(x, y);
  if (y != held[position] || !isFreeOf(held, x, step.body))
    return std::nullopt;
  return Update{op, y, x};
}

bool Reorderer::readUpdates() {
  for (size_t position : llvm::seq(source.accumulatorTypes().size())) {
    std::optional<Update> update = updateOf(source.step, position);
    if (!update)
      return false;
    updates.push_back(*update);
  }
  return llvm::all_of(updates,
                      [](const Update &each) { return isAnyOrder(each.op); }) ||
         readPlace();
}

/// Whether it is `left > right`, or else `left < right`; null for other tests.
static std::optional<bool> isGreater(Operation *comparison) {
  if (auto real = dyn_cast_if_present<arith::CmpFOp>(comparison))
    if (auto how = real.getPredicate();
        how == arith::CmpFPredicate::OGT || how == arith::CmpFPredicate::OLT)
      return how == arith::CmpFPredicate::OGT;
  if (auto whole = dyn_cast_if_present<arith::CmpIOp>(comparison))
    if (auto how = whole.getPredicate();
        how == arith::CmpIPredicate::sgt || how == arith::CmpIPredicate::slt)
      return how == arith::CmpIPredicate::sgt;
  return std::nullopt;
}

/// Two accumulators: an extreme, and the step at which a term last beat it.
bool Reorderer::readPlace() {
  if (updates.size() != 2 || source.numReduction != 1)
    return false;
  auto isStep = [&](const Update &update) {
    auto cast = update.term.getDefiningOp<arith::IndexCastOp>();
    return cast && isa<arith::SelectOp>(update.op) &&
           cast.getType().isInteger(64) &&
           llvm::any_of(source.step.reads, [&](const Access &read) {
             return read.isIndex() && read.element == cast.getIn() &&
                    read.map.isFunctionOfDim(source.numParallel);
           });
  };
  best = isStep(updates[0]) ? 1 : 0;
  const Update &extreme = updates[best], &place = updates[1 - best];
  comparison = place.op->getOperand(0).getDefiningOp();
  std::optional<bool> greater = isGreater(comparison);
  if (!isStep(place) || !greater ||
      !llvm::is_contained(comparison->getOperands(), extreme.term) ||
      !llvm::is_contained(comparison->getOperands(), extreme.accumulator))
    return false;
  isMax = *greater == (comparison->getOperand(0) == extreme.term);
  if (isa<arith::SelectOp>(extreme.op))
    return extreme.op->getOperand(0) == place.op->getOperand(0);
  // A first number would replace a NaN without beating it.
  APFloat start(0.0);
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(extreme.op) &&
      (!matchPattern(source.start.accumulatorsOut()[best],
                     m_ConstantFloat(&start)) ||
       start.isNaN()))
    return false;
  return isMax ? isa<arith::MaxNumFOp, arith::MaximumFOp, arith::MaxSIOp>(
                     extreme.op)
               : isa<arith::MinNumFOp, arith::MinimumFOp, arith::MinSIOp>(
                     extreme.op);
}

/// The lanes hold a place in 32 bits if it fits, which halves their work.
IntegerType Reorderer::placeType() const {
  int64_t terms = source.staticExtent(source.numParallel);
  return IntegerType::get(op->getContext(), llvm::isUInt<31>(terms) ? 32 : 64);
}

Stage Reorderer::stepWithNarrowPlace(StageBuilder &step, TypeRange types) {
  ScalarBuilder inside(b.getLoc(), step.builder());
  Values held = step.accumulators(types), wide = held;
  wide[1 - best] = b.zero(b.getI64Type());
  Values next = step.instantiate(source.step, wide);
  auto choice = next[1 - best].getDefiningOp<arith::SelectOp>();
  next[1 - best] = inside.select(
      choice.getCondition(),
      inside.make<arith::TruncIOp>(placeType(), choice.getTrueValue()),
      held[1 - best]);
  choice.erase();
  step.setAccumulators(next);
  return step.stage();
}

Values Reorderer::identity(ScalarBuilder &inside) const {
  if (!comparison)
    return llvm::map_to_vector(updates, [&](const Update &each) {
      return identityOf(inside, each.op);
    });
  Values values(
      2, inside.integer(placeType(), llvm::maxIntN(placeType().getWidth())));
  Type type = updates[best].term.getType();
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  values[best] = isa<FloatType>(type)
                     ? inside.real(type, isMax ? -INFINITY : INFINITY)
                     : inside.integer(type, isMax ? llvm::minIntN(bits)
                                                  : llvm::maxIntN(bits));
  return values;
}

Value Reorderer::beats(ScalarBuilder &inside, Value next, Value held) const {
  return isMax ? inside.less(held, next) : inside.less(next, held);
}

/// `isLater` says that all of `next`'s terms come after `held`'s.
Values Reorderer::join(ScalarBuilder &inside, ValueRange held, ValueRange next,
                       bool isLater) const {
  Value wins;
  if (comparison)
    wins = beats(inside, next[best], held[best]);
  if (comparison && !isLater)
    wins = inside.either(
        wins, inside.both(inside.equal(next[best], held[best]),
                          inside.less(next[1 - best], held[1 - best])));
  Values joined;
  for (auto [update, x, y] : llvm::zip_equal(updates, held, next))
    joined.push_back(isAnyOrder(update.op) ? update.apply(inside, x, y)
                                           : inside.select(wins, y, x));
  return joined;
}

Values Reorderer::replay(ScalarBuilder &inside, StageBuilder &stage,
                         ValueRange starts) {
  Values loops;
  for (unsigned loop : llvm::seq(source.numParallel))
    loops.push_back(stage.read(
        nullptr,
        b.getMultiDimIdentityMap(source.numParallel).getSliceMap(loop, 1)));
  return inside.forLoop(
      inside.index(0), createExtent(b, source, source.numParallel),
      inside.index(1), starts, [&](Value k, ValueRange held) {
        loops.push_back(k);
        Values elements;
        for (const Access &read : source.step.reads) {
          Values at =
              llvm::map_to_vector(read.map.getResults(), [&](AffineExpr index) {
                return affine::expandAffineExpr(inside, b.getLoc(), index,
                                                loops, {});
              });
          elements.push_back(read.isArray()
                                 ? inside.make<memref::LoadOp>(read.array, at)
                             : read.isIndex() ? at.front()
                                              : read.array);
        }
        return source.step.instantiate(inside, elements, held);
      });
}

bool Reorderer::run(bool tracksNaNs) {
  if (!runsAlongRows() || !readUpdates())
    return false;
  SmallVector<Type> types = source.accumulatorTypes();
  Location loc = op->getLoc();
  StageBuilder start(b.getContext(), loc), step(b.getContext(), loc),
      combine(b.getContext(), loc), finish(b.getContext(), loc);
  bool narrows = comparison && placeType() != types[1 - best];
  if (narrows)
    types[1 - best] = placeType();
  ScalarBuilder first(loc, start.builder()), each(loc, combine.builder()),
      last(loc, finish.builder());
  start.setAccumulators(identity(first));

  SmallVector<Type> twice = types;
  twice.append(types);
  Values pair = combine.accumulators(twice);
  combine.setAccumulators(join(each, ArrayRef(pair).take_back(types.size()),
                               ArrayRef(pair).take_front(types.size()),
                               /*isLater=*/false));

  Values totals = finish.accumulators(types);
  if (narrows)
    totals[1 - best] =
        last.make<arith::ExtUIOp>(b.getI64Type(), totals[1 - best]);
  Values starts = finish.instantiate(source.start, {});
  totals = join(last, starts, totals, /*isLater=*/true);
  if (comparison && isa<arith::MaximumFOp, arith::MinimumFOp>(updates[best].op))
    totals = last.ifElse(
        last.isNaN(totals[best]), [&] { return replay(last, finish, starts); },
        [&] { return totals; });
  finish.append(source.finish, totals);

  Nest nest{source.numParallel,
            source.numReduction,
            /*laneOrder=*/true,
            start.stage(),
            narrows ? stepWithNarrowPlace(step, types) : source.step,
            finish.stage(),
            {start.stage(), combine.stage()}};
  if (!tracksNaNs || !createWithNaNTracker(b, nest, best))
    nest.create(b, loc);
  return true;
}

static void freeOrder(DestinationStyleOpInterface op, bool tracksNaNs) {
  std::optional<Nest> nest = Nest::read(op);
  if (!nest || !nest->reduces() || nest->laneOrder || nest->numReduction == 0 ||
      !op.hasPureBufferSemantics() ||
      !llvm::all_of(nest->step.computation(), [](Operation *each) {
        return each->getNumRegions() == 0 && isMemoryEffectFree(each);
      }))
    return;
  ScalarBuilder b(op);
  if (Reorderer(op, *nest).run(tracksNaNs) ||
      (tracksNaNs && nest->hasOneAccumulator() &&
       nest->step.accumulatorIn.hasOneUse() &&
       createWithNaNTracker(b, *nest, 0)))
    op->erase();
}

namespace {

struct FreeOrders : tile::impl::FreeOrdersPassBase<FreeOrders> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>(
        [&](DestinationStyleOpInterface op) {
          if (isa<scf::ForallOp>(op))
            return WalkResult::advance();
          freeOrder(op, trackNaNs);
          return WalkResult::skip();
        });
  }
};

} // namespace
