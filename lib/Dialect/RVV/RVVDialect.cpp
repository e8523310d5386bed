#include "tile/Dialect/RVV/RVVOps.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace tile::rvv;

#include "tile/Dialect/RVV/RVVDialect.cpp.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/RVV/RVVOps.cpp.inc"

void RVVDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/RVV/RVVOps.cpp.inc"
      >();
}

bool tile::rvv::isRegisterGroup(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || vector.getRank() != 1 || !vector.isScalable() ||
      !vector.getElementType().isIntOrFloat())
    return false;
  int64_t lanes = vector.getDimSize(0);
  unsigned bits = vector.getElementTypeBitWidth();
  return llvm::isPowerOf2_64(lanes) && lanes <= kBitsPerScale &&
         llvm::is_contained({1U, 8U, 16U, 32U, 64U}, bits) &&
         lanes * bits <= kMaxLMUL * kBitsPerScale;
}

std::optional<Instruction> Instruction::named(StringRef name) {
  auto form = [](unsigned numInputs, Tail tail,
                 Rounding rounding = Rounding::None) {
    return Instruction{numInputs, tail, rounding};
  };
  return llvm::StringSwitch<std::optional<Instruction>>(name)
      .Case("vid", form(0, Tail::Passthrough))
      .Cases({"vmv.v.x", "vfmv.v.f", "vmv.v.v", "vsext", "vzext",
              "vfwcvt.f.f.v", "vfwcvtbf16.f.f.v", "vfwcvt.f.x.v",
              "vfwcvt.f.xu.v"},
             form(1, Tail::Passthrough))
      .Cases({"vfsqrt", "vfcvt.f.x.v", "vfcvt.f.xu.v", "vfncvt.f.x.w",
              "vfncvt.f.xu.w", "vfncvt.f.f.w", "vfncvtbf16.f.f.w"},
             form(1, Tail::Passthrough, Rounding::Float))
      .Cases({"vfcvt.xu.f.v", "vfwcvt.xu.f.v", "vfncvt.xu.f.w"},
             form(1, Tail::Passthrough, Rounding::Down))
      .Cases({"vadd",   "vsub",  "vrsub", "vmul",   "vdiv",    "vdivu",
              "vrem",   "vremu", "vand",  "vor",    "vxor",    "vsll",
              "vsrl",   "vsra",  "vnsrl", "vmax",   "vmaxu",   "vmin",
              "vminu",  "vfmax", "vfmin", "vfsgnj", "vfsgnjn", "vfsgnjx",
              "vwmulu", "vmulh", "vmulhu"},
             form(2, Tail::Passthrough))
      .Cases({"vredsum", "vredmax", "vredmaxu", "vredmin", "vredminu",
              "vredand", "vredor", "vredxor", "vfredmax", "vfredmin"},
             form(2, Tail::Passthrough))
      .Cases(
          {"vfadd", "vfsub", "vfrsub", "vfmul", "vfdiv", "vfrdiv", "vfwadd.w"},
          form(2, Tail::Passthrough, Rounding::Float))
      .Case("vnclipu", form(2, Tail::Passthrough, Rounding::FixedPoint))
      .Cases({"vmseq",  "vmsne",  "vmslt", "vmsltu", "vmsle", "vmsleu",
              "vmsgt",  "vmsgtu", "vmsge", "vmsgeu", "vmfeq", "vmfne",
              "vmflt",  "vmfle",  "vmfgt", "vmfge",  "vmand", "vmandn",
              "vmnand", "vmor",   "vmxor"},
             form(2, Tail::None))
      .Cases({"vmerge", "vfmerge"}, form(3, Tail::Passthrough))
      .Cases({"vmacc", "vwmacc", "vwmaccu", "vslidedown"},
             form(3, Tail::Destination))
      .Case("vfmacc", form(3, Tail::Destination, Rounding::Float))
      .Default(std::nullopt);
}

LogicalResult ComputeOp::verify() {
  std::optional<Instruction> form = Instruction::named(getInstruction());
  if (!form)
    return emitOpError("does not know the instruction ")
           << getInstructionAttr();
  if (form->numInputs != getInputs().size())
    return emitOpError() << getInstructionAttr() << " takes " << form->numInputs
                         << " inputs, but got " << getInputs().size();
  for (Type type : getInputs().getTypes()) {
    auto vector = dyn_cast<VectorType>(type);
    if (vector ? !isRegisterGroup(type) ||
                     vector.getShape() != getType().getShape()
               : !type.isIntOrIndexOrFloat())
      return emitOpError("cannot make ") << getType() << " from " << type;
  }
  if (!getTail())
    return success();
  if (getTail().getType() != getType() ||
      form->tail == Instruction::Tail::None ||
      (form->tail == Instruction::Tail::Destination &&
       getTail() != getInputs().front()))
    return emitOpError() << getInstructionAttr() << " cannot keep this tail";
  return success();
}

LogicalResult LoadSegmentsOp::verify() {
  if (getNumResults() >= 2 && llvm::all_equal(getResultTypes())) {
    auto type = cast<VectorType>(getResultTypes().front());
    int64_t bits = type.getDimSize(0) * type.getElementTypeBitWidth();
    if (type.getElementTypeBitWidth() >= 8 &&
        std::max<int64_t>(bits / kBitsPerScale, 1) * getNumResults() <=
            kMaxLMUL)
      return success();
  }
  return emitOpError("needs two or more results of one type that is no mask, "
                     "in at most eight registers");
}

LogicalResult GatherOp::verify() {
  VectorType offsets = getOffsets().getType();
  if (offsets.getShape() == getType().getShape() &&
      offsets.getElementType().isInteger() &&
      std::min(offsets.getElementTypeBitWidth(),
               getType().getElementTypeBitWidth()) >= 8)
    return success();
  return emitOpError("cannot load ") << getType() << " at " << offsets;
}

LogicalResult BitcastOp::verify() {
  VectorType from = getInput().getType(), to = getType();
  if (from.getShape() == to.getShape() &&
      from.getElementTypeBitWidth() == to.getElementTypeBitWidth())
    return success();
  return emitOpError("cannot reinterpret ") << from << " as " << to;
}
