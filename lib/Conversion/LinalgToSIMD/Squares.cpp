// Vectors of elements that lie apart, from whole lines and shuffles.

#include "Strip.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace tile;
using namespace tile::simd;

/// Each level shuffles pairs of vectors, and is one instruction a vector since
/// it either stays inside blocks of 128 bits or moves them whole.
static Values transpose(ScalarBuilder &b, Values lines) {
  auto side = static_cast<int64_t>(lines.size());
  Type element = getElementTypeOrSelf(lines.front());
  int64_t inner = std::min(side, 16 / bytesOf(element));
  auto shuffle = [&](int64_t distance,
                     function_ref<int64_t(int64_t lane, bool isHigh)> source) {
    for (int64_t low : llvm::seq(side)) {
      if (low & distance)
        continue;
      Value x = lines[low], y = lines[low + distance];
      for (bool isHigh : {false, true})
        lines[low + (isHigh ? distance : 0)] = b.make<vector::ShuffleOp>(
            x, y, llvm::map_to_vector(llvm::seq(side), [&](int64_t lane) {
              return source(lane, isHigh);
            }));
    }
  };
  // Each interleaving moves one bit of a line's number into its lanes' numbers.
  for (int64_t distance = inner / 2; distance >= 1; distance /= 2)
    shuffle(distance, [&](int64_t lane, bool isHigh) {
      int64_t within = lane % inner;
      return lane - within + within / 2 + (isHigh ? inner / 2 : 0) +
             (within % 2) * side;
    });
  // And each of these does so by taking the even or the odd blocks of two.
  for (int64_t distance = inner; distance < side; distance *= 2)
    shuffle(distance, [&](int64_t lane, bool isHigh) {
      return (2 * (lane / inner) + isHigh) * inner + lane % inner;
    });
  return lines;
}

Values simd::loadSquare(ScalarBuilder &b, const Vectors &vectors,
                        const Stream &stream, Value address, unsigned across,
                        int64_t used) {
  Vectors turned = vectors;
  turned.loop = across;
  Strip strip(b, turned, b.index(vectors.lanes));
  Values lines;
  for (int64_t line : llvm::seq(used))
    lines.push_back(strip.load(
        stream, stream.advance(b, address, vectors.loop, b.index(line))));
  lines.resize(vectors.lanes, b.zero(lines.front().getType()));
  return transpose(b, lines);
}
