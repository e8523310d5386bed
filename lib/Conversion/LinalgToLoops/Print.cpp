#include "Print.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Transforms/Extents.h"
#include "tile/Transforms/Scalars.h"
#include "llvm/ADT/StringExtras.h"

#include <limits>

using namespace tile;

namespace {

class Printer {
public:
  Printer(PrintOp op, SymbolTable &symbols)
      : op(op), b(op), symbols(symbols), declarations(op.getContext()) {}

  void run();

private:
  void callPrintf(StringRef format, ValueRange arguments = {});
  void printElement(Value element);
  void printRows(ValueRange extents, Values indices);

  PrintOp op;
  ScalarBuilder b;
  SymbolTable &symbols;
  OpBuilder declarations;
};

} // namespace

void Printer::callPrintf(StringRef format, ValueRange arguments) {
  if (op->getParentOfType<gpu::LaunchOp>()) {
    b.make<gpu::PrintfOp>(format, arguments);
    return;
  }
  auto pointer = LLVM::LLVMPointerType::get(b.getContext());
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>("printf");
  if (!callee) {
    callee = LLVM::LLVMFuncOp::create(
        declarations, b.getLoc(), "printf",
        LLVM::LLVMFunctionType::get(b.getI32Type(), pointer,
                                    /*isVarArg=*/true));
    symbols.insert(callee);
  }
  std::string name = "__tile_text_" + llvm::toHex(format);
  if (!symbols.lookup(name))
    symbols.insert(LLVM::GlobalOp::create(
        declarations, b.getLoc(),
        LLVM::LLVMArrayType::get(b.getI8Type(), format.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Private, name,
        b.getStringAttr(format.str() + '\0')));
  Values operands{b.make<LLVM::AddressOfOp>(pointer, name)};
  llvm::append_range(operands, arguments);
  b.make<LLVM::CallOp>(callee, operands);
}

void Printer::printElement(Value element) {
  if (isa<IntegerType>(element.getType())) {
    if (!element.getType().isInteger(64))
      element = b.make<arith::ExtSIOp>(b.getI64Type(), element);
    return callPrintf("%lld", element);
  }
  if (!element.getType().isF64())
    element = b.make<arith::ExtFOp>(b.getF64Type(), element);
  // printf shows a NaN's sign, on which targets differ.
  Value nan = b.real(b.getF64Type(), std::numeric_limits<double>::quiet_NaN());
  callPrintf("%g", b.select(b.isNaN(element), nan, element));
}

void Printer::printRows(ValueRange extents, Values indices) {
  size_t depth = indices.size();
  if (depth == extents.size())
    return printElement(b.make<memref::LoadOp>(op.getTile(), indices));
  callPrintf("[");
  b.forLoop(b.index(0), extents[depth], b.index(1), [&](Value i) {
    b.ifThen(b.less(b.index(0), i), [&] {
      callPrintf(depth + 1 == extents.size()
                     ? " "
                     : "\n" + std::string(depth + 1, ' '));
    });
    indices.push_back(i);
    printRows(extents, indices);
  });
  callPrintf("]");
}

void Printer::run() {
  Values extents, numbers;
  for (int64_t dim :
       llvm::seq(cast<MemRefType>(op.getTile().getType()).getRank())) {
    extents.push_back(createExtent(b, b.getLoc(), op.getTile(), dim));
    numbers.push_back(
        b.make<arith::IndexCastOp>(b.getI64Type(), extents.back()));
  }
  printRows(extents, {});
  std::string shape =
      llvm::join(SmallVector<StringRef>(extents.size(), "%lld"), ",");
  callPrintf(" = tile(shape=(" + shape + "), storage=" +
                 (op.getShared() ? "shared" : "register") + ")\n",
             numbers);
  op.erase();
}

void tile::lowerPrint(PrintOp print, SymbolTable &symbols) {
  Printer(print, symbols).run();
}
