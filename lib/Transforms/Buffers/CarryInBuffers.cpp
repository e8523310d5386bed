#include "tile/Transforms/Passes.h"

#include "InPlace.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Channels.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Views.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace tile {
#define GEN_PASS_DEF_CARRYINBUFFERSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

struct CarriedTile : Channel {
  /// Its extents, if they are fixed before the op runs.
  std::optional<SmallVector<Extent>> extents;

  RankedTensorType type() const {
    return cast<RankedTensorType>(sinks.front().getType());
  }
};

/// The one buffer of a channel whose extents are fixed.
struct Home {
  Operation *op;
  Value buffer;
  /// Those of the channel's sources.
  SmallVector<StoreOp, 3> stores;
};

using Equalities = llvm::EquivalenceClasses<Extent>;

} // namespace

/// What holds at `point`: the checks before it, and that each channel with
/// fixed extents has them.
static Equalities equalitiesAt(Operation *point,
                               ArrayRef<CarriedTile> channels) {
  Equalities known;
  for (Operation *op = point; !isa<func::FuncOp>(op); op = op->getParentOp())
    for (Operation *before = op; before; before = before->getPrevNode())
      if (auto check = dyn_cast<RequireOp>(before))
        if (auto compare = check.getCondition().getDefiningOp<arith::CmpIOp>();
            compare && compare.getPredicate() == arith::CmpIPredicate::eq &&
            compare.getLhs().getType().isIndex())
          known.unionSets(traceExtent(compare.getLhs()),
                          traceExtent(compare.getRhs()));
  for (const CarriedTile &channel : channels)
    if (channel.extents)
      for (auto [dim, extent] : llvm::enumerate(*channel.extents))
        for (Value sink : channel.sinks)
          known.unionSets(traceExtent(sink, static_cast<int64_t>(dim)), extent);
  return known;
}

/// The extents of the channel's first source, in terms known before `op`.
static std::optional<SmallVector<Extent>>
guessExtents(Operation *op, const CarriedTile &channel,
             ArrayRef<CarriedTile> channels) {
  if (channel.type().hasStaticShape())
    return llvm::map_to_vector(channel.type().getShape(), [](int64_t size) {
      return Extent(Value(), size);
    });
  auto isOutside = [&](Extent extent) {
    return !extent.first ||
           (extent.first.getDefiningOp() != op &&
            !op->isAncestor(extent.first.getParentBlock()->getParentOp()));
  };
  OpOperand *source = channel.sources.front();
  Equalities known = equalitiesAt(source->getOwner(), channels);
  SmallVector<Extent> extents;
  for (int64_t dim : llvm::seq(channel.type().getRank())) {
    Extent extent = traceExtent(source->get(), dim);
    if (!isOutside(extent)) {
      auto equals = known.members(known.insert(extent));
      auto found = llvm::find_if(equals, isOutside);
      if (found == equals.end())
        return std::nullopt;
      extent = *found;
    }
    extents.push_back(extent);
  }
  return extents;
}

static bool keepsExtents(const CarriedTile &channel,
                         ArrayRef<CarriedTile> channels) {
  if (!channel.extents || channel.type().hasStaticShape())
    return true;
  for (OpOperand *source : channel.sources) {
    Equalities known = equalitiesAt(source->getOwner(), channels);
    for (auto [dim, extent] : llvm::enumerate(*channel.extents))
      if (!known.isEquivalent(
              traceExtent(source->get(), static_cast<int64_t>(dim)), extent))
        return false;
  }
  return true;
}

/// Assumes that no extent changes, and withdraws that until the rest holds.
static void findFixedExtents(Operation *op,
                             MutableArrayRef<CarriedTile> channels) {
  for (CarriedTile &channel : channels)
    channel.extents = guessExtents(op, channel, channels);
  for (bool changed = true; changed;) {
    changed = false;
    for (CarriedTile &channel : channels)
      if (!keepsExtents(channel, channels)) {
        channel.extents.reset();
        changed = true;
      }
  }
}

