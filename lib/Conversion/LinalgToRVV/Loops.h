// The loop shapes that the emitters share.

#ifndef TILE_LIB_CONVERSION_LINALGTORVV_LOOPS_H
#define TILE_LIB_CONVERSION_LINALGTORVV_LOOPS_H

#include "Strip.h"

namespace tile::rvv {

constexpr int64_t kCacheLine = 64;

Value createVL(ScalarBuilder &b, const Vectors &vectors, Value remaining = {});

/// Runs `body` for each iteration of the parallel loops other than `skipped`.
/// It gets one index a loop, null for those that it is to run itself.
void forOuterLoops(ScalarBuilder &b, const Layout &layout,
                   ArrayRef<std::optional<unsigned>> skipped,
                   function_ref<void(Values indices)> body);

/// Runs `body` once, and again while the first value that it carries is at
/// least `least`.
Values repeatUntilBelow(ScalarBuilder &b, Value least, ValueRange inits,
                        function_ref<Values(ValueRange)> body);

/// The same, but with that test before the first run too.
Values repeatWhileAtLeast(ScalarBuilder &b, Value least, ValueRange inits,
                          function_ref<Values(ValueRange)> body);

/// Cuts `extent` into pieces of at most `most`. There is always one, if empty.
void forEachPiece(ScalarBuilder &b, Value extent, Value most,
                  function_ref<void(Value first, Value count)> body);

/// `count` iterations of `loop`, from `first`.
Layout slice(ScalarBuilder &b, const Layout &layout, unsigned loop, Value first,
             Value count);

/// One iteration of each loop whose index is not null.
Layout fixLoops(ScalarBuilder &b, const Layout &layout,
                ArrayRef<Value> indices);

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
  /// For each accumulator, the cursor behind each of the stage's reads.
  SmallVector<SmallVector<size_t>> readsOf;

  /// `count` is at least one.
  Values emit(ScalarBuilder &b, Value count, ValueRange accumulators) const;
};

} // namespace tile::rvv

#endif // TILE_LIB_CONVERSION_LINALGTORVV_LOOPS_H
