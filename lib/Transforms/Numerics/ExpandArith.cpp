#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "tile/Transforms/Scalars.h"

namespace tile {
#define GEN_PASS_DEF_EXPANDARITHPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

class Expander : ScalarBuilder {
public:
  Expander(Operation *op, const ExpandArithPassOptions &options)
      : ScalarBuilder(op), options(options) {}

  /// What replaces `op`'s result, or null if it stays.
  Value expand(Operation *op);

private:
  bool keeps(Type narrow) const {
    return narrow.isBF16() ? options.keepBF16 : options.keepF16;
  }
  Value like(Value other, int64_t n) { return integer(other.getType(), n); }
  Value shiftLeft(Value x, int n) { return make<arith::ShLIOp>(x, like(x, n)); }
  Value shiftRight(Value x, int n) {
    return make<arith::ShRUIOp>(x, like(x, n));
  }
  Value mask(Value x, int64_t bits) { return both(x, like(x, bits)); }
  Value bitsOf(Value x) {
    return make<arith::BitcastOp>(
        getIntegerType(x.getType().getIntOrFloatBitWidth()), x);
  }
  Value asF32(Value bits) { return make<arith::BitcastOp>(getF32Type(), bits); }

  Value widen(Value x);
  Value narrow(Value x, Type type);
  Value roundToF16(Value x);
  Value roundToOddF32(Value x);
  Value roundToOddF64(Value x, bool isSigned);
  Value extremum(Value a, Value b, bool isMax, bool nanWins);
  Value throughF32(Operation *op);
  Value roundedQuotient(Operation *op);

  const ExpandArithPassOptions &options;
};

} // namespace

static constexpr int kF32FractionBits = 23;
/// f32 has this many more fraction bits than f16.
static constexpr int kF16Shift = 13;
static constexpr int64_t kF32Exponent = 0x7F800000;

Value Expander::widen(Value x) {
  if (!isNarrowFloat(x.getType()))
    return x;
  if (keeps(x.getType()))
    return make<arith::ExtFOp>(getF32Type(), x);
  if (x.getType().isBF16())
    return asF32(shiftLeft(make<arith::ExtUIOp>(getI32Type(), bitsOf(x)), 16));

  // With the fields in f32's places, one multiply fixes the exponent's bias and
  // normalizes a subnormal. An infinity or NaN lands at 2^16 and is patched.
  Value fields =
      mask(shiftLeft(make<arith::ExtSIOp>(getI32Type(), bitsOf(x)), kF16Shift),
           0x8FFFE000);
  Value scaled = mul(asF32(fields), real(getF32Type(), 0x1p112));
  Value isFinite = less(make<math::AbsFOp>(scaled), real(getF32Type(), 0x1p16));
  return select(isFinite, scaled,
                asF32(either(fields, like(fields, kF32Exponent))));
}

/// The f16 bits of `x`, which is not a NaN, in the low half of an i32.
Value Expander::roundToF16(Value x) {
  constexpr int64_t overflow = int64_t{127 + 16} << kF32FractionBits;
  constexpr int64_t leastNormal = int64_t{127 - 14} << kF32FractionBits;
  Value bits = bitsOf(x);
  Value magnitude = min(mask(bits, 0x7FFFFFFF), like(bits, overflow));
  Value exponent = max(mask(magnitude, kF32Exponent), like(bits, leastNormal));
  // Adding a number whose last place is f16's makes the FPU do the rounding.
  Value anchor = add(exponent, like(bits, kF16Shift << kF32FractionBits));
  Value places = sub(bitsOf(add(asF32(magnitude), asF32(anchor))), anchor);
  Value base = shiftRight(sub(exponent, like(bits, leastNormal)), kF16Shift);
  return either(add(base, places), mask(shiftRight(bits, 16), 0x8000));
}

Value Expander::narrow(Value x, Type type) {
  if (!isNarrowFloat(type))
    return x;
  if (keeps(type))
    return make<arith::TruncFOp>(type, x);
  Value rounded;
  if (type.isBF16()) {
    Value bits = bitsOf(x);
    Value half = add(mask(shiftRight(bits, 16), 1), like(bits, 0x7FFF));
    rounded = shiftRight(add(bits, half), 16);
  } else {
    rounded = roundToF16(x);
  }
  Value nan = like(rounded, type.isBF16() ? 0x7FC0 : 0x7E00);
  return make<arith::BitcastOp>(
      type,
      make<arith::TruncIOp>(getI16Type(), select(isNaN(x), nan, rounded)));
}

/// Rounding to odd first makes a second rounding equal to a single one.
Value Expander::roundToOddF32(Value x) {
  Value nearest = make<arith::TruncFOp>(
      getF32Type(), x,
      arith::RoundingModeAttr::get(getContext(),
                                   arith::RoundingMode::to_nearest_even),
      arith::FastMathFlagsAttr());
  Value exact = make<math::AbsFOp>(x);
  Value got = make<math::AbsFOp>(make<arith::ExtFOp>(getF64Type(), nearest));
  Value bits = bitsOf(nearest), one = like(bits, 1);
  Value below = select(less(exact, got), sub(bits, one), bits);
  return asF32(select(equal(exact, got), bits, either(below, one)));
}

