#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Attributes.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Interface.h"
#include "tile/Transforms/Scalars.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_ELIDECOPIESPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

/// A buffer's accesses, each placed by the op of one block that holds it.
class Timeline {
public:
  struct Event {
    Operation *position;
    BufferUse use;
  };

  /// Null if the buffer has names that its uses do not show.
  static std::optional<Timeline> of(Value view, Block *block) {
    Value root = rootOf(view);
    BufferUses uses = BufferUses::of(root);
    if (!isOrigin(root) || !uses.escapes.empty())
      return std::nullopt;
    Timeline timeline;
    for (BufferUse use : uses.accesses)
      if (Operation *position = block->findAncestorOpInBlock(*use.op()))
        timeline.events.push_back({position, use});
    llvm::sort(timeline.events, [](const Event &a, const Event &b) {
      return a.position->isBeforeInBlock(b.position);
    });
    return timeline;
  }

  Operation *first() const { return events.front().position; }
  Operation *last() const { return events.back().position; }

  /// The accesses by ops from `from` to `to`, other than by `except`.
  SmallVector<BufferUse> between(Operation *from, Operation *to,
                                 Operation *except) const {
    SmallVector<BufferUse> found;
    for (const Event &event : events)
      if (event.position != except && !event.position->isBeforeInBlock(from) &&
          !to->isBeforeInBlock(event.position))
        found.push_back(event.use);
    return found;
  }

  SmallVector<Event> events;
};

/// The other end of a copy may have any number of accesses, of which only the
/// few near the copy matter. Eliding copies never makes a buffer escape.
class Neighbours {
public:
  bool canFollow(Value view) {
    Value root = rootOf(view);
    auto [entry, isNew] = followed.try_emplace(root);
    if (isNew)
      entry->second = isOrigin(root) && BufferUses::of(root).escapes.empty();
    return entry->second;
  }

  /// As Timeline::between.
  static SmallVector<BufferUse> between(Value view, Operation *from,
                                        Operation *to, Operation *except) {
    SmallVector<BufferUse> found;
    for (Operation &op :
         llvm::make_range(from->getIterator(), std::next(to->getIterator())))
      if (&op != except)
        found.append(accessesWithin(&op, rootOf(view)));
    return found;
  }

private:
  DenseMap<Value, bool> followed;
};

} // namespace

static bool isWrite(BufferUse use) { return use.writes; }

/// The allocation that `view` shows all of, in row-major order, or null.
static memref::AllocOp wholeTemporary(Value view) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(view.getDefiningOp()))
    view = view.getDefiningOp()->getOperand(0);
  return view.getDefiningOp<memref::AllocOp>();
}

static bool isWindow(Value view) { return view.getDefiningOp<WindowOp>(); }

static bool isShared(Value buffer) {
  return buffer.getDefiningOp() && buffer.getDefiningOp()->hasAttr(kSharedAttr);
}

static bool isRowMajor(Value view) {
  return !isWindow(view) &&
         cast<MemRefType>(view.getType()).getLayout().isIdentity();
}

/// Whether every use of `temporary` would do as well with `view`.
static bool canReplace(memref::AllocOp temporary, Value view) {
  if (isShared(temporary) && !isShared(rootOf(view)))
    return false;
  return isRowMajor(view) ||
         llvm::all_of(temporary->getUsers(), [&](Operation *user) {
           return isa<memref::CopyOp>(user) ||
                  (isWindow(view)
                       ? Nest::read(user).has_value()
                       : isa<linalg::LinalgOp, FusedOp, memref::LoadOp,
                             memref::StoreOp, PrintOp>(user));
         });
}

/// Makes the uses of `temporary` use `view`, which is defined before `first`,
/// its first access.
static void replace(memref::AllocOp temporary, Value view, bool isReshaped,
                    Operation *first) {
  ScalarBuilder b(first);
  MemRefType type = temporary.getType();
  if (isReshaped) {
    SmallVector<OpFoldResult> sizes = temporary.getMixedSizes();
    view = b.make<memref::ReinterpretCastOp>(
        type, view, b.getIndexAttr(0), sizes,
        memref::computeStridesIRBlock(b.getLoc(), b, sizes));
  } else if (isRowMajor(view) && view.getType() != type) {
    view = b.make<memref::CastOp>(type, view);
  }
  temporary.replaceAllUsesWith(view);
  temporary.erase();
}

/// The first op of the block that uses `temporary`, for a view or an access.
static Operation *firstUser(memref::AllocOp temporary) {
  Operation *first = nullptr;
  for (Operation *user : temporary->getUsers()) {
    user = temporary->getBlock()->findAncestorOpInBlock(*user);
    if (!first || user->isBeforeInBlock(first))
      first = user;
  }
  return first;
}

