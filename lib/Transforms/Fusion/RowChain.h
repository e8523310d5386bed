// Neighbouring nests share a loop if each takes only the rows of the others'
// buffers that go with its own.

#ifndef TILE_LIB_TRANSFORMS_FUSION_ROWCHAIN_H
#define TILE_LIB_TRANSFORMS_FUSION_ROWCHAIN_H

#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Interface.h"
#include "tile/Transforms/Scalars.h"

namespace tile::rows {

struct Member {
  Operation *op;
  Nest nest;
};

SmallVector<const Access *> arraysOf(const Member &member);
/// Whether a step reads weights, or only elements that other outputs read too.
bool isProduct(const Member &member);

/// A loop that all members have.
struct Row {
  /// Its number in each member.
  SmallVector<unsigned> loops;
  /// The dimension of each buffer that it runs along, or null for none.
  DenseMap<Value, std::optional<unsigned>> dims;
};

class Chain {
public:
  Chain(const Member &first, const Twins &twins);

  /// Returns false, having changed nothing, if no loop would be left to share.
  bool append(const Member &next);

  /// In the order of their first uses.
  SetVector<Value> buffers() const;
  /// A temporary of this block that the chain writes, and nothing else touches.
  bool isInternal(Value buffer) const;
  Values internalBuffers() const;
  std::optional<unsigned> dimOf(const Row &row, Value buffer) const {
    return row.dims.lookup(nameOf(buffer));
  }
  Value extentOf(ScalarBuilder &b, const Row &row) const;
  /// For one iteration of each of the `fixed` loops.
  Value bytesOf(ScalarBuilder &b, Value buffer, ArrayRef<Row> fixed) const;

  /// These two are for a block of `lengths` iterations of the outer rows. A
  /// buffer that is a key of `own` is replaced by its value.
  SmallVector<OpFoldResult> extentsInBlock(ScalarBuilder &b, Value buffer,
                                           ValueRange lengths) const;
  void emitSlices(ScalarBuilder &b, ValueRange begins, ValueRange lengths,
                  const DenseMap<Value, Value> &own) const;
  /// Erases the members, and their temporaries.
  void erase() const;

  SmallVector<const Member *> members;
  /// Outermost first.
  SmallVector<Row> rows;

private:
  Value nameOf(Value buffer) const { return twins->lookup_or(buffer, buffer); }
  bool isWritten(Value buffer, const Member &next) const;
  bool overlapsUnseen(const Member &next) const;
  bool extend(Row &row, const Member &next) const;

  const Twins *twins;
};

/// With `IfItFits` the members remain, in the other arm of a branch.
enum class Fused : uint8_t { Never, IfItFits, Always };

Fused fuseInCache(const Chain &chain, bool mayUseGrid);
Fused fuseOnChip(const Chain &chain);

} // namespace tile::rows

#endif // TILE_LIB_TRANSFORMS_FUSION_ROWCHAIN_H
