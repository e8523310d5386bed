// Fusion in two steps. First the ops of a block are visited from the last to
// the first, and each joins the group of its earliest consumer if it can, or
// else starts a group. Then each group is built once; upstream's pairwise
// fusion would copy a growing body at every step.
//
// A group has at most one reduction. Any other member runs in the stage of that
// reduction whose reads it feeds, or in the finish if it comes after it:
//
//   %z = fill 0            start
//   %p = matmul x, w, %z   start, step and finish
//   %s = add %p, bias      finish
//   %y = relu %s           finish, and the only write

#include "tile/Transforms/Passes.h"

#include "Siblings.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Iterators.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Views.h"

#include <deque>

namespace tile {
#define GEN_PASS_DEF_FUSEEPILOGUEPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

enum Phase : uint8_t { Start, Step, Finish };

struct Group;

struct Member {
  Operation *op;
  Nest nest;
  Group *group = nullptr;
  /// Where an elementwise member runs; a reduction runs in every phase.
  Phase phase = Finish;
  /// The member's parallel loops, in terms of the group's loops in that phase.
  AffineMap loops;

  /// Calls back with each stage, its phase and its loops in the group's terms.
  void forEachStage(
      function_ref<void(const Stage &, Phase, AffineMap)> callback) const {
    if (!nest.reduces())
      return callback(nest.finish, phase, loops);
    SmallVector<AffineExpr> all(loops.getResults());
    unsigned count = loops.getNumDims();
    while (all.size() < nest.numLoops())
      all.push_back(getAffineDimExpr(count++, op->getContext()));
    callback(nest.start, Start, loops);
    callback(nest.step, Step, AffineMap::get(count, 0, all, op->getContext()));
    callback(nest.finish, Finish, loops);
  }
};

struct Group {
  /// From the last to the first. The group runs where the last one stood.
  SmallVector<Member *> members;
  Member *reduction = nullptr;

  Operation *root() const { return members.front()->op; }
};

class BlockFuser {
public:
  explicit BlockFuser(bool explains) : explains(explains) {}

  void run(Block &block);

private:
  Group *firstConsumer(Operation *producer);
  /// Returns why the producer cannot join, or an empty string if it has.
  StringRef join(Member &producer, Group &group);
  bool isUsedOutside(Value result, const Group &group);
  void build(const Group &group);

  bool explains;
  std::deque<Member> members;
  std::deque<Group> groups;
  DenseMap<Operation *, Member *> memberOf;
};

} // namespace

/// Whether computing a stage again for each use costs less than a buffer.
static bool isCheap(const Stage &stage) {
  SmallVector<Operation *> ops = stage.computation();
  return ops.size() <= 16 && llvm::all_of(ops, [](Operation *op) {
           return isa<arith::ArithDialect>(op->getDialect())
                      ? !isa<arith::DivFOp, arith::RemFOp>(op)
                      : isa<math::FmaOp>(op);
         });
}

/// Whether each step takes new data, as in a dot and unlike in a matmul.
static bool streams(const Nest &nest) {
  return llvm::any_of(nest.step.reads, [](const Access &read) {
    return read.isArray() &&
           coversOnce(read.map, shapeOf(read.array.getType()));
  });
}

static bool readsSpanLoops(Nest nest) {
  nest.finish.writes.clear();
  return llvm::all_of(llvm::seq(nest.numLoops()), [&](unsigned loop) {
    return nest.extentSource(loop).first != nullptr;
  });
}

/// Whether each index is zero or a loop of its own. Upstream's test for this
/// refuses a map with more indices than loops.
static bool picksLoops(AffineMap map) {
  ArrayRef<AffineExpr> indices = map.getResults();
  return llvm::all_of(indices, [&](AffineExpr index) {
    return index == 0 ||
           (isa<AffineDimExpr>(index) && llvm::count(indices, index) == 1);
  });
}

/// Whether the loops of `nest` take each element at `map` once. Those that
/// `map` leaves out must have one iteration.
static bool takesOnce(const Nest &nest, AffineMap map,
                      ArrayRef<int64_t> shape) {
  for (unsigned loop : llvm::seq(map.getNumDims()))
    if (!map.isFunctionOfDim(loop) && nest.staticExtent(loop) != 1)
      return false;
  return coversOnce(compressUnusedDims(map), shape);
}

