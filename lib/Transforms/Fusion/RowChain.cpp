#include "RowChain.h"

#include "../Support/Slices.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Dialect/Tile/Shapes.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Constants.h"
#include "tile/Transforms/Extents.h"

using namespace tile;
using namespace tile::rows;

SmallVector<const Access *> rows::arraysOf(const Member &member) {
  return llvm::filter_to_vector(member.nest.accesses(),
                                std::mem_fn(&Access::isArray));
}

bool rows::isProduct(const Member &member) {
  const Nest &nest = member.nest;
  // Weights are packed whole, even for one row.
  if (!nest.laneOrder && llvm::any_of(nest.step.reads, [](const Access &read) {
        return read.isArray() &&
               read.array.getDefiningOp<memref::GetGlobalOp>();
      }))
    return true;
  return nest.reduces() &&
         llvm::none_of(nest.step.reads, [&](const Access &read) {
           return read.isArray() &&
                  llvm::all_of(llvm::seq(nest.numLoops()), [&](unsigned loop) {
                    return read.map.isFunctionOfDim(loop) ||
                           nest.staticExtent(loop) == 1;
                  });
         });
}

/// Records where `loop` runs in each of the member's buffers, unless that
/// disagrees with what is known of one that matters.
static bool bind(Row &row, const Member &member, unsigned loop,
                 function_ref<Value(Value)> nameOf,
                 function_ref<bool(Value)> matters) {
  for (const Access *access : arraysOf(member)) {
    std::optional<unsigned> dim = access->map.getResultPosition(
        getAffineDimExpr(loop, member.op->getContext()));
    if (!dim && matters(access->array))
      return false;
    auto [known, isNew] = row.dims.try_emplace(nameOf(access->array), dim);
    if (!isNew && known->second != dim && matters(access->array))
      return false;
    if (known->second != dim)
      known->second.reset();
  }
  // Short pieces of a buffer's contiguous dimension would waste its cache
  // lines.
  row.loops.push_back(loop);
  return llvm::none_of(member.nest.step.reads, [&](const Access &read) {
    return read.isArray() && read.map.getNumResults() > 1 &&
           read.map.getResults().back().isFunctionOfDim(loop);
  });
}

bool Chain::isWritten(Value buffer, const Member &next) const {
  auto writes = [&](const Member *member) {
    return llvm::any_of(member->nest.finish.writes, [&](const Access &write) {
      return nameOf(write.array) == nameOf(buffer);
    });
  };
  return writes(&next) || llvm::any_of(members, writes);
}

Chain::Chain(const Member &first, const Twins &twins) : twins(&twins) {
  for (AffineExpr index : first.nest.finish.writes.front().map.getResults())
    if (auto loop = dyn_cast<AffineDimExpr>(index);
        loop && first.nest.staticExtent(loop.getPosition()) != 1)
      if (Row row; bind(
              row, first, loop.getPosition(),
              [&](Value buffer) { return nameOf(buffer); },
              [&](Value buffer) { return isWritten(buffer, first); }))
        rows.push_back(std::move(row));
  members.push_back(&first);
}

/// Whether two different views may be one memory, which one of them writes.
bool Chain::overlapsUnseen(const Member &next) const {
  SetVector<Value> all = buffers();
  for (const Access *access : arraysOf(next))
    all.insert(access->array);
  for (Value written : all)
    for (Value other : all)
      if (nameOf(written) != nameOf(other) && isWritten(written, next) &&
          (mayShareRoot(written, other) ||
           nameOf(rootOf(written)) == nameOf(rootOf(other))))
        return true;
  return false;
}

/// The loop is found through a buffer that they have in common. A twin will not
/// do, since it has the same extents only when it is the same array.
bool Chain::extend(Row &row, const Member &next) const {
  SetVector<Value> common = buffers();
  for (const Access *access : arraysOf(next)) {
    if (!common.contains(access->array))
      continue;
    std::optional<unsigned> dim = row.dims.lookup(nameOf(access->array));
    auto loop =
        dim ? dyn_cast<AffineDimExpr>(access->map.getResult(*dim)) : nullptr;
    if (loop && loop.getPosition() < next.nest.numParallel)
      return bind(
          row, next, loop.getPosition(),
          [&](Value buffer) { return nameOf(buffer); },
          [&](Value buffer) { return isWritten(buffer, next); });
  }
  return false;
}

bool Chain::append(const Member &next) {
  SmallVector<Row> left;
  for (Row row : rows)
    if (extend(row, next))
      left.push_back(std::move(row));
  if (left.empty() || overlapsUnseen(next))
    return false;
  rows = std::move(left);
  members.push_back(&next);
  return true;
}

SetVector<Value> Chain::buffers() const {
  SetVector<Value> all;
  for (const Member *member : members)
    for (const Access *access : arraysOf(*member))
      all.insert(access->array);
  return all;
}

bool Chain::isInternal(Value buffer) const {
  return buffer.getDefiningOp<memref::AllocOp>() &&
         buffer.getParentBlock() == members.front()->op->getBlock() &&
         isWritten(buffer, *members.front()) &&
         llvm::all_of(buffer.getUsers(), [&](Operation *user) {
           return llvm::any_of(members, [&](const Member *member) {
             return member->op == user;
           });
         });
}

Value Chain::bytesOf(ScalarBuilder &b, Value buffer,
                     ArrayRef<Row> fixed) const {
  auto type = cast<MemRefType>(buffer.getType());
  Value bytes = b.index(storedBytes(type.getElementType()));
  for (unsigned dim : llvm::seq<unsigned>(type.getRank()))
    if (llvm::none_of(
            fixed, [&](const Row &row) { return dimOf(row, buffer) == dim; }))
      bytes = b.mul(bytes, createExtent(b, b.getLoc(), buffer, dim));
  return bytes;
}

Values Chain::internalBuffers() const {
  return llvm::filter_to_vector(
      buffers(), [&](Value buffer) { return isInternal(buffer); });
}

Value Chain::extentOf(ScalarBuilder &b, const Row &row) const {
  return createExtent(b, members.front()->nest, row.loops.front());
}

SmallVector<OpFoldResult> Chain::extentsInBlock(ScalarBuilder &b, Value buffer,
                                                ValueRange lengths) const {
  SmallVector<OpFoldResult> extents = mixedExtentsOf(b, b.getLoc(), buffer);
  for (auto [row, length] : llvm::zip(rows, lengths))
    if (std::optional<unsigned> dim = dimOf(row, buffer))
      extents[*dim] = getAsOpFoldResult(length);
  return extents;
}

void Chain::emitSlices(ScalarBuilder &b, ValueRange begins, ValueRange lengths,
                       const DenseMap<Value, Value> &own) const {
  for (auto [i, member] : llvm::enumerate(members)) {
    SmallVector<LoopRange> ranges;
    for (auto [row, begin, length] : llvm::zip(rows, begins, lengths))
      ranges.push_back({row.loops[i], begin, length});
    b.setLoc(member->op->getLoc());
    createSlice(b, member->nest, ranges, own);
  }
}

void Chain::erase() const {
  Values internal = internalBuffers();
  for (const Member *member : members)
    member->op->erase();
  for (Value buffer : internal)
    buffer.getDefiningOp()->erase();
}
