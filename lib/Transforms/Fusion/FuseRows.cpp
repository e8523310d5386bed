// Neighbouring nests share a loop if each takes only the rows of the others'
// buffers that go with its own. They then run block by block, while the rows
// are in the first cache, and a temporary needs only a block's worth:
//
//   for each block of rows
//     scores = q k'        only if scores is then needed nowhere else
//     high   = max of each row of scores
//     e      = exp(scores - high)
//     total  = sum of each row of e
//     out    = (e / total) v
//
// A chain needs a reduction along its rows; elementwise ops alone have been
// fused already. It may have a product at each end, whose other operand every
// block reads again, and then its blocks are tall enough to pay for that.

#include "tile/Transforms/Passes.h"

#include "../Support/Slices.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "tile/Dialect/Tile/Marks.h"
#include "tile/Transforms/Aliases.h"
#include "tile/Transforms/Constants.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Views.h"

namespace tile {
#define GEN_PASS_DEF_FUSEROWSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

/// Half of a first cache.
static constexpr int64_t kBlockBytes = 16 * 1024;
/// A chain that touches less gains nothing.
static constexpr int64_t kFewestBytes = 128 * 1024;
/// Several register blocks.
static constexpr int64_t kRowsOfProduct = 48;
/// Short rows go side by side in a vector.
static constexpr int64_t kFewestRows = 2;

namespace {

struct Member {
  Operation *op;
  Nest nest;
};

/// A loop that all members have.
struct Row {
  /// Its number in each member.
  SmallVector<unsigned> loops;
  /// The dimension of each buffer that it runs along, or null for none.
  DenseMap<Value, std::optional<unsigned>> dims;
};

/// The C interface lets a result be the same array as an argument.
using Twins = DenseMap<Value, Value>;

class Chain {
public:
  Chain(const Member &first, const Twins &twins);

  /// Returns false, having changed nothing, if no loop would be left to share.
  bool append(const Member &next);
  bool isInternal(Value buffer) const;
  /// Returns whether it was worth doing.
  bool fuse(bool mayUseGrid);

  SmallVector<const Member *> members;

private:
  Value nameOf(Value buffer) const { return twins->lookup_or(buffer, buffer); }
  bool isWritten(Value buffer, const Member &next) const;
  bool overlapsUnseen(const Member &next) const;
  bool extend(Row &row, const Member &next) const;
  SetVector<Value> buffers() const;
  Value bytesOf(ScalarBuilder &b, Value buffer, ArrayRef<Row> fixed) const;
  Value rowsOfBlock(ScalarBuilder &b, ArrayRef<Row> outer) const;
  void emitBlock(ScalarBuilder &b, ValueRange begins, ValueRange lengths);