Value Expander::roundToOddF64(Value x, bool isSigned) {
  if (x.getType().getIntOrFloatBitWidth() == 64) {
    constexpr int64_t lost = 0x7FF, exactLimit = int64_t{1} << 53;
    Value sticky = mask(either(x, add(mask(x, lost), like(x, lost))), ~lost);
    Value isExact = make<arith::CmpIOp>(
        arith::CmpIPredicate::ult, isSigned ? add(x, like(x, exactLimit)) : x,
        like(x, isSigned ? 2 * exactLimit : exactLimit));
    x = select(isExact, x, sticky);
  }
  if (isSigned)
    return make<arith::SIToFPOp>(getF64Type(), x);
  return make<arith::UIToFPOp>(getF64Type(), x);
}

Value Expander::extremum(Value a, Value b, bool isMax, bool nanWins) {
  APFloat bound(0.0);
  if (options.compareOnce && matchPattern(a, m_ConstantFloat(&bound)))
    std::swap(a, b);
  // Beside a number that is known, one comparison settles NaNs and ties too.
  if (options.compareOnce && matchPattern(b, m_ConstantFloat(&bound)) &&
      !bound.isNaN()) {
    bool boundWinsTies = !bound.isZero() || bound.isNegative() != isMax;
    auto beats = [&](Value x, Value y, bool winsTies) {
      if (isMax)
        std::swap(x, y);
      return winsTies ? lessEqual(x, y) : less(x, y);
    };
    return nanWins ? select(beats(b, a, boundWinsTies && bound.isZero()), b, a)
                   : select(beats(a, b, !boundWinsTies), a, b);
  }
  // Equal operands differ at most in the sign of a zero.
  Value tie =
      make<arith::BitcastOp>(a.getType(), isMax ? both(bitsOf(a), bitsOf(b))
                                                : either(bitsOf(a), bitsOf(b)));
  Value takesA =
      either(isMax ? less(b, a) : less(a, b), isNaN(nanWins ? a : b));
  return select(equal(a, b), tie, select(takesA, a, b));
}

Value Expander::throughF32(Operation *op) {
  Type type = op->getResult(0).getType();
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return narrow(roundToOddF32(roundToOddF64(op->getOperand(0),
                                              isa<arith::SIToFPOp>(op))),
                  type);
  if (isa<arith::TruncFOp, arith::ExtFOp>(op)) {
    Value x = op->getOperand(0);
    x = x.getType().isF64() ? roundToOddF32(x) : widen(x);
    return type.isF64() ? make<arith::ExtFOp>(type, x) : narrow(x, type);
  }
  Values operands =
      llvm::map_to_vector(op->getOperands(), [&](Value x) { return widen(x); });
  Operation *wide = clone(*op);
  wide->setOperands(operands);
  if (isNarrowFloat(type))
    wide->getResult(0).setType(getF32Type());
  Value result = expand(wide);
  if (result)
    wide->erase();
  return narrow(result ? result : wide->getResult(0), type);
}

/// A division that rounds up or down, from the one that truncates.
Value Expander::roundedQuotient(Operation *op) {
  Value x = op->getOperand(0), divisor = op->getOperand(1), zero = like(x, 0);
  bool isSigned = !isa<arith::CeilDivUIOp>(op);
  Value quotient =
      isSigned ? fold<arith::DivSIOp>(x, divisor) : div(x, divisor);
  Value moves = negate(equal(mul(quotient, divisor), x));
  bool roundsDown = isa<arith::FloorDivSIOp>(op);
  if (isSigned) {
    Value isNegative = less(fold<arith::XOrIOp>(x, divisor), zero);
    moves = both(moves, roundsDown ? isNegative : negate(isNegative));
  }
  return select(moves, add(quotient, like(x, roundsDown ? -1 : 1)), quotient);
}

Value Expander::expand(Operation *op) {
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()) ||
      isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp>(op) ||
      isa<ShapedType>(op->getResult(0).getType()))
    return nullptr;
  if (llvm::any_of(op->getOperandTypes(), isNarrowFloat) ||
      isNarrowFloat(op->getResult(0).getType()))
    return throughF32(op);
  if (isa<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op))
    return roundedQuotient(op);
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op) ||
      (isa<arith::MaxNumFOp, arith::MinNumFOp>(op) && !options.keepMaxNum))
    return extremum(op->getOperand(0), op->getOperand(1),
                    isa<arith::MaximumFOp, arith::MaxNumFOp>(op),
                    isa<arith::MaximumFOp, arith::MinimumFOp>(op));
  return nullptr;
}

void tile::expandArith(Operation *root, const ExpandArithPassOptions &options) {
  root->walk([&](Operation *op) {
    if (Value result = Expander(op, options).expand(op)) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  });
}

namespace {

struct ExpandArith : tile::impl::ExpandArithPassBase<ExpandArith> {
  using Base::Base;

  void runOnOperation() override {
    expandArith(getOperation(), {keepBF16, keepF16, keepMaxNum, compareOnce});
  }
};

} // namespace
