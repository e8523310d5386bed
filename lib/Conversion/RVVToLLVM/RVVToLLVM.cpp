#include "tile/Conversion/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "tile/Conversion/TypeConverter.h"
#include "tile/Transforms/Scalars.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTRVVTOLLVMPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace tile;

namespace {

/// The immediates of the intrinsics.
enum : int8_t {
  kFloatDown = 2,
  /// The mode in the frm register: nearest even, unless the caller changed it.
  kFloatDynamic = 7,
  kFixedPointNearestEven = 1,
  kTailUndisturbed = 2,
  kTailAgnostic = 3,
};

class IntrinsicBuilder : ScalarBuilder {
public:
  using ScalarBuilder::ScalarBuilder;

  Value lower(rvv::SetVLOp op);
  Value lower(rvv::LoadOp op);
  Values lower(rvv::LoadSegmentsOp op);
  Value lower(rvv::GatherOp op) {
    return call(
        "vluxei", op.getType(),
        {poison(op.getType()), op.getAddress(), op.getOffsets(), op.getVl()});
  }
  Value lower(rvv::StoreOp op);
  Value lower(rvv::ComputeOp op);
  Value lower(rvv::BitcastOp op) {
    return make<LLVM::BitcastOp>(op.getType(), op.getInput());
  }
  Value lower(rvv::AddressOp op) {
    return createAddress(*this, op.getBuffer());
  }

private:
  Value immediate(int64_t value) { return integer(getI64Type(), value); }
  Value poison(Type type) { return make<LLVM::PoisonOp>(type); }

  /// Null operands are left out.
  Value call(const Twine &name, Type result, ArrayRef<Value> operands) {
    Values arguments;
    for (Value operand : operands)
      if (operand)
        arguments.push_back(
            operand.getType().isIndex()
                ? fold<arith::IndexCastOp>(getI64Type(), operand)
                : operand);
    StringAttr callee = getStringAttr("llvm.riscv." + name);
    if (result)
      return make<LLVM::CallIntrinsicOp>(result, callee, arguments)
          .getResult(0);
    make<LLVM::CallIntrinsicOp>(callee, arguments);
    return nullptr;
  }
};

} // namespace

Value IntrinsicBuilder::lower(rvv::SetVLOp op) {
  VectorType type = op.getVector();
  unsigned bits = std::max(8U, type.getElementTypeBitWidth());
  int64_t log2LMUL =
      static_cast<int64_t>(llvm::Log2_64(type.getDimSize(0) * bits)) -
      llvm::Log2_64(rvv::kBitsPerScale);
  Value vl = call(op.getRemaining() ? "vsetvli" : "vsetvlimax", getI64Type(),
                  {op.getRemaining(), immediate(llvm::Log2_32(bits / 8)),
                   immediate(log2LMUL & 7)});
  return make<arith::IndexCastOp>(getIndexType(), vl);
}

Value IntrinsicBuilder::lower(rvv::LoadOp op) {
  return call(op.getStride() ? "vlse" : "vle", op.getType(),
              {op.getTail() ? op.getTail() : poison(op.getType()),
               op.getAddress(), op.getStride(), op.getVl()});
}

Values IntrinsicBuilder::lower(rvv::LoadSegmentsOp op) {
  auto field = cast<VectorType>(op.getResultTypes().front());
  unsigned count = op.getNumResults(), bits = field.getElementTypeBitWidth();
  Type tuple = LLVM::LLVMTargetExtType::get(
      getContext(), "riscv.vector.tuple",
      VectorType::get(field.getDimSize(0) * bits / 8, getI8Type(), true),
      count);
  Value fields = call("vlsseg" + Twine(count), tuple,
                      {poison(tuple), op.getAddress(), op.getStride(),
                       op.getVl(), immediate(llvm::Log2_32(bits))});
  return llvm::map_to_vector(llvm::seq(count), [&](unsigned i) {
    return call("tuple.extract", field, {fields, integer(getI32Type(), i)});
  });
}

Value IntrinsicBuilder::lower(rvv::StoreOp op) {
  return call(op.getStride() ? "vsse" : "vse", Type(),
              {op.getValue(), op.getAddress(), op.getStride(), op.getVl()});
}

Value IntrinsicBuilder::lower(rvv::ComputeOp op) {
  using Form = rvv::Instruction;
  Form form = Form::named(op.getInstruction()).value_or(Form());
  Values operands;
  if (form.tail == Form::Tail::Passthrough)
    operands.push_back(op.getTail() ? op.getTail() : poison(op.getType()));
  llvm::append_range(operands, op.getInputs());
  if (form.rounding == Form::Rounding::Float)
    operands.push_back(immediate(kFloatDynamic));
  else if (form.rounding == Form::Rounding::Down)
    operands.push_back(immediate(kFloatDown));
  else if (form.rounding == Form::Rounding::FixedPoint)
    operands.push_back(immediate(kFixedPointNearestEven));
  operands.push_back(op.getVl());
  if (form.tail == Form::Tail::Destination)
    operands.push_back(
        immediate(op.getTail() ? kTailUndisturbed : kTailAgnostic));
  return call(op.getInstruction(), op.getType(), operands);
}

namespace {

struct ConvertRVVToLLVM
    : tile::impl::ConvertRVVToLLVMPassBase<ConvertRVVToLLVM> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case([&](rvv::LoadSegmentsOp load) {
            op->replaceAllUsesWith(IntrinsicBuilder(op).lower(load));
            op->erase();
          })
          .Case<rvv::SetVLOp, rvv::LoadOp, rvv::GatherOp, rvv::StoreOp,
                rvv::ComputeOp, rvv::BitcastOp, rvv::AddressOp>(
              [&](auto typed) {
                if (Value result = IntrinsicBuilder(op).lower(typed))
                  op->getResult(0).replaceAllUsesWith(result);
                op->erase();
              });
    });
  }
};

} // namespace
