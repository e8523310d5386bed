// The innermost loop of a reduction, ordered for a core that does not reorder.

#ifndef TILE_LIB_CONVERSION_LINALGTORVV_PIPELINE_H
#define TILE_LIB_CONVERSION_LINALGTORVV_PIPELINE_H

#include "Strip.h"

namespace tile::rvv {

/// One address that a software pipeline reads from.
struct Cursor {
  const Stream *stream;
  Value address;
  /// What `address` moves by in each iteration.
  Value step;
  /// To save a register, it may instead read at `offset` from the address of
  /// the cursor that is `ahead` places later.
  size_t ahead = 0;
  int64_t offset = 0;
};

/// Accumulators that take `count` steps, each loading its operands for the next
/// step as soon as the last reader of the present ones has run.
struct PipelinedReduction {
  const Stage &stage;
  Vectors vectors;
  Value vl;
  unsigned unroll;
  SmallVector<Cursor> cursors;
  /// For each row of accumulators, the cursor behind each of the stage's reads.
  SmallVector<SmallVector<size_t>> readsOf;

  /// `count` is at least one.
  Values emit(ScalarBuilder &b, Value count, ValueRange accumulators) const;
};

} // namespace tile::rvv

#endif // TILE_LIB_CONVERSION_LINALGTORVV_PIPELINE_H
