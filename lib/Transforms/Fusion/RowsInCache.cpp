// On a CPU a chain runs block by block, while its rows are in the first cache.
// With products its blocks are tall enough to pay for reading their other
// operands again.

#include "RowChain.h"

#include "../Support/Slices.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "tile/Transforms/Extents.h"

using namespace tile;
using namespace tile::rows;

/// Half of a first cache.
static constexpr int64_t kBlockBytes = 16 * 1024;
/// A chain that touches less gains nothing.
static constexpr int64_t kFewestBytes = 128 * 1024;
/// Several register blocks.
static constexpr int64_t kRowsOfProduct = 48;
/// Short rows go side by side in a vector.
static constexpr int64_t kFewestRows = 2;

/// The iterations of the last of `outer` that a block should have.
static Value rowsOfBlock(ScalarBuilder &b, const Chain &chain,
                         ArrayRef<Row> outer) {
  Value own = b.index(1), shared = b.index(0);
  bool rereads = false;
  for (Value buffer : chain.buffers()) {
    Value bytes = chain.bytesOf(b, buffer, outer);
    if (chain.dimOf(outer.back(), buffer)) {
      own = b.add(own, bytes);
      continue;
    }
    for (const Member *member : chain.members)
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
  return b.max(count,
               b.index(outer.size() == chain.rows.size() ? kFewestRows : 1));
}

static void emitBlock(ScalarBuilder &b, const Chain &chain, ValueRange begins,
                      ValueRange lengths) {
  DenseMap<Value, Value> own;
  for (Value buffer : chain.internalBuffers())
    own[buffer] = b.make<memref::AllocOp>(
        chain.extentsInBlock(b, buffer, lengths),
        cast<MemRefType>(buffer.getType()).getElementType());
  chain.emitSlices(b, begins, lengths, own);
}

Fused rows::fuseInCache(const Chain &chain, bool mayUseGrid) {
  ScalarBuilder b(chain.members.back()->op);
  Value total = b.index(0);
  for (Value buffer : chain.buffers())
    total = b.add(total, chain.bytesOf(b, buffer, {}));
  if (getConstantIntValue(total).value_or(kFewestBytes) < kFewestBytes)
    return Fused::Never;

  // A loop goes one by one if a block is then still cut from the next.
  auto extentOf = [&](const Row &row) { return chain.extentOf(b, row); };
  ArrayRef<Row> outer = chain.rows;
  Value size = rowsOfBlock(b, chain, outer);
  while (outer.size() > 1 &&
         matchPattern(b.lessEqual(extentOf(outer.back()), size), m_One())) {
    outer = outer.drop_back();
    size = rowsOfBlock(b, chain, outer);
  }
  Values extents = llvm::map_to_vector(outer, extentOf);
  std::optional<int64_t> extent = getConstantIntValue(extents.back()),
                         wanted = getConstantIntValue(size);
  if (extent && wanted) {
    if (*extent <= *wanted && outer.size() == 1)
      return Fused::Never;
    size = b.index(
        evenBlockSize(*extent, std::min(*wanted, *extent), *wanted / 3));
  }
  Values sizes(outer.size(), b.index(1));
  sizes.back() = size;
  forEachBlock(b, extents, sizes, mayUseGrid,
               [&](ValueRange begins, ValueRange lengths) {
                 emitBlock(b, chain, begins, lengths);
               });
  chain.erase();
  return Fused::Always;
}
