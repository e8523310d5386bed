// Constant operands of a reduction, laid out in panels at compile time.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_WEIGHTS_H
#define TILE_LIB_CONVERSION_VECTORIZE_WEIGHTS_H

#include "Strip.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/SymbolTable.h"

namespace tile::cpu {

/// A panel is a row-major matrix with a row for each step of the reduction. All
/// have the same width but the last, and they follow one another.
class WeightPacker {
public:
  explicit WeightPacker(SymbolTable &symbols);

  /// Whether a read of the step could be given panels that run along `loop`.
  bool canPack(const Layout &layout, const Stream &read, unsigned loop) const;

  /// Points each such read at packed data. Returns those that have several
  /// panels, whose addresses only `selectPanel` can find.
  SmallVector<size_t> pack(ScalarBuilder &b, Layout &layout,
                           const Vectors &vectors, int64_t width);

  /// Erases the constants that were replaced and have no other use.
  void eraseOriginals();

private:
  memref::GlobalOp constantBehind(const Stream &read) const;

  SymbolTable &symbols;
  DenseMap<Attribute, memref::GlobalOp> packed;
  SetVector<Operation *> originals;
  DenseSet<Operation *> readInTwoWays;
};

/// `count` columns from `first`, where a panel of the `panelled` reads starts.
Layout selectPanel(ScalarBuilder &b, const Layout &layout,
                   ArrayRef<size_t> panelled, unsigned loop, Value first,
                   Value count);

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_WEIGHTS_H
