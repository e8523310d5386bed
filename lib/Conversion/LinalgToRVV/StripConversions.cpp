// The instructions for each scalar op that changes an element's type.

#include "Strip.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/RVV/RVVOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tile;
using namespace tile::rvv;

static unsigned bitsOf(Value vector) {
  return getElementTypeOrSelf(vector).getIntOrFloatBitWidth();
}

Value Strip::reinterpret(Value vector, Type element) {
  if (getElementTypeOrSelf(vector) == element)
    return vector;
  return b.make<rvv::BitcastOp>(VectorType::get(vectors.lanes, element, true),
                                vector);
}

Value Strip::resize(Value input, unsigned bits, bool isSigned) {
  Type to = b.getIntegerType(bits), from = getElementTypeOrSelf(input);
  if (from == to)
    return input;
  if (bitsOf(input) == 1)
    return select(input, b.integer(to, isSigned ? -1 : 1), b.zero(to));
  if (bits == 1)
    return binary("vmsne", "", binary("vand", "", input, b.integer(from, 1)),
                  b.zero(from));
  if (bitsOf(input) < bits)
    return emit(isSigned ? "vsext" : "vzext", to, input);
  return resize(emit("vnsrl", b.getIntegerType(bitsOf(input) / 2),
                     {input, b.zero(b.getI64Type())}),
                bits, isSigned);
}

/// The instruction that converts between `from` and `to` bits.
static std::string conversion(unsigned from, unsigned to, const Twine &kinds) {
  if (to < from)
    return ("vfncvt." + kinds + ".w").str();
  return ((to > from ? "vfwcvt." : "vfcvt.") + kinds + ".v").str();
}

Value Strip::integerToFloat(Value input, Type to, bool isSigned) {
  unsigned bits = to.getIntOrFloatBitWidth();
  input = resize(input, std::max(bitsOf(input), bits / 2), isSigned);
  return emit(conversion(bitsOf(input), bits, isSigned ? "f.x" : "f.xu"), to,
              input);
}

/// Rounds the magnitude down: QEMU 7.2 aborts on the forms that truncate.
Value Strip::floatToInteger(Value input, unsigned bits, bool isSigned) {
  unsigned direct = std::max(bits, bitsOf(input) / 2);
  Value isNegative;
  if (isSigned)
    isNegative = compare(arith::CmpFPredicate::OLT, input,
                         b.zero(getElementTypeOrSelf(input)));
  Value result = resize(emit(conversion(bitsOf(input), direct, "xu.f"),
                             b.getIntegerType(direct),
                             binary("vfsgnjx", "", input, input)),
                        bits, false);
  if (!isSigned)
    return result;
  return select(isNegative,
                binary("vrsub", "", result, b.zero(b.getIntegerType(bits))),
                result);
}

Value Strip::widenFloat(Value input, Type from, Type to) {
  if (to.getIntOrFloatBitWidth() != 2 * bitsOf(input) ||
      (from.isF16() && !vectors.machine().convertsF16))
    return nullptr;
  if (!from.isBF16())
    return emit("vfwcvt.f.f.v", to, reinterpret(input, from));
  if (vectors.machine().convertsBF16)
    return emit("vfwcvtbf16.f.f.v", to, reinterpret(input, from));
  // Twice x * 2^15: widening multiplies run at the narrow type's rate, where an
  // extension and a shift run at the wide type's.
  Value half = b.integer(b.getI16Type(), 0x8000);
  Value once = emit("vwmulu", b.getI32Type(), {input, half});
  return reinterpret(emit("vwmaccu", b.getI32Type(), {once, half, input}), to);
}

bool rvv::hasCanonicalNaN(Value value) {
  return isa_and_present<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                         arith::DivFOp, arith::MaxNumFOp, arith::MinNumFOp,
                         arith::SIToFPOp, arith::TruncFOp, math::FmaOp,
                         math::SqrtOp>(value.getDefiningOp());
}

Value Strip::narrowFloat(arith::TruncFOp op, Value input) {
  Type to = op.getType();
  if (2 * to.getIntOrFloatBitWidth() != bitsOf(input) ||
      (to.isF16() && !vectors.machine().convertsF16))
    return nullptr;
  if (!to.isBF16() || vectors.machine().convertsBF16)
    return reinterpret(
        emit(to.isBF16() ? "vfncvtbf16.f.f.w" : "vfncvt.f.f.w", to, input),
        memoryType(to));
  // Rounding the bits as an integer is right for every number, but could carry
  // a NaN's payload into an infinity or a zero.
  if (!hasCanonicalNaN(op.getIn()))
    input = binary("vfmax", "", input, input);
  return emit(
      "vnclipu", b.getI16Type(),
      {reinterpret(input, b.getI32Type()), b.integer(b.getI64Type(), 16)});
}

Value Strip::convert(Operation *op, Value input) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  Type held = typeOf(vectors, to).getElementType();
  unsigned bits = held.getIntOrFloatBitWidth();
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::BitcastOp) { return reinterpret(input, held); })
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(
          [&](auto) { return resize(input, bits, true); })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>(
          [&](auto) { return resize(input, bits, false); })
      .Case<arith::SIToFPOp, arith::UIToFPOp>([&](auto) {
        return held == to ? integerToFloat(input, to, isa<arith::SIToFPOp>(op))
                          : Value();
      })
      .Case<arith::FPToSIOp, arith::FPToUIOp>([&](auto) {
        return memoryType(from) == from
                   ? floatToInteger(input, bits, isa<arith::FPToSIOp>(op))
                   : Value();
      })
      .Case([&](arith::ExtFOp) { return widenFloat(input, from, to); })
      .Case([&](arith::TruncFOp o) { return narrowFloat(o, input); })
      .Default([](Operation *) { return nullptr; });
}
