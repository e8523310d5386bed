#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_HOISTCHECKSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// The first op that writes, or whose result may come to be computed in a
/// caller's buffer. The user's asserts before it keep their turn.
static Operation *firstWork(Block &body) {
  return &*llvm::find_if(body, [](Operation &op) {
    if (isa<RequireOp, cf::AssertOp, memref::LoadOp, LoadOp>(op))
      return false;
    return op.getNumRegions() != 0 || isa<ScanOp>(op) ||
           op.hasTrait<OpTrait::IsTerminator>() || !isMemoryEffectFree(&op);
  });
}

static bool isInUnknownBranch(Operation *op, Operation *point) {
  while ((op = op->getParentOfType<scf::IfOp>()))
    if (!hoistBefore(cast<scf::IfOp>(op).getCondition(), point))
      return true;
  return false;
}

/// Moves `check` before `point` if its condition, and whether it is reached,
/// can be known there.
static void hoist(RequireOp check, Operation *point) {
  if (!llvm::all_of(check->getOperands(),
                    [&](Value value) { return hoistBefore(value, point); }))
    return;
  auto compare = check.getCondition().getDefiningOp<arith::CmpIOp>();
  bool comparesExtents = !check.getExtents().empty() && compare &&
                         compare.getPredicate() == arith::CmpIPredicate::eq;
  // Tiles in a loop must fit together however often it runs, but an index need
  // only be valid if it is used.
  Skipping skipping = whenSkipped(check, point);
  if (!skipping.isExact &&
      (!comparesExtents || isInUnknownBranch(check, point)))
    return;
  ScalarBuilder b(check.getLoc(), point);
  check.getConditionMutable().set(
      b.either(check.getCondition(), skipping.condition));
  check->moveBefore(point);
}

namespace {

struct HoistChecks : tile::impl::HoistChecksPassBase<HoistChecks> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    simplify(function);
    Block &body = function.front();
    Operation *point = firstWork(body);
    SmallVector<RequireOp> checks;
    for (Operation &op : llvm::make_range(point->getIterator(), body.end()))
      op.walk([&](RequireOp check) { checks.push_back(check); });
    for (RequireOp check : checks)
      hoist(check, point);

    DenseSet<Value> checked;
    for (auto check : llvm::make_early_inc_range(body.getOps<RequireOp>()))
      if (!checked.insert(check.getCondition()).second)
        check.erase();
  }
};

} // namespace
