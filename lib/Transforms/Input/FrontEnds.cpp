#include "tile/Transforms/FrontEnds.h"

#include "llvm/ADT/StringSwitch.h"

llvm::StringRef tile::explainLeftover(llvm::StringRef dialect) {
  return llvm::StringSwitch<llvm::StringRef>(dialect)
      .Case("tm_tensor",
            "is left over from torch-mlir, which keeps cumsum, scatter, sort "
            "and attention in a dialect of its own; write that step with other "
            "PyTorch ops, such as a product with a triangular matrix for "
            "cumsum or torch.where for scatter, and export again")
      .Cases({"torch", "torch_c"},
             "is left over from torch-mlir, which has not lowered it to "
             "linalg; export with output_type=\"linalg-on-tensors\", or run "
             "torch-mlir-opt "
             "--torch-backend-to-linalg-on-tensors-backend-pipeline")
      .Case("tosa",
            "is left over from TOSA, which must be lowered to linalg first; "
            "run mlir-opt with tosa-optional-decompositions, tosa-to-scf, "
            "tosa-to-linalg-named, tosa-to-linalg, "
            "tosa-to-arith{include-apply-rescale}, tosa-to-tensor and cse")
      .Cases({"stablehlo", "chlo", "vhlo", "mhlo"},
             "is left over from StableHLO, which must be lowered to linalg "
             "first; run stablehlo-opt --chlo-legalize-to-stablehlo "
             "--stablehlo-legalize-to-linalg")
      .Case("onnx",
            "is left over from ONNX, which must be lowered to linalg first; "
            "import the model with torch-mlir-import-onnx, and lower that with "
            "torch-mlir-opt")
      .Default("");
}
