// The interface through which an op gives its derivative.

#ifndef TILE_TRANSFORMS_AUTODIFF_DIFFERENTIABLE_TD
#define TILE_TRANSFORMS_AUTODIFF_DIFFERENTIABLE_TD

include "mlir/IR/Interfaces.td"

def DifferentiableOpInterface : OpInterface<"DifferentiableOpInterface"> {
  let cppNamespace = "::tile";
  let description = [{
    An op's rules for `--tile-jvp` and `--tile-vjp`. They are called only where
    a derivative flows through the op, and may use its operands and results.
    A rule that fails reports the error itself.
  }];
  let methods = [
    InterfaceMethod<
      "Whether a small change of the operands leaves the results as they are.",
      "bool", "isLocallyConstant", (ins), "", "return false;">,
    InterfaceMethod<
      "Gives the results their tangents, from those of the operands.",
      "::llvm::LogicalResult", "buildTangents", (ins "::tile::Sweep &":$sweep)>,
    InterfaceMethod<
      "Adds to the operands' adjoints, from those of the results.",
      "::llvm::LogicalResult", "buildAdjoints", (ins "::tile::Sweep &":$sweep)>,
  ];
}

#endif // TILE_TRANSFORMS_AUTODIFF_DIFFERENTIABLE_TD
