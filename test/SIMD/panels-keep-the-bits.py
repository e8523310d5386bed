# RUN: %python %s
"""Extents on either side of a register block, a panel, a band and each form's limit."""

from matmuls import check

import kernels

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
