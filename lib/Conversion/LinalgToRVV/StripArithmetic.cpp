// The instructions for each scalar op that keeps its operands' type, or
// compares.

#include "Strip.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Dialect/RVV/RVVOps.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tile;
using namespace tile::rvv;

namespace {

/// An instruction, and the one for swapped operands if there is one.
struct Binary {
  StringRef instruction, reversed;
};

} // namespace

static Binary commutative(StringRef instruction) {
  return {instruction, instruction};
}

static Binary binaryFor(StringRef op) {
  return llvm::StringSwitch<Binary>(op)
      .Case("arith.addf", commutative("vfadd"))
      .Case("arith.subf", {"vfsub", "vfrsub"})
      .Case("arith.mulf", commutative("vfmul"))
      .Case("arith.divf", {"vfdiv", "vfrdiv"})
      .Case("arith.maxnumf", commutative("vfmax"))
      .Case("arith.minnumf", commutative("vfmin"))
      .Case("math.copysign", {"vfsgnj", ""})
      .Case("arith.addi", commutative("vadd"))
      .Case("arith.subi", {"vsub", "vrsub"})
      .Case("arith.muli", commutative("vmul"))
      .Case("arith.divsi", {"vdiv", ""})
      .Case("arith.divui", {"vdivu", ""})
      .Case("arith.remsi", {"vrem", ""})
      .Case("arith.remui", {"vremu", ""})
      .Case("arith.maxsi", commutative("vmax"))
      .Case("arith.maxui", commutative("vmaxu"))
      .Case("arith.minsi", commutative("vmin"))
      .Case("arith.minui", commutative("vminu"))
      .Case("arith.andi", commutative("vand"))
      .Case("arith.ori", commutative("vor"))
      .Case("arith.xori", commutative("vxor"))
      .Default({});
}

static Type elementOf(Value value) { return getElementTypeOrSelf(value); }

Value Strip::binary(StringRef instruction, StringRef reversed, Value lhs,
                    Value rhs) {
  if (!isVector(lhs) && !reversed.empty())
    return binary(reversed, "", rhs, lhs);
  lhs = broadcast(lhs);
  bool compares =
      instruction.starts_with("vms") || instruction.starts_with("vmf");
  return emit(instruction, compares ? b.getI1Type() : elementOf(lhs),
              {lhs, operand(rhs)});
}

Value Strip::add(Value lhs, Value rhs) {
  StringRef instruction = isa<FloatType>(elementOf(lhs)) ? "vfadd" : "vadd";
  return binary(instruction, instruction, lhs, rhs);
}

/// With the reciprocal in two f64 parts, the product is the exact quotient
/// rounded to f64, and rounding that again gives the f32 quotient.
Value Strip::divideByScalar(Value dividend, Value divisor) {
  Type wide = b.getF64Type();
  // One part is enough unless a quotient can be an exact tie, which takes a
  // subnormal result and a divisor that is an even integer.
  if (APFloat known(0.0); matchPattern(divisor, m_ConstantFloat(&known)) &&
                          known.isNormal() &&
                          std::fmod(known.convertToFloat(), 2) != 0)
    return emit("vfncvt.f.f.w", b.getF32Type(),
                binary("vfmul", "", emit("vfwcvt.f.f.v", wide, dividend),
                       b.real(wide, 1 / known.convertToDouble())));
  Value one = b.real(wide, 1);
  divisor = b.make<arith::ExtFOp>(wide, divisor);
  Value reciprocal = b.make<arith::DivFOp>(one, divisor);
  // Both parts have one sign, so that an infinite dividend gives no NaN.
  Value high = b.mul(reciprocal, b.real(wide, 1 - 0x1p-50));
  Value lack = b.make<math::FmaOp>(b.make<arith::NegFOp>(high), divisor, one);
  Value low = b.select(b.isNaN(lack), high, b.mul(lack, reciprocal));
  dividend = emit("vfwcvt.f.f.v", wide, dividend);
  return emit("vfncvt.f.f.w", b.getF32Type(),
              multiplyAdd("vfmacc", high, dividend,
                          binary("vfmul", "", dividend, low)));
}

