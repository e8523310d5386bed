// The loop shapes that the emitters share.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_LOOPS_H
#define TILE_LIB_CONVERSION_VECTORIZE_LOOPS_H

#include "Strip.h"

namespace tile::cpu {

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

/// Elements that lie side by side along `loop` from `base`, and stand still in
/// every other of `numLoops` loops.
Stream contiguousStream(ScalarBuilder &b, const Access &access, Value base,
                        unsigned loop, unsigned numLoops);

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_LOOPS_H
