// A reduction that pairs the rows of one factor with the columns of another, as
// a matmul or a convolution does.

#ifndef TILE_LIB_CONVERSION_LINALGTOGPU_MATMUL_PRODUCT_H
#define TILE_LIB_CONVERSION_LINALGTOGPU_MATMUL_PRODUCT_H

#include "../Kernel.h"
#include "tile/Dialect/Tile/TensorCores.h"

namespace tile::nvvm {

/// Loops that count as one, from the slowest to the fastest.
using Axis = SmallVector<unsigned, 3>;

struct Factor {
  /// The value in the step.
  Value element;
  /// Null if it is the same in every step.
  const Stream *stream = nullptr;
  /// The parallel loops along which only this factor changes. With none, there
  /// is one row or column.
  Axis axis = {};
  /// The only use of the element, if that just widens it.
  Operation *widening = nullptr;

  int64_t bytes() const { return bytesOf(element.getType()); }
  Type widestType() const {
    return widening ? widening->getResult(0).getType() : element.getType();
  }
};

struct Product {
  /// Null, with the reason in `whyNot`, if the nest is no product.
  static std::optional<Product> read(const Layout &layout, StringRef &whyNot);

  Value extentOf(ScalarBuilder &b, ArrayRef<unsigned> axis) const;
  /// Whether neighbouring steps of a factor are neighbours in memory.
  bool liesAlongDepth(unsigned side) const;
  /// Whether `stream` goes through the loops of `axis` as through one.
  bool isFlat(const Stream &stream, ArrayRef<unsigned> axis) const;

  const Layout &layout;
  /// The rows, then the columns.
  Both<Factor> factors;
  Axis batch = {}, depth = {};
  /// Set if the step means this family's arithmetic.
  const TensorCoreFamily *family = nullptr;
  /// Whether tensor cores run it, as they do any product of bytes.
  bool usesTensorCores = false;
};

enum class Staging : uint8_t { Ring, Prefetch, WidePrefetch };

/// One way to cut up a product.
struct Blocking {
  Arrangement arrangement;
  /// The steps that a stage holds, and the stages in shared memory at once.
  int64_t depth, stages;
  Staging staging = Staging::Ring;
};

/// The outputs that one block computes.
class OutputBlock {
public:
  static Value countAll(ScalarBuilder &b, const Product &product,
                        const Arrangement &arrangement);

  OutputBlock(ScalarBuilder &b, const Product &product,
              const Arrangement &arrangement, Value thread, Value number,
              const Registers &registers);

  Value positionOf(unsigned side, Value i) const {
    return arrangement.positionOf(b, place, side, i);
  }
  /// This thread's accumulators, row by row.
  Values start() const;
  /// Runs `step`, which reads as the nest's does, on each pair of a row and a
  /// column.
  Values takeStep(const Stage &step, ValueRange rows, ValueRange columns,
                  ValueRange sums) const;
  void finish(ValueRange accumulators) const;

  ScalarBuilder &b;
  const Product &product;
  const Arrangement &arrangement;
  Value thread;
  /// The indices of the batch's loops, and null for the others.
  Values origin;
  /// The block's first row and column, and how many the product has.
  Both<Value> first, extent;
  Value depth;

private:
  struct Output {
    Point point;
    Value isInside;
  };

  Output outputAt(Value row, int64_t column) const;
  Values startRow(Value row) const;
  void finishRow(Value row, ValueRange sums, int64_t run) const;
  bool holdsInRegisters(ArrayRef<Stream> streams) const;

  const Registers &registers;
  Both<Value> place;
};

/// Stages both factors through registers, which can turn them round, into two
/// buffers. The factors must be whole arrays, and each axis one loop.
int64_t bytesOfPrefetching(const Product &product, const Blocking &blocking);
/// Whether each load of `WidePrefetch` would be aligned, and whole.
Value allowsWidePrefetch(ScalarBuilder &b, const Product &product);
Values multiplyPrefetching(const OutputBlock &block, const Blocking &blocking,
                           Value shared, Values accumulators);

/// Stages any factors as they lie, with asynchronous copies into a ring.
int64_t bytesOfRing(const Product &product, const Blocking &blocking);
Values multiplyThroughRing(const OutputBlock &block, const Blocking &blocking,
                           Value shared, Values accumulators);

} // namespace tile::nvvm

#endif // TILE_LIB_CONVERSION_LINALGTOGPU_MATMUL_PRODUCT_H
