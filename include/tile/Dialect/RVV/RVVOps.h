// The rvv dialect and its ops.

#ifndef TILE_DIALECT_RVV_RVVOPS_H
#define TILE_DIALECT_RVV_RVVOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "tile/Namespace.h"

#include <optional>

namespace tile::rvv {

/// LLVM's scalable types count in units of 64 bits of VLEN.
constexpr int64_t kBitsPerScale = 64;
/// The V extension guarantees a VLEN of 128.
constexpr int64_t kMinScale = 2;
constexpr int64_t kMaxLMUL = 8;

bool isRegisterGroup(Type type);

/// How an instruction's intrinsic takes its arguments.
struct Instruction {
  enum class Tail : uint8_t {
    /// The result is a mask, whose tail is always agnostic.
    None,
    /// A first argument gives the lanes past vl.
    Passthrough,
    /// The first input is overwritten, and a policy says if its tail stays.
    Destination,
  };
  enum class Rounding : uint8_t { None, Float, Down, FixedPoint };

  unsigned numInputs;
  Tail tail;
  Rounding rounding;

  static std::optional<Instruction> named(StringRef name);
};

} // namespace tile::rvv

#include "tile/Dialect/RVV/RVVDialect.h.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/RVV/RVVOps.h.inc"

#endif // TILE_DIALECT_RVV_RVVOPS_H