  const Twins *twins;
  /// Outermost first.
  SmallVector<Row> rows;
};

} // namespace

static int64_t staticExtent(const Nest &nest, unsigned loop) {
  auto [array, dim] = nest.extentSource(loop);
  return shapeOf(array.getType())[dim];
}

static auto arraysOf(const Member &member) {
  return llvm::filter_to_vector(member.nest.accesses(),
                                std::mem_fn(&Access::isArray));
}

/// Whether a step reads elements that other outputs read too, and nothing new.
static bool isProduct(const Member &member) {
  const Nest &nest = member.nest;
  return nest.reduces() &&
         llvm::none_of(nest.step.reads, [&](const Access &read) {
           return read.isArray() &&
                  llvm::all_of(llvm::seq(nest.numLoops()), [&](unsigned loop) {
                    return read.map.isFunctionOfDim(loop) ||
                           staticExtent(nest, loop) == 1;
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
        loop && staticExtent(first.nest, loop.getPosition()) != 1)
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

/// A temporary of this block that the chain writes, and nothing else touches.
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

/// For one iteration of each of the `fixed` loops.
Value Chain::bytesOf(ScalarBuilder &b, Value buffer,
                     ArrayRef<Row> fixed) const {
  auto type = cast<MemRefType>(buffer.getType());
  Value bytes = b.index(storedBytes(type.getElementType()));
  for (unsigned dim : llvm::seq<unsigned>(type.getRank()))
    if (llvm::none_of(fixed, [&](const Row &row) {
          return row.dims.lookup(nameOf(buffer)) == dim;
        }))
      bytes = b.mul(bytes, createExtent(b, b.getLoc(), buffer, dim));
  return bytes;
}

/// The iterations of the last of `outer` that a block should have.
Value Chain::rowsOfBlock(ScalarBuilder &b, ArrayRef<Row> outer) const {
  Value own = b.index(1), shared = b.index(0);
  bool rereads = false;
  for (Value buffer : buffers()) {
    Value bytes = bytesOf(b, buffer, outer);
    if (outer.back().dims.lookup(nameOf(buffer))) {
      own = b.add(own, bytes);
      continue;
    }
    for (const Member *member : members)
      if (isProduct(*member) &&
          llvm::any_of(member->nest.step.reads, [&](const Access &read) {
            return read.array == buffer;
          })) {
        shared = b.add(shared, bytes);
        rereads = true;
      }
  }
  Value count = b.div(b.index(kBlockBytes), own);
  if (rereads)
    return b.max(b.max(count, b.index(kRowsOfProduct)), b.div(shared, own));
  return b.max(count, b.index(outer.size() == rows.size() ? kFewestRows : 1));
}

void Chain::emitBlock(ScalarBuilder &b, ValueRange begins, ValueRange lengths) {
  DenseMap<Value, Value> own;
  for (Value buffer : buffers()) {
    if (!isInternal(buffer))
      continue;
    SmallVector<OpFoldResult> extents = mixedExtentsOf(b, b.getLoc(), buffer);
    for (auto [row, length] : llvm::zip(rows, lengths))
      if (std::optional<unsigned> dim = row.dims.lookup(buffer))
        extents[*dim] = getAsOpFoldResult(length);
    own[buffer] = b.make<memref::AllocOp>(
        extents, cast<MemRefType>(buffer.getType()).getElementType());
  }
  for (auto [i, member] : llvm::enumerate(members)) {
    SmallVector<LoopRange> ranges;
    for (auto [row, begin, length] : llvm::zip(rows, begins, lengths))
      ranges.push_back({row.loops[i], begin, length});
    b.setLoc(member->op->getLoc());
    createSlice(b, member->nest, ranges, own);
  }
}

bool Chain::fuse(bool mayUseGrid) {
  ScalarBuilder b(members.back()->op);
  Value total = b.index(0);
  for (Value buffer : buffers())
    total = b.add(total, bytesOf(b, buffer, {}));
  if (getConstantIntValue(total).value_or(kFewestBytes) < kFewestBytes)
    return false;

  // A loop goes one by one if a block is then still cut from the next.
  auto extentOf = [&](const Row &row) {
    auto [array, dim] = members.front()->nest.extentSource(row.loops.front());
    return createExtent(b, b.getLoc(), array, dim);
  };
  ArrayRef<Row> outer = rows;
  Value size = rowsOfBlock(b, outer);
  while (outer.size() > 1 &&
         matchPattern(b.lessEqual(extentOf(outer.back()), size), m_One())) {
    outer = outer.drop_back();
    size = rowsOfBlock(b, outer);
  }
  Values extents = llvm::map_to_vector(outer, extentOf);
  std::optional<int64_t> extent = getConstantIntValue(extents.back()),
                         wanted = getConstantIntValue(size);
  if (extent && wanted) {
    if (*extent <= *wanted && outer.size() == 1)
      return false;
    size = b.index(
        evenBlockSize(*extent, std::min(*wanted, *extent), *wanted / 3));
  }
  Values sizes(outer.size(), b.index(1));
  sizes.back() = size;
  auto internal = llvm::filter_to_vector(
      buffers(), [&](Value buffer) { return isInternal(buffer); });
  forEachBlock(b, extents, sizes, mayUseGrid,
               [&](ValueRange begins, ValueRange lengths) {
                 emitBlock(b, begins, lengths);
               });
  for (const Member *member : members)
    member->op->erase();
  for (Value buffer : internal)
    if (buffer.use_empty())
      buffer.getDefiningOp()->erase();
  return true;
}

/// The chain of `stretch` between two products, if each frees a temporary.
static std::optional<Chain> withProducts(ArrayRef<Member> stretch,
                                         const Member &before,
                                         const Member &after,
                                         const Twins &twins) {
  Chain chain(before, twins);
  for (const Member &member : stretch)
    if (!chain.append(member))
      return std::nullopt;
  if (!chain.append(after))
    return std::nullopt;
  auto isInternal = [&](const Access &access) {
    return access.isArray() && chain.isInternal(access.array);
  };
  if (llvm::none_of(before.nest.finish.writes, isInternal) ||
      llvm::none_of(after.nest.step.reads, isInternal))
    return std::nullopt;
  return chain;
}

/// `run` has no other op with effects among it.
static void fuseChains(ArrayRef<Member> run, const Twins &twins,
                       bool mayUseGrid) {
  const Member *before = nullptr;
  while (!run.empty()) {
    if (isProduct(run.front())) {
      before = &run.consume_front();
      continue;
    }
    Chain rows(run.front(), twins);
    while (rows.members.size() < run.size() &&
           !isProduct(run[rows.members.size()]) &&
           rows.append(run[rows.members.size()])) {
    }
    ArrayRef<Member> stretch = run.take_front(rows.members.size());
    run = run.drop_front(stretch.size());
    const Member *earlier = std::exchange(before, nullptr);
    if (llvm::none_of(stretch, [](const Member &member) {
          return member.nest.reduces();
        }))
      continue;
    std::optional<Chain> whole;
    if (earlier && !run.empty() && isProduct(run.front()))
      whole = withProducts(stretch, *earlier, run.front(), twins);
    if (whole && whole->fuse(mayUseGrid))
      run = run.drop_front();
    else if (stretch.size() > 1)
      rows.fuse(mayUseGrid);
  }
}

static Twins twinsOf(func::FuncOp function) {
  Twins twins;
  auto pairs = function->getAttrOfType<DenseI64ArrayAttr>(kInPlaceAttr);
  auto signature = function->getAttrOfType<TypeAttr>(kSignatureAttr);
  if (!pairs || !signature)
    return twins;
  // Twins have one type, and each group takes the name of its first argument.
  auto arguments = function.getArguments();
  size_t numInputs = cast<FunctionType>(signature.getValue()).getNumInputs();
  DenseMap<Type, Value> names;
  for (int64_t i = 1; i < pairs.size(); i += 2)
    if (auto input = static_cast<size_t>(pairs[i]); input < arguments.size())
      twins[arguments[input]] =
          names.try_emplace(arguments[input].getType(), arguments[input])
              .first->second;
  for (Value result :
       arguments.drop_front(std::min(numInputs, arguments.size())))
    if (Value name = names.lookup(result.getType()))
      twins[result] = name;
  return twins;
}

namespace {

struct FuseRows : tile::impl::FuseRowsPassBase<FuseRows> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    function.walk(resolveDim);
    SmallVector<SmallVector<Member, 0>> runs;
    function.walk<WalkOrder::PreOrder>([&](Block *block) {
      if (isa<DestinationStyleOpInterface>(block->getParentOp()) &&
          !isa<scf::ForallOp>(block->getParentOp()))
        return WalkResult::skip();
      runs.emplace_back();
      for (Operation &op : *block) {
        std::optional<Nest> nest = Nest::read(&op);
        if (nest && canRunInSlices(&op))
          runs.back().push_back({&op, std::move(*nest)});
        else if (!isMemoryEffectFree(&op) &&
                 !isa<memref::AllocOp, memref::AllocaOp>(op))
          runs.emplace_back();
      }
      return WalkResult::advance();
    });
    Twins twins = twinsOf(function);
    for (ArrayRef<Member> run : runs)
      if (!run.empty())
        fuseChains(run, twins,
                   grids && !run.front().op->getParentOfType<scf::ForallOp>());
    eraseDeadOps(function);
  }
};

} // namespace
