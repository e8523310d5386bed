// The stages of a product's factors in shared memory, and what multiplies them.

#ifndef TILE_LIB_CONVERSION_LINALGTOGPU_MATMUL_RING_H
#define TILE_LIB_CONVERSION_LINALGTOGPU_MATMUL_RING_H

#include "Product.h"

namespace tile::nvvm {

/// One stage of one factor, as lines that are contiguous in global memory too.
/// A line holds the steps of a row or column if it `liesAlongDepth`, and else
/// one step of them all.
struct Panel {
  Panel(const Product &product, const Blocking &blocking, unsigned side);

  /// From the start of the stage. Where a warp reads down the lines, their
  /// 16-byte chunks are permuted, so that any eight neighbours of a column lie
  /// in different banks.
  Value offsetOf(ScalarBuilder &b, Value line, Value byte) const;
  int64_t lineBytes() const { return length * bytes; }
  int64_t end() const;

  bool liesAlongDepth, isSwizzled;
  /// Tensor cores turn pairs of bytes round, not single ones. With steps 0 1 4
  /// 5 8 9 12 13 in the first lines of sixteen, that still gives a thread four
  /// steps in a row.
  bool isInterleaved;
  /// Of an element.
  int64_t bytes;
  int64_t lines, length;
  int64_t begin;
};

struct RingStage {
  const OutputBlock &block;
  const Blocking &blocking;
  Both<Panel> panels;
  Value address;
  /// The steps that it holds, or null if it is full. Zeros follow them.
  Value steps;
};

/// These two take a stage into the accumulators.
Values multiplyWithScalars(const RingStage &stage, Values accumulators);
Values multiplyWithTensorCores(const RingStage &stage, Values accumulators);

} // namespace tile::nvvm

#endif // TILE_LIB_CONVERSION_LINALGTOGPU_MATMUL_RING_H
