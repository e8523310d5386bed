// RUN: %build/test/interfaces-test | FileCheck %s

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "mlir/Parser/Parser.h"
#include "tile/Compiler/Pipelines.h"

using namespace mlir;

static constexpr llvm::StringLiteral kSource = R"mlir(
  func.func @f(%a: tensor<?x4xbf16>, %b: tensor<4x5xbf16>, %ids: tensor<2x3xi64>, %n: index) {
    %rows = affine.min affine_map<(n) -> (n, 16)>(%n)
    %part = tensor.extract_slice %a[0, 0] [%rows, 4] [1, 1] : tensor<?x4xbf16> to tensor<?x4xbf16>
    %product = tile.matmul %part, %b : tensor<?x4xbf16>, tensor<4x5xbf16> -> tensor<?x?xf32>
    %turned = tile.transpose %product : tensor<?x?xf32> -> tensor<?x?xf32>
    %best = tile.argmax %turned axis 0 : tensor<?x?xf32> -> tensor<?xi64>
    %mask = tile.compare "lt" %part, %part : tensor<?x4xbf16>, tensor<?x4xbf16> -> tensor<?x4xi1>
    %picked = tile.gather %b, %ids axis 0 : tensor<4x5xbf16>, tensor<2x3xi64> -> tensor<?x?x?xbf16>
    return
  })mlir";

// CHECK: tile.matmul: tensor<?x5xf32>, at most 16 5
// CHECK: tile.transpose: tensor<?x?xf32>, at most 5 16
// CHECK: tile.argmax: tensor<?xi64>, at most 16
// CHECK: tile.compare: tensor<?x4xi1>, at most 16 4
// CHECK: tile.gather: tensor<2x3x5xbf16>, at most 2 3 5
static void describe(InferTypeOpInterface op) {
  if (op->getName().getDialectNamespace() != "tile")
    return;
  SmallVector<Type> types;
  if (failed(op.inferReturnTypes(op->getContext(), op->getLoc(),
                                 op->getOperands(), op->getAttrDictionary(),
                                 op->getPropertiesStorage(), op->getRegions(),
                                 types)))
    return;
  llvm::outs() << op->getName() << ": " << types.front() << ", at most";
  for (int64_t dim : llvm::seq(cast<ShapedType>(types.front()).getRank()))
    llvm::outs() << ' '
                 << ValueBoundsConstraintSet::computeConstantBound(
                        presburger::BoundType::UB, {op->getResult(0), dim},
                        nullptr, /*closedUB=*/true)
                        .value_or(-1);
  llvm::outs() << '\n';
}

int main() {
  DialectRegistry registry;
  tile::registerDialects(registry);
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(kSource, &context);
  if (module)
    module->walk(describe);
  return module ? 0 : 1;
}
