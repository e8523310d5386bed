#include "tile/Transforms/Passes.h"

namespace tile {
#define GEN_PASS_DEF_DROPSCHEDULESPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// A schedule may have a module of its own.
static bool isSchedule(Operation &op) {
  if (auto module = dyn_cast<ModuleOp>(op))
    return !module.getBody()->empty() &&
           llvm::all_of(*module.getBody(), isSchedule);
  return op.getName().getDialectNamespace() == "transform";
}

namespace {

struct DropSchedules : tile::impl::DropSchedulesPassBase<DropSchedules> {
  void runOnOperation() override {
    getOperation()->removeAttr("transform.with_named_sequence");
    for (Operation &op :
         llvm::make_early_inc_range(llvm::reverse(*getOperation().getBody())))
      if (isSchedule(op) && op.use_empty())
        op.erase();
  }
};

} // namespace