/// The buffer is null unless the extents are fixed.
static Home moveToBuffer(Operation *op, const CarriedTile &channel) {
  ScalarBuilder b(op);
  RankedTensorType tile = channel.type();
  auto type = MemRefType::get(tile.getShape(), tile.getElementType());
  // With a fixed buffer, the op carries a placeholder that simplifies away.
  Value fixed, placeholder;
  if (channel.extents) {
    Values sizes;
    for (auto [size, extent] : llvm::zip(tile.getShape(), *channel.extents))
      if (ShapedType::isDynamic(size))
        sizes.push_back(materialize(b, b.getLoc(), extent));
    fixed = b.make<memref::AllocOp>(type, sizes);
    placeholder = b.zero(b.getI1Type());
  }
  Home home{op, fixed, {}};
  for (OpOperand *source : channel.sources) {
    b.setInsertionPoint(source->getOwner());
    Value buffer =
        fixed ? fixed
              : b.make<memref::AllocOp>(
                    type, createDynamicExtents(b, b.getLoc(), source->get()));
    home.stores.push_back(b.make<StoreOp>(source->get(), buffer, ValueRange()));
    source->set(fixed ? placeholder : buffer);
  }
  for (Value sink : channel.sinks) {
    b.setInsertionPointAfterValue(sink);
    auto load = b.make<LoadOp>(tile, fixed ? fixed : sink, ValueRange());
    sink.replaceAllUsesExcept(load, load);
    sink.setType(fixed ? placeholder.getType() : type);
  }
  return home;
}

static bool serveOneOp(ArrayRef<Home> homes, Value first, Value second) {
  DenseSet<Operation *> served;
  return llvm::any_of(homes, [&](const Home &home) {
    return (home.buffer == first || home.buffer == second) &&
           !served.insert(home.op).second;
  });
}

/// Lets a loop or a branch that goes on with another's tile use that one's
/// buffer. Each region loads its tiles first and stores them last, so the
/// buffer is free in between. `homes` has the inner ops before the outer.
static SetVector<Value> shareBuffers(MutableArrayRef<Home> homes) {
  SetVector<Value> buffers;
  for (const Home &home : homes)
    buffers.insert(home.buffer);
  for (Home &home : llvm::reverse(homes)) {
    LoadOp load = loadBehindInsertions(home.stores.front().getTile());
    Value earlier = load ? load.getBuffer() : nullptr;
    if (!buffers.contains(earlier) ||
        earlier.getType() != home.buffer.getType() ||
        home.op->isAncestor(earlier.getDefiningOp()) ||
        load->getParentOfType<scf::ForallOp>() !=
            home.op->getParentOfType<scf::ForallOp>() ||
        serveOneOp(homes, earlier, home.buffer))
      continue;
    Value own = home.buffer;
    for (Home &other : homes)
      other.buffer = other.buffer == own ? earlier : other.buffer;
    own.replaceAllUsesWith(earlier);
    buffers.remove(own);
  }
  return buffers;
}

namespace {

struct CarryInBuffers : tile::impl::CarryInBuffersPassBase<CarryInBuffers> {
  void runOnOperation() override {
    SmallVector<Home> homes;
    getOperation().walk([&](Operation *op) {
      SmallVector<CarriedTile> channels;
      for (const Channel &channel : findChannels(op))
        if (isa<RankedTensorType>(channel.sinks.front().getType()))
          channels.push_back({channel, std::nullopt});
      findFixedExtents(op, channels);
      for (const CarriedTile &channel : channels)
        if (Home home = moveToBuffer(op, channel); home.buffer)
          homes.push_back(home);
    });
    llvm::for_each(shareBuffers(homes), touchOnlyParts);
    eraseDeadOps(getOperation());
  }
};

} // namespace
