// How a rectangle of elements is dealt out to the threads of a block.

#ifndef TILE_LIB_CONVERSION_LINALGTOGPU_ARRANGEMENT_H
#define TILE_LIB_CONVERSION_LINALGTOGPU_ARRANGEMENT_H

#include "tile/Transforms/Scalars.h"

namespace tile::nvvm {

/// Something of the rows, then the same of the columns.
template <typename T>
using Both = std::array<T, 2>;

/// A thread holds each pair of its rows and its columns. Along a side they come
/// in groups of neighbours, and the threads take the groups in turn:
///
///   thread   0 0 1 1 2 2 3 3 0 0 1 1 2 2 3 3
///   its own  0 1 0 1 0 1 0 1 2 3 2 3 2 3 2 3
struct Arrangement {
  Both<int64_t> perBlock, perThread;
  /// The rectangle of threads that a warp is.
  Both<int64_t> lanes;
  Both<int64_t> group;

  int64_t threadsAlong(unsigned side) const {
    return perBlock[side] / perThread[side];
  }
  int64_t warpsAlong(unsigned side) const {
    return threadsAlong(side) / lanes[side];
  }
  int64_t threads() const { return threadsAlong(0) * threadsAlong(1); }
  int64_t elementsOfThread() const { return perThread[0] * perThread[1]; }

  /// Where `thread` is among the warps, and among all threads.
  Both<Value> warpOf(ScalarBuilder &b, Value thread) const;
  Both<Value> placeOf(ScalarBuilder &b, Value thread) const;
  /// Row or column `i` of the thread at `place`.
  Value positionOf(ScalarBuilder &b, Both<Value> place, unsigned side,
                   Value i) const;

  bool operator==(const Arrangement &other) const {
    return std::tie(perBlock, perThread, lanes, group) ==
           std::tie(other.perBlock, other.perThread, other.lanes, other.group);
  }
};

/// The warp whose lanes share the most in wide loads from shared memory.
constexpr Both<int64_t> kScalarLanes{4, 8};

/// The digit of `number` that is worth `unit`, and runs up to `base`.
Value digitOf(ScalarBuilder &b, Value number, int64_t unit, int64_t base);

} // namespace tile::nvvm

#endif // TILE_LIB_CONVERSION_LINALGTOGPU_ARRANGEMENT_H
