// Moves emitted loops into functions of their own. Several of LLVM's passes
// take more than linear time in a function's size.

#ifndef TILE_CONVERSION_OUTLINE_H
#define TILE_CONVERSION_OUTLINE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// Up to this many nests stay in their function.
constexpr size_t kFewNests = 4;

/// Runs `emit` inside an op that `Outliner` takes.
scf::ExecuteRegionOp createScope(ScalarBuilder &b, function_ref<void()> emit);

class Outliner {
public:
  explicit Outliner(SymbolTable &symbols) : symbols(symbols) {}

  /// A call takes the place of `scope`, unless that is short and its function
  /// has not many nests; then its own ops do. Equal code shares one function.
  /// With LLVM `features` beyond its caller's, it is always a function.
  void outline(scf::ExecuteRegionOp scope, size_t numNests,
               StringRef features = {});

private:
  func::FuncOp functionFor(ScalarBuilder &b, Region &body, size_t numOps,
                           StringRef features);

  SymbolTable &symbols;
  unsigned count = 0;
  DenseMap<std::pair<size_t, StringRef>, SmallVector<func::FuncOp>> bySize;
};

} // namespace tile

#endif // TILE_CONVERSION_OUTLINE_H
