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

# These columns start inside a cache line, so a narrow band comes first.
SLICED = """
func.func @f(%a: tensor<2x131xf32>, %all: tensor<131x320xf32>) -> tensor<2x300xf32> {
  %b = tensor.extract_slice %all[0, 3] [131, 300] [1, 1] : tensor<131x320xf32> to tensor<131x300xf32>
  %p = tile.matmul %a, %b : tensor<2x131xf32>, tensor<131x300xf32> -> tensor<2x300xf32>
  return %p : tensor<2x300xf32>
}"""
a, b = (kernels.random(np.random.default_rng(0), shape) for shape in ((2, 131), (131, 320)))
kernels.check(SLICED, [a, b], [numerics.matmul(a, b[:, 3:303])], targets=kernels.SIMD)
