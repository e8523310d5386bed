# RUN: %python %s
"""Extents on either side of a register block, a panel, a band and each form's limit."""

import kernels
import numerics
import numpy as np
from matmuls import check

for extents, how in (
    ((33, 131, 1030), {}),
    ((7, 2200, 70), {}),
    ((1, 9000, 19), {}),
    ((1033, 25, 1027), {}),
    ((13, 112, 40), {"static": True}),
    ((61, 83, 35), {"turned": "a"}),
    ((19, 150, 1041), {"turned": "b"}),
    ((1, 70, 1100), {"turned": "b"}),
    ((70, 3, 1050), {}),
    ((12, 40, 53, "bf16"), {"turned": "ab", "batch": (2,)}),
    ((9, 77, 33, "f16"), {}),
    ((20, 85, 33, "i8"), {"static": True}),
    ((9, 43, 57, "f64"), {"turned": "b"}),
    ((5, 17, 0), {}),
):
    check(*extents, **how, targets=kernels.SIMD)

# These columns start inside a cache line, so a narrow band comes first. It leaves
# an edge even where the width is a whole number of strips.
SLICED = """
func.func @f(%a: tensor<2x131xf32>, %all: tensor<131x336xf32>) -> tensor<2xNxf32> {
  %b = tensor.extract_slice %all[0, 3] [131, N] [1, 1] : tensor<131x336xf32> to tensor<131xNxf32>
  %p = tile.matmul %a, %b : tensor<2x131xf32>, tensor<131xNxf32> -> tensor<2xNxf32>
  return %p : tensor<2xNxf32>
}"""
a, b = (kernels.random(np.random.default_rng(0), shape) for shape in ((2, 131), (131, 336)))
for width in (300, 320):
    expected = numerics.matmul(a, b[:, 3 : 3 + width])
    kernels.check(SLICED.replace("N", str(width)), [a, b], [expected], targets=kernels.SIMD)
