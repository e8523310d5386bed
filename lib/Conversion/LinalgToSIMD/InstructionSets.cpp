#include "InstructionSets.h"

#include "tile/Conversion/Targets.h"
#include "tile/Namespace.h"

using namespace tile;
using namespace tile::simd;

/// lib/Runtime/Embedded/X86.c tests for the same features, in the same order.
static constexpr std::array<InstructionSet, 4> kInstructionSets{{
    {"sse2", "+sse2", 16, 128, 1, 0},
    {"avx2", "+avx2,+fma,+f16c", 16, 256, 2, 4},
    {"avx512", "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl", 32,
     512, 4, 1},
    {"neon", "+neon", 32, 128, 4, 0},
}};

const InstructionSet *simd::findInstructionSet(StringRef name) {
  const auto *found = llvm::find_if(
      kInstructionSets, [&](auto &isa) { return isa.name == name; });
  return found == kInstructionSets.end() ? nullptr : found;
}

ArrayRef<InstructionSet> simd::x86InstructionSets() {
  return ArrayRef(kInstructionSets).drop_back();
}

StringRef tile::bestX86ISA(function_ref<bool(StringRef)> hasFeatures) {
  for (const InstructionSet &isa : llvm::reverse(x86InstructionSets()))
    if (hasFeatures(isa.features))
      return isa.name;
  return kInstructionSets.front().name;
}

cpu::VectorMachine simd::describe(const InstructionSet &isa) {
  cpu::VectorMachine machine;
  machine.name = isa.name;
  machine.registers = isa.registers;
  machine.registerBits = isa.registerBits;
  machine.blockGroup = isa.blockGroup;
  // SSE2 calls libm for each FMA, which no shape of loop can make up for. Its
  // code is in every default object, so it is kept small instead.
  machine.specializes = isa.name != "sse2";
  if (!machine.specializes) {
    machine.panels = {/*depth=*/256, /*lineBytes=*/256};
    return machine;
  }
  machine.maxGroup = machine.streamGroup = 4;
  machine.longBodyGroup = 2;
  machine.maxRows = 6;
  machine.shortRow = 8;
  // A band takes half of the second cache that such processors have at least.
  machine.panels = {/*depth=*/isa.registerBits == 512 ? 1024 : 512,
                    /*lineBytes=*/256,
                    /*bandBytes=*/(isa.registerBits == 512 ? 512 : 256) << 10,
                    /*streamedRows=*/16};
  machine.convertsF16 = true;
  return machine;
}