/// Lets the readers of a snapshot read its source.
static bool elideLoad(memref::CopyOp copy, Neighbours &others) {
  Value source = copy.getSource();
  auto snapshot = copy.getTarget().getDefiningOp<memref::AllocOp>();
  if (!snapshot || snapshot->getBlock() != copy->getBlock() ||
      firstUser(snapshot) != copy || !canReplace(snapshot, source) ||
      (isRowMajor(source) && !memref::CastOp::areCastCompatible(
                                 source.getType(), snapshot.getType())))
    return false;
  std::optional<Timeline> own = Timeline::of(snapshot, copy->getBlock());
  if (!own || !others.canFollow(source) ||
      llvm::any_of(own->between(copy, own->last(), copy), isWrite))
    return false;
  Operation *last = own->last();
  for (BufferUse use : Neighbours::between(source, copy, last, copy)) {
    if (!use.writes)
      continue;
    Value written = use.operand->get();
    if (use.op() != last || !isSameView(written, source) ||
        mayRepeatElements(written) || !worksInPlace(last, snapshot, written) ||
        llvm::any_of(own->between(last, last, nullptr), [&](BufferUse read) {
          return read.op() != last || read.operand->get() != snapshot;
        }))
      return false;
  }
  replace(snapshot, source, /*isReshaped=*/false, copy);
  copy.erase();
  return true;
}

static bool isUserBuffer(Value root) {
  auto argument = dyn_cast<BlockArgument>(root);
  if (!argument)
    return false;
  auto signature = argument.getOwner()->getParentOp()->getAttrOfType<TypeAttr>(
      kSignatureAttr);
  return !signature ||
         argument.getArgNumber() <
             cast<FunctionType>(signature.getValue()).getNumInputs();
}

/// Whether a failure from `from` up to `copy` must come before the write: it
/// may be the check that the target fits, or the user may see the target.
static bool mayFailFirst(Operation *from, memref::CopyOp copy) {
  bool isVisible = isUserBuffer(rootOf(copy.getTarget()));
  for (Operation *op = from; op != copy; op = op->getNextNode()) {
    if (isa<RequireOp>(op))
      return true;
    if (isVisible && op->walk([](Operation *inner) {
                         return isa<RequireOp, cf::AssertOp>(inner)
                                    ? WalkResult::interrupt()
                                    : WalkResult::advance();
                       }).wasInterrupted())
      return true;
  }
  return false;
}

