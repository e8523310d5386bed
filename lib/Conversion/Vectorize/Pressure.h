// How many vector registers a stage needs.

#ifndef TILE_LIB_CONVERSION_VECTORIZE_PRESSURE_H
#define TILE_LIB_CONVERSION_VECTORIZE_PRESSURE_H

#include "Strip.h"

namespace tile::cpu {

/// A trial run of the emitter, in a block that is thrown away.
class Trial {
public:
  struct Setup {
    /// With a row loop, two rows are run, to see what the second keeps alive.
    std::optional<unsigned> rowLoop;
    /// Whether every read is in a register from the start, and again at the
    /// end.
    bool loadsAhead = false;
  };

  Trial(const Layout &layout, const Stage &stage, ArrayRef<Stream> reads,
        const Vectors &vectors, const Setup &setup);
  Trial(const Trial &) = delete;
  Trial &operator=(const Trial &) = delete;
  ~Trial() { block.dropAllReferences(); }

  Operation *obstacle() const { return unsupported; }
  unsigned widestBits() const;
  size_t numInstructions() const;
  /// The most registers in use at once, with `lanes` in each vector's type.
  int64_t registers(int64_t lanes) const;

private:
  const BackEnd &backEnd;
  mutable Block block;
  Operation *unsupported = nullptr;
};

} // namespace tile::cpu

#endif // TILE_LIB_CONVERSION_VECTORIZE_PRESSURE_H