Value Strip::shift(StringRef instruction, Value lhs, Value rhs) {
  rhs = operand(rhs);
  if (!isVector(rhs) && !rhs.getType().isInteger(64))
    rhs = b.fold<arith::ExtUIOp>(b.getI64Type(), rhs);
  return binary(instruction, "", lhs, rhs);
}

Value Strip::multiplyAdd(StringRef instruction, Value lhs, Value rhs,
                         Value acc) {
  if (isVector(lhs))
    std::swap(lhs, rhs);
  // Keeping an accumulator's tail ties the result to its register. LLVM would
  // otherwise overwrite a factor instead, and copy the sum back in each turn.
  auto renamed = acc.getDefiningOp<rvv::BitcastOp>();
  Value tail =
      llvm::is_contained(running, renamed ? renamed.getInput() : acc) &&
              isVector(acc)
          ? acc
          : Value();
  acc = broadcast(acc);
  return b.make<ComputeOp>(acc.getType(), instruction,
                           ValueRange{acc, operand(lhs), broadcast(rhs)}, vl,
                           tail);
}

Value Strip::invert(Value mask) {
  return emit("vmnand", b.getI1Type(), {mask, mask});
}

Value Strip::select(Value condition, Value lhs, Value rhs) {
  Type bit = b.getI1Type();
  condition = broadcast(condition);
  if (elementOf(lhs) == bit)
    return emit("vmor", bit,
                {emit("vmand", bit, {broadcast(lhs), condition}),
                 emit("vmandn", bit, {broadcast(rhs), condition})});
  // Only the chosen side may be a scalar, and a mask is cheaper than a splat.
  if (isVector(lhs) && !isVector(rhs))
    return select(invert(condition), rhs, lhs);
  rhs = broadcast(rhs);
  lhs = operand(lhs);
  return emit(isa<FloatType>(lhs.getType()) ? "vfmerge" : "vmerge",
              elementOf(rhs), {rhs, lhs, condition});
}

Value Strip::compare(arith::CmpIPredicate predicate, Value lhs, Value rhs) {
  // In the order of the predicates: eq, ne, slt, sle, sgt, sge, ult, ...
  static constexpr std::array<Binary, 10> kInstructions{{{"vmseq", "vmseq"},
                                                         {"vmsne", "vmsne"},
                                                         {"vmslt", "vmsgt"},
                                                         {"vmsle", "vmsge"},
                                                         {"vmsgt", "vmslt"},
                                                         {"vmsge", "vmsle"},
                                                         {"vmsltu", "vmsgtu"},
                                                         {"vmsleu", "vmsgeu"},
                                                         {"vmsgtu", "vmsltu"},
                                                         {"vmsgeu", "vmsleu"}}};
  if (elementOf(lhs).isInteger(1)) {
    lhs = resize(broadcast(lhs), 8, true);
    rhs = resize(broadcast(rhs), 8, true);
  }
  Binary form = kInstructions[static_cast<size_t>(predicate)];
  return binary(form.instruction, form.reversed, lhs, rhs);
}

Value Strip::compare(arith::CmpFPredicate predicate, Value lhs, Value rhs) {
  using P = arith::CmpFPredicate;
  auto either = [&](P first, P second) {
    return emit("vmor", b.getI1Type(),
                {compare(first, lhs, rhs), compare(second, lhs, rhs)});
  };
  switch (predicate) {
  case P::OEQ:
    return binary("vmfeq", "vmfeq", lhs, rhs);
  case P::UNE:
    return binary("vmfne", "vmfne", lhs, rhs);
  case P::OLT:
    return binary("vmflt", "vmfgt", lhs, rhs);
  case P::OLE:
    return binary("vmfle", "vmfge", lhs, rhs);
  case P::OGT:
    return binary("vmfgt", "vmflt", lhs, rhs);
  case P::OGE:
    return binary("vmfge", "vmfle", lhs, rhs);
  case P::ONE:
    return either(P::OLT, P::OGT);
  case P::ORD:
    return either(P::OLT, P::OGE);
  case P::UEQ:
    return invert(compare(P::ONE, lhs, rhs));
  case P::UNO:
    return invert(compare(P::ORD, lhs, rhs));
  case P::ULT:
    return invert(compare(P::OGE, lhs, rhs));
  case P::ULE:
    return invert(compare(P::OGT, lhs, rhs));
  case P::UGT:
    return invert(compare(P::OLE, lhs, rhs));
  case P::UGE:
    return invert(compare(P::OLT, lhs, rhs));
  case P::AlwaysFalse:
  case P::AlwaysTrue:
    break;
  }
  return b.integer(b.getI1Type(), predicate == P::AlwaysTrue);
}

