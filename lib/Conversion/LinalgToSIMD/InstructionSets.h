// The instruction sets with vectors of a fixed length.

#ifndef TILE_LIB_CONVERSION_LINALGTOSIMD_INSTRUCTIONSETS_H
#define TILE_LIB_CONVERSION_LINALGTOSIMD_INSTRUCTIONSETS_H

#include "../Vectorize/Machine.h"

namespace tile::simd {

struct InstructionSet {
  llvm::StringLiteral name;
  /// What its code needs of a processor, as LLVM's features.
  llvm::StringLiteral features;
  int64_t registers, registerBits;
  /// The registers across a register block.
  int64_t blockGroup;
  /// The narrowest element that a masked load or store takes; zero for none.
  int64_t maskedBytes;
};

/// Null if there is none of that name.
const InstructionSet *findInstructionSet(llvm::StringRef name);

/// Those of x86-64, at the positions that the runtime reports.
llvm::ArrayRef<InstructionSet> x86InstructionSets();

cpu::VectorMachine describe(const InstructionSet &isa);

} // namespace tile::simd

#endif // TILE_LIB_CONVERSION_LINALGTOSIMD_INSTRUCTIONSETS_H
