#include "tile/Transforms/Passes.h"

#include "Lives.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Constants.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

struct Temporary {
  Operation *allocation;
  Span life;
};

} // namespace

namespace {

struct PlanMemory : tile::impl::PlanMemoryPassBase<PlanMemory> {
  using Base::Base;

  void runOnOperation() override {
    DenseMap<Operation *, Span> spans = numberOps(getOperation());
    SmallVector<Temporary> temporaries;
    getOperation().walk([&](Operation *op) {
      if (isa<memref::AllocOp, memref::AllocaOp>(op))
        temporaries.push_back({op, lifeOf(op, spans)});
    });
    llvm::sort(temporaries, [&](const Temporary &a, const Temporary &b) {
      return std::pair(a.life.begin, spans[a.allocation].begin) <
             std::pair(b.life.begin, spans[b.allocation].begin);
    });

    int64_t stackLeft = stackBytes;
    SmallVector<size_t> busyUntil;
    for (const Temporary &temporary : temporaries) {
      Operation *op = temporary.allocation;
      auto type = cast<MemRefType>(op->getResult(0).getType());
      Value buffer;
      if (type.hasStaticShape() && storedBytes(type) <= stackLeft) {
        stackLeft -= storedBytes(type);
        buffer = createStackBuffer(op, type.getShape(), type.getElementType());
      } else {
        auto *slot = llvm::find_if(
            busyUntil, [&](size_t end) { return end < temporary.life.begin; });
        if (slot == busyUntil.end())
          slot = &busyUntil.emplace_back();
        *slot = temporary.life.end;
        buffer = ScalarBuilder(op).make<ScratchOp>(
            type, slot - busyUntil.begin(), op->getOperands());
      }
      op->replaceAllUsesWith(ValueRange(buffer));
      op->erase();
    }
  }
};

} // namespace