Values Strip::lowerExtended(Operation *op, ValueRange x) {
  if (op->getNumResults() != 2 || op->getResultTypes()[0].isInteger(1))
    return {};
  if (isa<arith::AddUIExtendedOp>(op)) {
    Value sum = add(x[0], x[1]);
    return {sum, compare(arith::CmpIPredicate::ult, sum, x[0])};
  }
  if (!isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op))
    return {};
  StringRef high = isa<arith::MulSIExtendedOp>(op) ? "vmulh" : "vmulhu";
  return {binary("vmul", "vmul", x[0], x[1]), binary(high, high, x[0], x[1])};
}

Value Strip::lowerSingle(Operation *op, ValueRange x) {
  if (isa<CastOpInterface>(op))
    return convert(op, x[0]);
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    return compare(comparison.getPredicate(), x[0], x[1]);
  if (isa<arith::SelectOp>(op))
    return select(x[0], x[1], x[2]);
  // What is left computes in its operands' type, which a register must hold.
  Type type = op->getOperand(0).getType();
  if (isa<FloatType>(type) && memoryType(type) != type)
    return nullptr;
  if (type.isInteger(1)) {
    StringRef instruction = isa<arith::AndIOp>(op)   ? "vmand"
                            : isa<arith::OrIOp>(op)  ? "vmor"
                            : isa<arith::XOrIOp>(op) ? "vmxor"
                                                     : "";
    return instruction.empty()
               ? Value()
               : emit(instruction, type, {broadcast(x[0]), broadcast(x[1])});
  }
  if (isa<arith::DivFOp>(op) && type.isF32() && !isVector(x[1]) &&
      vectors.machine().dividesSlowly)
    return divideByScalar(x[0], x[1]);
  if (Binary form = binaryFor(op->getName().getStringRef());
      !form.instruction.empty()) {
    Value result = binary(form.instruction, form.reversed, x[0], x[1]);
    // If an FMA keeps its accumulator's tail and this one does not, each turn
    // of their loop needs two vsetvli.
    for (auto [source, input] : llvm::zip(op->getOperands(), x))
      if (running.size() > 1 && source.hasOneUse() && isVector(input) &&
          llvm::is_contained(running, input))
        result.getDefiningOp<ComputeOp>().getTailMutable().assign(input);
    return result;
  }
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::CmpFOp o) {
        return compare(o.getPredicate(), x[0], x[1]);
      })
      .Case([&](arith::ShLIOp) { return shift("vsll", x[0], x[1]); })
      .Case([&](arith::ShRUIOp) { return shift("vsrl", x[0], x[1]); })
      .Case([&](arith::ShRSIOp) { return shift("vsra", x[0], x[1]); })
      .Case([&](arith::NegFOp) { return binary("vfsgnjn", "", x[0], x[0]); })
      .Case([&](math::AbsFOp) { return binary("vfsgnjx", "", x[0], x[0]); })
      .Case([&](math::AbsIOp) {
        return binary("vmax", "", x[0],
                      binary("vrsub", "", x[0], b.zero(type)));
      })
      .Case([&](math::SqrtOp) { return emit("vfsqrt", type, x[0]); })
      .Case(
          [&](math::FmaOp) { return multiplyAdd("vfmacc", x[0], x[1], x[2]); })
      .Default([](Operation *) { return nullptr; });
}
