#include "Siblings.h"

#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "tile/Dialect/Tile/Shapes.h"

using namespace tile;

/// More would leave a vector loop short of registers.
static constexpr size_t kMostAccesses = 10;

std::optional<Nest> tile::readFusable(Operation *op) {
  auto structured = dyn_cast<DestinationStyleOpInterface>(op);
  if (!structured || !structured.hasPureTensorSemantics() ||
      !isMemoryEffectFree(op))
    return std::nullopt;
  return Nest::read(op);
}

/// Null if the op turns an array round or shifts it, which would keep its
/// sibling from overwriting that array.
static std::optional<Nest> readSibling(Operation *op) {
  std::optional<Nest> nest = readFusable(op);
  if (!nest || nest->reduces() || nest->numParallel == 0 ||
      !llvm::all_of(nest->accesses(), [&](const Access *access) {
        return !access->isArray() || access->map.isIdentity() ||
               access->map.getNumResults() < nest->numParallel;
      }))
    return std::nullopt;
  return nest;
}

static bool canJoin(Operation *first, const Nest &early, Operation *second,
                    const Nest &late) {
  return first->getResultTypes()[0] == second->getResultTypes()[0] &&
         early.accesses().size() + late.accesses().size() <= kMostAccesses &&
         llvm::all_of(first->getUsers(), [&](Operation *user) {
           Operation *place = second->getBlock()->findAncestorOpInBlock(*user);
           return place && second->isBeforeInBlock(place);
         });
}

static Operation *join(Operation *first, const Nest &early, Operation *second,
                       const Nest &late) {
  StageBuilder both(second->getContext(), second->getLoc());
  both.append(early.finish);
  both.append(late.finish);
  Nest nest;
  nest.numParallel = late.numParallel;
  nest.finish = both.stage();
  OpBuilder builder(second);
  Operation *joined = nest.create(builder, second->getLoc());
  first->replaceAllUsesWith(
      joined->getResults().take_front(first->getNumResults()));
  second->replaceAllUsesWith(
      joined->getResults().take_back(second->getNumResults()));
  return joined;
}

void tile::fuseSiblings(Block &block) {
  // Reading all of one array in the same way, two ops have the same extents.
  DenseMap<Value, Operation *> lastReader;
  auto wholeReads = [](const Nest &nest) {
    SmallVector<Value> arrays;
    for (const Access &read : nest.finish.reads)
      if (read.isArray() && read.map.isIdentity())
        arrays.push_back(read.array);
    return arrays;
  };
  for (Operation &each : llvm::make_early_inc_range(block)) {
    Operation *op = &each;
    std::optional<Nest> nest = readSibling(op);
    if (!nest)
      continue;
    for (Value array : wholeReads(*nest)) {
      Operation *sibling = lastReader.lookup(array);
      std::optional<Nest> early = sibling ? Nest::read(sibling) : std::nullopt;
      if (!early || !canJoin(sibling, *early, op, *nest))
        continue;
      Operation *joined = join(sibling, *early, op, *nest);
      sibling->erase();
      std::exchange(op, joined)->erase();
      nest = Nest::read(op);
      break;
    }
    for (Value array : wholeReads(*nest))
      lastReader[array] = op;
  }
}
