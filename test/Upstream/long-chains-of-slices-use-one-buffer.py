# RUN: %python %s
import kernels
import numpy as np

COUNT = 200
whole, piece = f"tensor<{3 * COUNT}xi32>", "tensor<3xi32>"
steps = "".join(
    f"""%before{i} = tensor.extract_slice %t{i - 1}[{3 * i - 3}] [3] [1] : {whole} to {piece}
    %next{i} = arith.addi %before{i}, %x : {piece}
    %t{i} = tensor.insert_slice %next{i} into %t{i - 1}[{3 * i}] [3] [1] : {piece} into {whole}
    """
    for i in range(1, COUNT)
)
source = f"""
func.func @f(%x: {piece}) -> {whole} {{
  %t0 = tensor.concat dim(0) {", ".join(["%x"] * COUNT)} : ({", ".join([piece] * COUNT)}) -> {whole}
  {steps}
  return %t{COUNT - 1} : {whole}
}}
"""
x = np.int32([1, -2, 30])
kernels.check(
    source, [x], [np.outer(np.arange(1, COUNT + 1, dtype="i"), x).ravel()], targets=kernels.TARGETS[:1]
)
assert whole.replace("tensor", "memref") not in "".join(
    line
    for line in kernels.tool("tile-opt", "--tile-to-buffers", source=source).splitlines()
    if "alloc" in line
)

# An earlier version keeps its elements, and casts do not end a chain.
VERSIONS = """
func.func @f(%t: tensor<4xi32>, %x: tensor<1xi32>) -> (tensor<4xi32>, tensor<1xi32>, tensor<4xi32>) {
  %a = tensor.insert_slice %x into %t[0] [1] [1] : tensor<1xi32> into tensor<4xi32>
  %any = tensor.cast %a : tensor<4xi32> to tensor<?xi32>
  %b = tensor.insert_slice %x into %any[2] [1] [1] : tensor<1xi32> into tensor<?xi32>
  %late = tensor.extract_slice %a[2] [1] [1] : tensor<4xi32> to tensor<1xi32>
  %c = tensor.cast %b : tensor<?xi32> to tensor<4xi32>
  return %a, %late, %c : tensor<4xi32>, tensor<1xi32>, tensor<4xi32>
}
"""
expected = [np.int32([9, 2, 3, 4]), np.int32([3]), np.int32([9, 2, 9, 4])]
kernels.check(VERSIONS, [np.int32([1, 2, 3, 4]), np.int32([9])], expected, targets=kernels.TARGETS[:1])