/// The group that runs first among the users, or null if that is another op.
Group *BlockFuser::firstConsumer(Operation *producer) {
  Operation *first = nullptr;
  for (Operation *user : producer->getUsers()) {
    Member *member = memberOf.lookup(user);
    Operation *position =
        member ? member->group->root()
               : producer->getBlock()->findAncestorOpInBlock(*user);
    if (!position)
      return nullptr;
    if (!first || position->isBeforeInBlock(first))
      first = position;
  }
  Member *root = memberOf.lookup(first);
  return root ? root->group : nullptr;
}

bool BlockFuser::isUsedOutside(Value result, const Group &group) {
  return llvm::any_of(result.getUsers(), [&](Operation *user) {
    Member *member = memberOf.lookup(user);
    return !member || member->group != &group;
  });
}

StringRef BlockFuser::join(Member &producer, Group &group) {
  std::optional<std::pair<Phase, AffineMap>> place;
  bool fits = true, isOneToOne = true;
  for (Operation *user : producer.op->getUsers()) {
    Member *consumer = memberOf.lookup(user);
    if (!consumer) {
      fits &= !group.root()->isAncestor(user);
      continue;
    }
    if (consumer->group != &group)
      continue;
    consumer->forEachStage([&](const Stage &stage, Phase phase,
                               AffineMap loops) {
      for (const Access &read : stage.reads) {
        if (!read.array || read.array.getDefiningOp() != producer.op)
          continue;
        AffineMap map = read.map.compose(loops);
        const Access &write =
            producer.nest.finish
                .writes[cast<OpResult>(read.array).getResultNumber()];
        std::pair here(phase, writerLoops(write.map, map));
        fits &= here == place.value_or(here) && picksLoops(map);
        // A reduction loop must not lose the last operand that spans it.
        fits &= phase != Step || getUnusedDimsBitVector(map) ==
                                     getUnusedDimsBitVector(here.second);
        ArrayRef<int64_t> shape = shapeOf(read.array.getType());
        isOneToOne &= phase == Finish
                          ? takesOnce(group.members.front()->nest, map, shape)
                          : coversOnce(map, shape);
        place = here;
      }
    });
  }
  if (!place)
    return "that op does not read its elements";
  if (!fits)
    return "its result is read in several places, or not by plain loop indices";

  auto [phase, loops] = *place;
  bool isNeededElsewhere =
      llvm::any_of(producer.op->getResults(),
                   [&](Value result) { return isUsedOutside(result, group); });
  auto canBeStored = [&](const Access &write) {
    return coversOnce(write.map.compose(place->second),
                      shapeOf(write.array.getType()));
  };
  if (isNeededElsewhere &&
      (phase != Finish ||
       !llvm::all_of(producer.nest.finish.writes, canBeStored)))
    return "its result has another use, and those loops could not store it";
  if (producer.nest.reduces() && group.reduction)
    return "a group of fused ops has only one reduction";
  if (!isOneToOne &&
      (producer.nest.reduces() || !isCheap(producer.nest.finish)))
    return "each element is read several times, and costs too much to repeat";
  if (phase == Step && !streams(group.reduction->nest))
    return "the reduction would compute each element again for many outputs";
  if (phase == Step && !readsSpanLoops(producer.nest))
    return "no array would be left to give the reduction its extents";
  producer.group = &group;
  producer.phase = phase;
  producer.loops = loops;
  return "";
}

void BlockFuser::build(const Group &group) {
  Operation *root = group.root();
  Location loc = (group.reduction ? group.reduction->op : root)->getLoc();
  MLIRContext *context = root->getContext();
  std::array stages{StageBuilder(context, loc), StageBuilder(context, loc),
                    StageBuilder(context, loc)};
  DenseMap<Value, Value> elementOf;
  SmallVector<Value> replaced;

  for (Member *member : llvm::reverse(group.members)) {
    member->forEachStage([&](const Stage &stage, Phase phase, AffineMap loops) {
      StageBuilder &into = stages[phase];
      SmallVector<Value> elements;
      for (const Access &read : stage.reads) {
        Value computed = elementOf.lookup(read.array);
        elements.push_back(
            computed ? computed
                     : into.read(read.array, read.map.compose(loops)));
      }
      SmallVector<Value> results = stage.instantiate(
          into.builder(), elements,
          into.accumulators(ValueRange(stage.accumulatorsIn())));
      if (stage.accumulatorOut)
        return into.setAccumulators(results);
      for (auto [write, result, element] :
           llvm::zip(stage.writes, member->op->getResults(), results)) {
        elementOf[result] = element;
        if (member->op != root && !isUsedOutside(result, group))
          continue;
        into.write(write.array, write.map.compose(loops), element);
        replaced.push_back(result);
      }
    });
  }

  Nest nest;
  nest.numParallel = group.members.front()->nest.numParallel;
  if (group.reduction) {
    nest.numReduction = group.reduction->nest.numReduction;
    nest.laneOrder = group.reduction->nest.laneOrder;
    nest.combiner = group.reduction->nest.combiner;
  }
  nest.start = stages[Start].stage();
  nest.step = stages[Step].stage();
  nest.finish = stages[Finish].stage();
  OpBuilder builder(root);
  Operation *fused = nest.create(builder, loc);
  for (auto [old, result] : llvm::zip(replaced, fused->getResults()))
    old.replaceAllUsesWith(result);
  for (Member *member : group.members) {
    memberOf.erase(member->op);
    member->op->erase();
  }
}

