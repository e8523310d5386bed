// On a GPU a chain becomes a grid. Its temporaries, and the inputs that it
// reads more than once, lie in one pool of shared memory, where a buffer takes
// the place of one that has had its last use. A softmax then needs room for its
// rows once. Where only the run can tell whether they fit, both forms are kept.

#include "RowChain.h"

#include "../Support/Slices.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Grid.h"

using namespace tile;
using namespace tile::rows;

/// Small enough for a multiprocessor to hold several blocks.
static constexpr int64_t kPoolBytes = 32 * 1024;
/// Products need more rows to be worth their staging, and leave room for that.
static constexpr int64_t kPoolBytesWithProducts = 64 * 1024;
static constexpr int64_t kFewestRowsOfProduct = 8, kMostRowsOfProduct = 32;
/// Beyond this depth, large blocks gain a product more than the scores cost it.
static constexpr int64_t kDeepestProducts = 256;
/// Blocks grow only once there are this many.
static constexpr int64_t kEnoughBlocks = 256;
static constexpr int64_t kAlignment = 16;

namespace {

/// A part of the pool, for buffers of one shape that are live in turn.
struct Slot {
  Value latest;
  size_t lastUse;
};

class ChipFuser {
public:
  explicit ChipFuser(const Chain &chain)
      : chain(chain), b(chain.members.back()->op),
        hasProducts(isProduct(*chain.members.front())) {}

  Fused run();

private:
  bool isReadAgain(Value buffer) const;
  bool haveOneShape(Value lhs, Value rhs) const;
  void assignSlots();
  bool readsOnlyPoolInOrder() const;
  Value bytesOfRow(ArrayRef<Row> outer);
  Value capacity(ArrayRef<Row> outer);
  Value fits(ArrayRef<Row> outer, Value most);
  void emitBlock(ArrayRef<Row> outer, Value size, ValueRange begins,
                 ValueRange lengths);
  void emitGrid(ArrayRef<Row> outer, Value most);
  int64_t poolBytes() const {
    return hasProducts ? kPoolBytesWithProducts : kPoolBytes;
  }

  const Chain &chain;
  ScalarBuilder b;
  bool hasProducts;
  SmallVector<Slot> slots;
  llvm::MapVector<Value, size_t> slotOf;
};

} // namespace

static bool uses(const Member *member, Value buffer) {
  return llvm::is_contained(member->op->getOperands(), buffer);
}

bool ChipFuser::isReadAgain(Value buffer) const {
  size_t readers = 0;
  for (const Member *member : chain.members) {
    if (!uses(member, buffer))
      continue;
    ++readers;
    if (isProduct(*member) ||
        llvm::any_of(arraysOf(*member), [&](const Access *access) {
          return access->array == buffer &&
                 (!access->map.isProjectedPermutation(true) ||
                  llvm::is_contained(
                      llvm::make_pointer_range(member->nest.finish.writes),
                      access));
        }))
      return false;
  }
  return readers > 1 && llvm::all_of(chain.rows, [&](const Row &row) {
           return chain.dimOf(row, buffer).has_value();
         });
}

bool ChipFuser::haveOneShape(Value lhs, Value rhs) const {
  auto type = cast<MemRefType>(lhs.getType());
  return type.getShape() == shapeOf(rhs.getType()) &&
         type.getElementType() == getElementTypeOrSelf(rhs) &&
         llvm::all_of(llvm::seq(type.getRank()),
                      [&](int64_t dim) {
                        return traceExtent(lhs, dim) == traceExtent(rhs, dim);
                      }) &&
         llvm::all_of(chain.rows, [&](const Row &row) {
           return chain.dimOf(row, lhs) == chain.dimOf(row, rhs);
         });
}

void ChipFuser::assignSlots() {
  ArrayRef<const Member *> members = chain.members;
  for (Value buffer : chain.buffers()) {
    bool isInternal = chain.isInternal(buffer);
    if (!isInternal && !isReadAgain(buffer))
      continue;
    auto users =
        llvm::filter_to_vector(llvm::seq(members.size()), [&](size_t i) {
          return uses(members[i], buffer);
        });
    Slot *slot = llvm::find_if(slots, [&](const Slot &each) {
      return isInternal && haveOneShape(each.latest, buffer) &&
             (each.lastUse < users.front() ||
              (each.lastUse == users.front() &&
               worksInPlace(members[each.lastUse]->op, each.latest, buffer)));
    });
    if (slot == slots.end())
      slot = &slots.emplace_back();
    *slot = {buffer, users.back()};
    slotOf[buffer] = slot - slots.begin();
  }
}

/// A reduction in loop order has one thread for a row, which is too few to
/// stream from global memory.
bool ChipFuser::readsOnlyPoolInOrder() const {
  return llvm::all_of(chain.members, [&](const Member *member) {
    return member->nest.laneOrder || isProduct(*member) ||
           llvm::all_of(member->nest.step.reads, [&](const Access &read) {
             return !read.isArray() || slotOf.contains(read.array);
           });
  });
}

Value ChipFuser::bytesOfRow(ArrayRef<Row> outer) {
  Value bytes = b.index(0);
  for (const Slot &slot : slots)
    bytes = b.add(bytes, chain.bytesOf(b, slot.latest, outer));
  return b.max(bytes, b.index(1));
}