/// Whether no caller could tell that a failure came before `op` and not after.
static bool isUnnoticed(Operation *op) {
  auto isSeen = [](Value buffer) {
    return !isOrigin(rootOf(buffer)) || isUserBuffer(rootOf(buffer));
  };
  if (auto copy = dyn_cast<memref::CopyOp>(op))
    return !isSeen(copy.getTarget());
  auto nest = dyn_cast<DestinationStyleOpInterface>(op);
  if (!isa<linalg::LinalgOp, FusedOp>(op))
    return isMemoryEffectFree(op) || isa<memref::AllocOp, memref::LoadOp>(op);
  auto hasEffects = [](Operation *inner) {
    return isa<RequireOp, cf::AssertOp, ExternalCallOp, memref::StoreOp>(inner)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return llvm::none_of(nest.getDpsInits(), isSeen) &&
         !op->walk(hasEffects).wasInterrupted();
}

/// The check of a slice comes where it is inserted, after the ops that compute
/// it. This moves such checks, from `from` up to `copy`, ahead of `from`.
static void checkEarlier(Operation *from, memref::CopyOp copy) {
  for (Operation *op = from; op != copy;) {
    Operation *next = op->getNextNode();
    if (!isa<RequireOp>(op)
            ? !isUnnoticed(op)
            : !llvm::all_of(op->getOperands(), [&](Value value) {
                return hoistBefore(value, from);
              }))
      return;
    if (isa<RequireOp>(op))
      op->moveBefore(from);
    op = next;
  }
}

/// Lets the ops that compute a tile compute it in the buffer it is stored to.
static bool elideStore(memref::CopyOp copy, Neighbours &others) {
  Value source = copy.getSource(), target = copy.getTarget();
  memref::AllocOp tile = wholeTemporary(source);
  if (!tile || tile->getBlock() != copy->getBlock() || rootOf(target) == tile ||
      !canReplace(tile, target) || mayRepeatElements(target))
    return false;
  std::optional<Timeline> own = Timeline::of(tile, copy->getBlock());
  if (!own || !others.canFollow(target))
    return false;
  Operation *first = own->first(), *last = own->last();
  // A window would lose what one op writes outside for the next to read.
  if (first == copy || (isWindow(target) && own->events.size() != 2) ||
      llvm::any_of(own->between(copy, last, copy), isWrite) ||
      llvm::any_of(Neighbours::between(target, copy, last, copy), isWrite))
    return false;
  for (BufferUse use : Neighbours::between(target, first, copy, copy))
    if (use.op() != first || use.writes || source != tile ||
        !isSameView(use.operand->get(), target) ||
        !worksInPlace(first, use.operand->get(), tile))
      return false;

  Operation *user = firstUser(tile);
  checkEarlier(user, copy);
  if (mayFailFirst(first, copy) || !hoistBefore(target, user))
    return false;
  bool isReshaped =
      source != tile ||
      (isRowMajor(target) &&
       !memref::CastOp::areCastCompatible(target.getType(), tile.getType()));
  copy.erase();
  replace(tile, target, isReshaped, user);
  return true;
}

static bool eraseIfTrivial(memref::CopyOp copy, Neighbours &) {
  if (!isSameView(copy.getSource(), copy.getTarget()))
    return false;
  copy.erase();
  return true;
}

/// Shared memory is scarce, so an update takes the place of the tile it ends.
static void reuseSharedTile(memref::AllocOp tile) {
  std::optional<Timeline> own = Timeline::of(tile, tile->getBlock());
  if (!isShared(tile) || !own || own->events.empty() ||
      !tile.getType().hasStaticShape())
    return;
  Operation *update = own->first();
  for (Value input : update->getOperands()) {
    if (input == tile || !isShared(input) ||
        input.getType() != tile.getType() ||
        input.getParentBlock() != tile->getBlock() ||
        !worksInPlace(update, input, tile))
      continue;
    std::optional<Timeline> old = Timeline::of(input, tile->getBlock());
    if (old && old->last() == update &&
        llvm::all_of(old->between(update, update, nullptr),
                     [&](BufferUse use) {
                       return use.operand->get() == input && !use.writes;
                     }) &&
        hoistBefore(input, tile)) {
      tile.replaceAllUsesWith(input);
      return tile.erase();
    }
  }
}

/// Whether the caller may pass one buffer as both `input` and `result`.
static bool mayShareBuffer(Value input, Value result) {
  Block *body = input.getParentBlock();
  std::optional<Timeline> reads = Timeline::of(input, body);
  std::optional<Timeline> writes = Timeline::of(result, body);
  if (!reads || !writes || reads->events.empty() || writes->events.empty() ||
      input.getType() != result.getType())
    return false;
  Operation *first = writes->first();
  return reads->last() == first &&
         llvm::all_of(reads->between(first, first, nullptr),
                      [&](BufferUse use) {
                        return use.op() == first && use.operand->get() == input;
                      }) &&
         worksInPlace(first, input, result);
}

static void recordInPlacePairs(func::FuncOp function) {
  auto attribute = function->getAttrOfType<TypeAttr>(kSignatureAttr);
  if (!attribute)
    return;
  auto signature = cast<FunctionType>(attribute.getValue());
  SmallVector<int64_t> pairs;
  unsigned next = signature.getNumInputs();
  for (unsigned result : llvm::seq(signature.getNumResults())) {
    if (!isa<TensorType>(signature.getResult(result)) &&
        function.getNumResults() != 0)
      continue;
    Value buffer = function.getArgument(next++);
    for (unsigned input : llvm::seq(signature.getNumInputs()))
      if (isa<TensorType>(signature.getInput(input)) &&
          mayShareBuffer(function.getArgument(input), buffer))
        pairs.append({result, input});
  }
  function->setAttr(kInPlaceAttr,
                    DenseI64ArrayAttr::get(function.getContext(), pairs));
}

namespace {

struct ElideCopies : tile::impl::ElideCopiesPassBase<ElideCopies> {
  void runOnOperation() override {
    if (failed(verifyInterfaceAttributes(getOperation())))
      return signalPassFailure();
    // Stores go first: a snapshot shields its readers while they move.
    while (apply(eraseIfTrivial) || apply(elideStore) || apply(elideLoad))
      eraseDeadOps(getOperation());
    getOperation().walk(reuseSharedTile);
    recordInPlacePairs(getOperation());
  }

private:
  bool apply(function_ref<bool(memref::CopyOp, Neighbours &)> rewrite) {
    SmallVector<memref::CopyOp> copies;
    getOperation().walk([&](memref::CopyOp copy) { copies.push_back(copy); });
    Neighbours others;
    return llvm::count_if(copies, [&](memref::CopyOp copy) {
             return rewrite(copy, others);
           }) != 0;
  }
};

} // namespace
