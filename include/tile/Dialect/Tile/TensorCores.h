// The families of tensor cores, whose arithmetic on f16 and bf16 differs.

#ifndef TILE_DIALECT_TILE_TENSORCORES_H
#define TILE_DIALECT_TILE_TENSORCORES_H

#include "llvm/ADT/StringRef.h"

#include <array>

namespace tile {

struct TensorCoreFamily {
  llvm::StringLiteral name;
  /// The compute capabilities of its first and its last chip.
  int oldest, newest;
  /// The products that are added at once.
  int64_t group;
  /// What a term keeps below the largest exponent, which is at least `floor`.
  int fractionBits, floor;
};

inline constexpr std::array<TensorCoreFamily, 2> kTensorCoreFamilies{
    {{"ampere", 80, 89, 8, 24, -132}, {"hopper", 90, 100, 16, 25, -133}}};

/// Null if there is none of that name.
inline const TensorCoreFamily *findTensorCoreFamily(llvm::StringRef name) {
  for (const TensorCoreFamily &family : kTensorCoreFamilies)
    if (family.name == name)
      return &family;
  return nullptr;
}

} // namespace tile

#endif // TILE_DIALECT_TILE_TENSORCORES_H
