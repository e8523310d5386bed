// Replaces each nest on buffers by the forms that the planner gives it.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_VECTORIZER_H
#define TILE_LIB_CONVERSION_VECTORIZE_VECTORIZER_H

#include "BackEnd.h"

namespace tile::cpu {

/// Code for one kind of processor.
struct Choice {
  const BackEnd *backEnd;
  /// LLVM's features for it. If there are any, its loops are functions of their
  /// own, since their caller must run on other processors too.
  StringRef features = {};
};

struct Vectorization {
  /// With several, each nest runs the code at the position that `choose` gives.
  SmallVector<Choice, 3> choices;
  function_ref<Value(ScalarBuilder &)> choose = nullptr;
  /// The remarks: each nest's schedule, the forms that were turned down, and
  /// the nests that stay scalar.
  bool printSchedule = false, explain = false, reportScalar = true;
};

/// Run on a module rather than a function, it also packs constant weights and
/// moves loops into private functions. Several choices need a module.
void vectorizeAll(Operation *root, const Vectorization &how);

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_VECTORIZER_H
