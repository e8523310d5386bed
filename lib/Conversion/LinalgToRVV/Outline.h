// Moves emitted loops into functions of their own. Several of LLVM's passes
// take more than linear time in a function's size.

#ifndef TILE_LIB_CONVERSION_LINALGTORVV_OUTLINE_H
#define TILE_LIB_CONVERSION_LINALGTORVV_OUTLINE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Transforms/Scalars.h"

namespace tile::rvv {

class Outliner {
public:
  explicit Outliner(SymbolTable &symbols) : symbols(symbols) {}

  /// A call takes the place of `scope` if that has at least `leastOps`, and its
  /// own ops otherwise. Equal code shares one function.
  void outline(scf::ExecuteRegionOp scope, size_t leastOps);

private:
  func::FuncOp functionFor(ScalarBuilder &b, Region &body, size_t numOps);

  SymbolTable &symbols;
  unsigned count = 0;
  DenseMap<size_t, SmallVector<func::FuncOp>> bySize;
};

} // namespace tile::rvv

#endif // TILE_LIB_CONVERSION_LINALGTORVV_OUTLINE_H
