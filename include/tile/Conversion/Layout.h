// A nest on buffers, as addresses that move by a stride in each loop.

#ifndef TILE_CONVERSION_LAYOUT_H
#define TILE_CONVERSION_LAYOUT_H

#include "tile/Dialect/Tile/Nest.h"
#include "tile/Transforms/Scalars.h"

namespace tile {

/// How the elements of a stream lie along one loop.
enum class Spacing : uint8_t { Invariant, Unit, Strided };

struct Stream {
  const Access *access;
  /// A pointer, or the value itself of a scalar or an index.
  Value base;
  /// For each loop: bytes for a pointer, and steps for an index.
  Values strides;
  /// For a window: the index streams of its dimensions, and their limits. An
  /// element is in the buffer if each index, as unsigned, is below its limit.
  std::vector<std::pair<Stream, Value>> bounds;

  Type elementType() const { return access->element.getType(); }
  Spacing spacing(std::optional<unsigned> loop) const;

  /// `address` moved by `count` iterations of `loop`.
  Value advance(ScalarBuilder &b, Value address, unsigned loop,
                Value count) const;
  /// The address at the given iterations; a null index stands for zero.
  Value addressAt(ScalarBuilder &b, ArrayRef<Value> indices) const;
};

/// The loops are the nest's, less those of extent one, and merged wherever
/// every stream runs through two of them as through one. There is always a
/// loop of each kind that the nest needs.
struct Layout {
  /// `addressOf` gives the pointer to a buffer's first element.
  Layout(ScalarBuilder &b, const Nest &nest,
         function_ref<Value(Value)> addressOf);
  /// With no loops or streams yet.
  explicit Layout(const Nest &nest) : nest(nest) {}

  const Nest &nest;
  /// Parallel loops first.
  Values extents;
  unsigned numParallel = 0;
  SmallVector<Stream, 2> start, step, finish, writes;

  std::optional<int64_t> staticExtent(unsigned loop) const;
  unsigned numLoops() const { return extents.size(); }
};

/// A pointer moved by bytes, or an index by steps.
Value offsetBy(ScalarBuilder &b, Value address, Value offset);

/// Between an element's own type and its type in memory, either way.
Value convertElement(ScalarBuilder &b, Value value, Type to);

Value loadElement(ScalarBuilder &b, Type element, Value address);
void storeElement(ScalarBuilder &b, Value value, Value address);

/// The integer or float that holds an `element` in memory.
Type memoryType(Type element);
int64_t bytesOf(Type element);

} // namespace tile

#endif // TILE_CONVERSION_LAYOUT_H