/// The iterations of the last of `outer` that the pool has room for.
Value ChipFuser::capacity(ArrayRef<Row> outer) {
  int64_t padding = kAlignment * static_cast<int64_t>(slots.size());
  return b.div(b.index(std::max<int64_t>(poolBytes() - padding, 0)),
               bytesOfRow(outer));
}

Value ChipFuser::fits(ArrayRef<Row> outer, Value most) {
  Value own = b.index(0), shared = b.index(0);
  for (Value buffer : chain.buffers()) {
    Value &bytes = chain.dimOf(outer.back(), buffer) ? own : shared;
    bytes = b.add(bytes, chain.bytesOf(b, buffer, outer));
  }
  if (hasProducts)
    return b.both(b.lessEqual(b.index(kFewestRowsOfProduct), most),
                  b.lessEqual(shared, b.mul(bytesOfRow(outer),
                                            b.index(kDeepestProducts))));
  // A longer row is better spread over many blocks.
  return b.both(b.less(b.index(0), most),
                b.lessEqual(own, b.index(8 * kPoolBytes)));
}

void ChipFuser::emitBlock(ArrayRef<Row> outer, Value size, ValueRange begins,
                          ValueRange lengths) {
  Values offsets{b.index(0)};
  for (const Slot &slot : slots) {
    Value bytes = b.mul(size, chain.bytesOf(b, slot.latest, outer));
    offsets.push_back(
        b.add(offsets.back(),
              b.mul(divideUp(b, bytes, kAlignment), b.index(kAlignment))));
  }
  auto pool = b.make<memref::AllocOp>(
      MemRefType::get(getConstantIntValue(offsets.back()).value_or(poolBytes()),
                      b.getI8Type()));
  pool->setAttr(kSharedAttr, b.getUnitAttr());
  Values views;
  for (auto [slot, offset] : llvm::zip(slots, offsets)) {
    auto [shape, extents] =
        decomposeMixedValues(chain.extentsInBlock(b, slot.latest, lengths));
    views.push_back(b.make<memref::ViewOp>(
        MemRefType::get(shape, getElementTypeOrSelf(slot.latest)), pool, offset,
        extents));
  }

  DenseMap<Value, Value> own;
  for (auto [buffer, slot] : slotOf) {
    own[buffer] = views[slot];
    if (chain.isInternal(buffer))
      continue;
    SmallVector<LoopRange> ranges;
    for (auto [row, begin, length] : llvm::zip(outer, begins, lengths))
      ranges.push_back({*chain.dimOf(row, buffer), begin, length});
    Access whole{buffer,
                 b.getMultiDimIdentityMap(shapeOf(buffer.getType()).size()),
                 Value()};
    b.make<memref::CopyOp>(sliceOf(b, whole, ranges), views[slot]);
  }
  chain.emitSlices(b, begins, lengths, own);
}

void ChipFuser::emitGrid(ArrayRef<Row> outer, Value most) {
  Values extents = llvm::map_to_vector(
      outer, [&](const Row &row) { return chain.extentOf(b, row); });
  Value extent = extents.back();
  Value wanted = hasProducts
                     ? b.index(kMostRowsOfProduct)
                     : b.div(productOf(b, extents), b.index(kEnoughBlocks));
  Value size = b.max(b.min(b.min(most, wanted), extent), b.index(1));
  if (std::optional<int64_t> known = getConstantIntValue(size);
      known && size != extent)
    size = b.index(static_cast<int64_t>(llvm::bit_floor<uint64_t>(*known)));
  Values sizes(outer.size(), b.index(1));
  sizes.back() = size;
  b.make<scf::ForallOp>(
      SmallVector<OpFoldResult>(outer.size(), b.getIndexAttr(0)),
      getAsOpFoldResult(extents), getAsOpFoldResult(sizes), ValueRange(),
      std::nullopt, [&](OpBuilder &, Location, ValueRange begins) {
        Values lengths = sizes;
        if (!isConstantIntValue(b.rem(extent, size), 0))
          lengths.back() = b.min(size, b.sub(extent, begins.back()));
        emitBlock(outer, size, begins, lengths);
        b.make<scf::InParallelOp>();
      });
}

Fused ChipFuser::run() {
  // One block does tiny work sooner, along with its neighbours.
  if (llvm::all_of(chain.members, [](const Member *member) {
        return isWorkOfOneBlock(member->nest);
      }))
    return Fused::Never;
  assignSlots();
  if (!readsOnlyPoolInOrder())
    return Fused::Never;
  ArrayRef<Row> outer = chain.rows;
  while (!hasProducts && outer.size() > 1 &&
         matchPattern(b.less(chain.extentOf(b, outer.back()), capacity(outer)),
                      m_One()))
    outer = outer.drop_back();
  Value most = capacity(outer), condition = fits(outer, most);
  if (matchPattern(condition, m_Zero()))
    return Fused::Never;
  if (matchPattern(condition, m_One())) {
    emitGrid(outer, most);
    chain.erase();
    return Fused::Always;
  }

  auto branch = b.make<scf::IfOp>(condition, /*withElseRegion=*/true);
  b.setInsertionPoint(branch.thenYield());
  emitGrid(outer, most);
  for (Value buffer : chain.internalBuffers())
    buffer.getDefiningOp()->moveBefore(branch.elseYield());
  for (const Member *member : chain.members)
    member->op->moveBefore(branch.elseYield());
  return Fused::IfItFits;
}

Fused rows::fuseOnChip(const Chain &chain) { return ChipFuser(chain).run(); }
