// Many small reductions, such as products of 3x3 matrices, as one elementwise
// loop. Each lane does a whole one, and loads each of its elements once.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_UNROLL_H
#define TILE_LIB_CONVERSION_VECTORIZE_UNROLL_H

#include "tile/Conversion/Layout.h"

namespace tile::cpu {

struct Unrolled {
  /// Unrolls every loop but `kept`. Null unless those are static and short.
  static std::unique_ptr<Unrolled> of(ScalarBuilder &b, const Layout &source,
                                      unsigned kept);

  Block body;
  Nest nest;
  Layout layout{nest};
};

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_UNROLL_H
