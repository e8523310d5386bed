// The limits that docs/limits.md states.

#ifndef TILE_TRANSFORMS_LIMITS_H
#define TILE_TRANSFORMS_LIMITS_H

#include <cstddef>
#include <cstdint>

namespace tile {

constexpr int64_t kMaxRank = 32;
/// With this few elements, no offset in bytes comes near overflowing.
constexpr int64_t kMaxElements = int64_t{1} << 48;
/// Of a memref.global that repeats one value, which an object spells out.
constexpr int64_t kMaxRepeats = int64_t{1} << 26;
/// Of regions inside a function, once its calls are inlined.
constexpr size_t kMaxRegionDepth = 100;
/// Of anything in a source file: MLIR's parser and printer recurse on each
/// level.
constexpr size_t kMaxSourceDepth = 512;
/// Aliases can double a type at each level, and messages spell it out.
constexpr size_t kMaxAliasExpansion = 1'000'000;
/// Calls can double a program at each level; this stops that in good time.
constexpr size_t kMaxInlinedOps = 1'000'000;

} // namespace tile

#endif // TILE_TRANSFORMS_LIMITS_H
