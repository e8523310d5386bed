#include "tile/Transforms/Passes.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/Attributes.h"
#include "tile/Transforms/Interface.h"

namespace tile {
#define GEN_PASS_DEF_DROPSIGNSPASS
#include "tile/Transforms/Passes.h.inc"
} // namespace tile

using namespace tile;

static Attribute valueWithoutSign(Attribute value) {
  auto typed = dyn_cast_if_present<TypedAttr>(value);
  if (!typed || withoutSign(typed.getType()) == typed.getType())
    return value;
  Type type = withoutSign(typed.getType());
  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    return dense.bitcast(getElementTypeOrSelf(type));
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return DenseResourceElementsAttr::get(cast<ShapedType>(type),
                                          resource.getRawHandle());
  auto integer = dyn_cast<IntegerAttr>(value);
  return integer ? IntegerAttr::get(type, integer.getValue()) : value;
}

static void dropSigns(func::FuncOp function) {
  auto isUnsigned = [](Type type) {
    return getElementTypeOrSelf(type).isUnsignedInteger();
  };
  auto mark = UnitAttr::get(function.getContext());
  for (auto [position, type] : llvm::enumerate(function.getArgumentTypes()))
    if (isUnsigned(type))
      function.setArgAttr(position, kUnsignedAttr, mark);
  for (auto [position, type] : llvm::enumerate(function.getResultTypes()))
    if (isUnsigned(type))
      function.setResultAttr(position, kUnsignedAttr, mark);
  function.setType(FunctionType::get(
      function.getContext(),
      llvm::map_to_vector(function.getArgumentTypes(), withoutSign),
      llvm::map_to_vector(function.getResultTypes(), withoutSign)));
}

static void dropSigns(Operation *op) {
  for (Value result : op->getResults())
    result.setType(withoutSign(result.getType()));
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Value argument : block.getArguments())
        argument.setType(withoutSign(argument.getType()));
  if (auto function = dyn_cast<func::FuncOp>(op)) {
    dropSigns(function);
  } else if (auto buffer = dyn_cast<memref::GlobalOp>(op)) {
    buffer.setType(cast<MemRefType>(withoutSign(buffer.getType())));
    buffer.setInitialValueAttr(valueWithoutSign(buffer.getInitialValueAttr()));
  } else if (auto global = dyn_cast<ml_program::GlobalOp>(op)) {
    global.setType(withoutSign(global.getType()));
    global.setValueAttr(valueWithoutSign(global.getValueAttr()));
  }
}

namespace {

struct DropSigns : tile::impl::DropSignsPassBase<DropSigns> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) { dropSigns(op); });
    getOperation().walk([](UnrealizedConversionCastOp op) {
      if (!llvm::equal(op.getOperandTypes(), op.getResultTypes()))
        return;
      op->replaceAllUsesWith(op.getOperands());
      op.erase();
    });
  }
};

} // namespace
