// How much work an op can be.

#include "tile/Transforms/Grid.h"

#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "tile/Transforms/Extents.h"

using namespace tile;

/// A GPU's block does this many iterations in about the time of a launch.
static constexpr uint64_t kMostIterations = 16384;

std::optional<int64_t> tile::upperBoundOf(Value extent) {
  if (std::optional<int64_t> known = getConstantIntValue(extent))
    return known;
  return ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, extent, nullptr, /*closedUB=*/true);
}

bool tile::isWorkOfOneBlock(const Nest &nest) {
  uint64_t count = 1;
  for (unsigned loop : llvm::seq(nest.numLoops())) {
    auto [array, dim] = nest.extentSource(loop);
    auto [value, number] = traceExtent(array, dim);
    std::optional<int64_t> most = number;
    if (value)
      most = value.getType().isIndex() ? upperBoundOf(value) : std::nullopt;
    count = llvm::SaturatingMultiply<uint64_t>(count, most.value_or(INT64_MAX));
  }
  return count <= kMostIterations;
}
