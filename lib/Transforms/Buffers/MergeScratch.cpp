// Lays the temporaries of a function out in one block. The largest is placed
// first, each in the lowest gap that those alive at the same time leave:
//
//   bytes |  c c c           a and b are never alive together
//         |  a a   b b b
//         |  a a   b b b
//         +---------------  time
//
// Dynamic extents are guessed for that. The plan then only says who lies on
// whom, and the call computes each offset from the true sizes beneath it.

#include "tile/Transforms/Passes.h"

#include "Lives.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Constants.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_MERGESCRATCHPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// A cache line, and more than any access needs.
static constexpr int64_t kAlignment = 64;
static constexpr int64_t kGuessedExtent = 64;
/// No machine has this much. Sizes stop here, so that they cannot wrap.
static constexpr int64_t kTooManyBytes = int64_t{1} << 60;
/// A temporary that may not be needed gets a place only if it is this small.
static constexpr int64_t kMaxSpareBytes = int64_t{1} << 26;

namespace {

struct Temporary {
  ScratchOp op;
  Span life;
  Value bytes;
  uint64_t guessedBytes, guessedOffset = 0;
  Value end = {};

  uint64_t guessedEnd() const {
    return llvm::SaturatingAdd(guessedOffset, guessedBytes);
  }
};

} // namespace

/// The bytes that `op` will need, as known at `point`, or null.
static Value bytesAt(ScratchOp op, Operation *point) {
  MemRefType type = op.getType();
  if (!llvm::all_of(op.getExtents(),
                    [&](Value extent) { return hoistBefore(extent, point); }))
    return nullptr;
  ScalarBuilder b(op.getLoc(), point);
  Value bytes = b.index(storedBytes(type.getElementType()));
  for (int64_t extent : type.getShape())
    if (ShapedType::isStatic(extent))
      bytes = multiplyUpTo(b, bytes, b.index(extent), kTooManyBytes);
  for (Value extent : op.getExtents())
    bytes = multiplyUpTo(b, bytes, extent, kTooManyBytes);
  bytes = b.both(b.add(bytes, b.index(kAlignment - 1)), b.index(-kAlignment));
  if (getConstantIntValue(bytes).value_or(INT64_MAX) <= kMaxSpareBytes)
    return bytes;
  Skipping skipping = whenSkipped(op, point);
  return skipping.isExact ? b.select(skipping.condition, b.index(0), bytes)
                          : nullptr;
}

static uint64_t guessBytes(ScratchOp op, Value bytes) {
  if (std::optional<int64_t> known = getConstantIntValue(bytes))
    return *known;
  uint64_t guess = storedBytes(op.getType().getElementType());
  for (int64_t extent : op.getType().getShape())
    guess = llvm::SaturatingMultiply<uint64_t>(
        guess, ShapedType::isDynamic(extent) ? kGuessedExtent : extent);
  return guess;
}

/// Leaves the temporaries sorted from the lowest to the highest.
static void planOffsets(std::vector<Temporary> &all) {
  llvm::sort(all, [](const Temporary &a, const Temporary &b) {
    return std::tie(b.guessedBytes, a.life.begin, a.life.end) <
           std::tie(a.guessedBytes, b.life.begin, b.life.end);
  });
  std::vector<Temporary> placed;
  for (Temporary &next : all) {
    for (const Temporary &other : placed)
      if (other.life.overlaps(next.life) &&
          other.guessedOffset < next.guessedEnd())
        next.guessedOffset = std::max(next.guessedOffset, other.guessedEnd());
    placed.insert(llvm::partition_point(placed,
                                        [&](const Temporary &other) {
                                          return other.guessedOffset <=
                                                 next.guessedOffset;
                                        }),
                  next);
  }
  all = std::move(placed);
}

/// The end of the highest among `lower` that is alive during `life`.
static Value heightOf(ScalarBuilder &b, ArrayRef<Temporary> lower, Span life) {
  SmallVector<const Temporary *> tops;
  Value height = b.index(0);
  for (const Temporary &other : llvm::reverse(lower)) {
    // One that lies under a temporary that is counted need not be.
    if (!other.life.overlaps(life) ||
        llvm::any_of(tops, [&](const Temporary *top) {
          return top->life.overlaps(other.life);
        }))
      continue;
    tops.push_back(&other);
    height = b.max(other.end, height);
  }
  return height;
}

namespace {

struct MergeScratch : tile::impl::MergeScratchPassBase<MergeScratch> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    SmallVector<ScratchOp> ops;
    function.walk([&](ScratchOp op) { ops.push_back(op); });
    auto slots =
        llvm::map_range(ops, [](ScratchOp op) { return op.getSlot(); });
    if (!function.getBody().hasOneBlock() || llvm::all_equal(slots))
      return;

    DenseMap<Operation *, Span> spans = numberOps(function);
    SmallVector<Span> lives = llvm::map_to_vector(
        ops, [&](ScratchOp op) { return lifeOf(op, spans); });
    function.walk(resolveDim);
    Operation *point = function.front().findAncestorOpInBlock(*ops.front());
    std::vector<Temporary> merged;
    DenseSet<uint32_t> keptSlots;
    for (auto [op, life] : llvm::zip(ops, lives)) {
      if (Value bytes = bytesAt(op, point))
        merged.push_back({op, life, bytes, guessBytes(op, bytes)});
      else
        keptSlots.insert(op.getSlot());
    }
    uint32_t slot = 0;
    while (keptSlots.contains(slot))
      ++slot;
    if (merged.size() > 1)
      merge(merged, point, slot);
    eraseDeadOps(function);
  }

private:
  static void merge(std::vector<Temporary> &all, Operation *point,
                    uint32_t slot) {
    ScalarBuilder b(all.front().op.getLoc(), point);
    planOffsets(all);
    Values offsets;
    for (auto [count, next] : llvm::enumerate(all)) {
      offsets.push_back(
          heightOf(b, ArrayRef(all).take_front(count), next.life));
      next.end =
          b.min(b.add(offsets.back(), next.bytes), b.index(kTooManyBytes));
    }
    Value block =
        b.make<ScratchOp>(MemRefType::get(ShapedType::kDynamic, b.getI8Type()),
                          slot, heightOf(b, all, {0, SIZE_MAX}));
    for (auto [each, offset] : llvm::zip(all, offsets)) {
      each.op->replaceAllUsesWith(ScalarBuilder(each.op).make<memref::ViewOp>(
          each.op.getType(), block, offset, each.op.getExtents()));
      each.op.erase();
    }
  }
};

} // namespace