void BlockFuser::run(Block &block) {
  for (Operation &op : llvm::reverse(block)) {
    std::optional<Nest> nest = readFusable(&op);
    if (!nest)
      continue;
    Member &member = members.emplace_back(Member{
        &op, *nest, nullptr, Finish,
        AffineMap::getMultiDimIdentityMap(nest->numParallel, op.getContext())});
    Group *consumer = firstConsumer(&op);
    StringRef objection = consumer ? join(member, *consumer) : "";
    if (explains && !objection.empty())
      emitRemark(op.getLoc(), "not fused with its consumer: " + objection)
              .attachNote(consumer->members.back()->op->getLoc())
          << "the consumer's group starts here";
    if (!member.group)
      member.group = &groups.emplace_back();
    member.group->members.push_back(&member);
    if (nest->reduces())
      member.group->reduction = &member;
    memberOf[&op] = &member;
  }
  // Consumers go first, so no group refers to a value that is already gone.
  for (const Group &group : groups)
    if (group.members.size() > 1)
      build(group);
}

/// Leaves `op` using other ops' results only for the elements that it reads.
static void detachFromProducers(Operation *op) {
  std::optional<Nest> nest = readFusable(op);
  if (!nest)
    return;
  OpBuilder builder(op);
  bool changed = readThroughViews(builder, *nest);
  for (Access &write : nest->finish.writes) {
    if (!write.array.getDefiningOp<DestinationStyleOpInterface>())
      continue;
    write.array = tensor::EmptyOp::create(
        builder, op->getLoc(), write.array.getType(),
        createDynamicExtents(builder, op->getLoc(), write.array));
    changed = true;
  }
  if (!changed)
    return;
  op->replaceAllUsesWith(nest->create(builder, op->getLoc()));
  op->erase();
}

/// Gives each consumer its own copy of an op that only widens, since reading
/// the narrow array again is cheaper than storing the wide one.
static void repeatWidening(linalg::GenericOp op) {
  std::optional<Nest> nest = readFusable(op);
  if (!nest || nest->reduces() || op.getNumResults() != 1 || op->hasOneUse() ||
      !llvm::all_of(
          nest->finish.computation(),
          llvm::IsaPred<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>) ||
      nest->finish.computation().size() != 1)
    return;
  SetVector<Operation *> users(op->user_begin(), op->user_end());
  auto wouldFuse = [&](Operation *user) {
    std::optional<Nest> consumer = readFusable(user);
    return consumer && user->getBlock() == op->getBlock() &&
           (!consumer->reduces() || streams(*consumer));
  };
  if (!llvm::all_of(users, wouldFuse))
    return;
  for (Operation *user : users)
    user->replaceUsesOfWith(op.getResult(0),
                            OpBuilder(user).clone(*op)->getResult(0));
}

namespace {

struct FuseEpilogue : tile::impl::FuseEpiloguePassBase<FuseEpilogue> {
  using Base::Base;

  void runOnOperation() override {
    getOperation()->walk(resolveDim);
    getOperation()->walk(detachFromProducers);
    eraseDeadOps(getOperation());
    getOperation()->walk<WalkOrder::PostOrder, ReverseIterator>(repeatWidening);
    eraseDeadOps(getOperation());
    getOperation()->walk(
        [&](Block *block) { BlockFuser(explain).run(*block); });
    eraseDeadOps(getOperation());
    getOperation()->walk([](Block *block) { fuseSiblings(*block); });
  }
};

} // namespace
