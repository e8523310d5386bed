#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

/// Positions in a walk of the function; an op's span covers its regions.
struct Span {
  size_t begin, end;
};

struct Temporary {
  Operation *allocation;
  Span life;
};

} // namespace

static DenseMap<Operation *, Span> numberOps(func::FuncOp function) {
  DenseMap<Operation *, Span> spans;
  size_t clock = 0;
  function.walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      spans[op].begin = clock++;
    if (stage.isAfterAllRegions())
      spans[op].end = clock++;
  });
  return spans;
}

static Span lifeOf(Operation *allocation,
                   const DenseMap<Operation *, Span> &spans) {
  Span life = spans.at(allocation);
  auto reach = [&](Operation *user) {
    // A use keeps the buffer alive through any loop that holds only one of the
    // two, so compare them in the innermost block that holds both.
    for (Operation *from = allocation; from; from = from->getParentOp())
      if (Operation *to = from->getBlock()->findAncestorOpInBlock(*user)) {
        life.begin =
            std::min({life.begin, spans.at(from).begin, spans.at(to).begin});
        life.end = std::max(life.end, spans.at(to).end);
        return;
      }
  };
  BufferUses uses = BufferUses::of(allocation->getResult(0));
  for (BufferUse use : uses.accesses)
    reach(use.op());
  // An address that is taken from the buffer needs it for as long as it is
  // used.
  SetVector<Operation *> holders(llvm::from_range, uses.escapes);
  for (size_t i = 0; i < holders.size(); ++i) {
    Operation *op = holders[i];
    reach(op->hasTrait<OpTrait::IsTerminator>() ? op->getParentOp() : op);
    if (op->getNumRegions() == 0 && isMemoryEffectFree(op))
      holders.insert_range(op->getUsers());
  }
  return life;
}

static std::optional<int64_t> staticBytes(MemRefType type) {
  if (!type.hasStaticShape())
    return std::nullopt;
  unsigned bits =
      type.getElementType().isIndex() ? 64 : type.getElementTypeBitWidth();
  return type.getNumElements() * llvm::divideCeil(bits, 8);
}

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
      if (std::optional<int64_t> bytes = staticBytes(type);
          bytes && *bytes <= stackLeft) {
        stackLeft -= *bytes;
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
