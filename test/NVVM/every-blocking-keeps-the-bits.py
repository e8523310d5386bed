# RUN: %python %s
"""Each size of block and each way for a factor to lie, on aligned rows and on odd ones."""

import kernels
import matmuls
import numerics
import numpy as np

NVVM = ["--target=nvvm"]
for turned in ("", "a", "b", "ab"):
    for m, n, k in ((3, 72, 332), (36, 44, 200), (37, 41, 71)):
        matmuls.check(m, n, k, turned=turned, static=True, targets=NVVM)
    for m, n, k in ((48, 80, 1104), (19, 37, 45)):
        matmuls.check(m, n, k, "i8", turned, static=True, targets=NVVM)
for element in ("f16", "f64", "i16"):
    matmuls.check(5, 40, 136, element, "b", static=True, targets=NVVM)
    matmuls.check(40, 24, 72, element, "a", (2,), static=True, targets=NVVM)
matmuls.check(1, 70, 90, static=True, targets=NVVM)
matmuls.check(70, 1, 90, static=True, targets=NVVM)
matmuls.check(640, 624, 144, "i8", "a", static=True, targets=NVVM)
matmuls.check(1264, 1248, 80, "i8", static=True, targets=NVVM)

rng = np.random.default_rng(0)
PRODUCT = """
func.func @f(%a: tensor<{0}x{2}x{3}>, %b: tensor<{2}x{1}x{3}>) -> tensor<{0}x{1}x{4}> {{
  %r = tile.matmul %a, %b : tensor<{0}x{2}x{3}>, tensor<{2}x{1}x{3}> -> tensor<{0}x{1}x{4}>
  return %r : tensor<{0}x{1}x{4}>
}}"""
for element, total in (("bf16", "f32"), ("i8", "i32"), ("f32", "f32")):
    for m, n, k in ((2, 64, 176), (33, 35, 37), (640, 624, 16), (1264, 1248, 16))[
        : 2 if element == "f32" else 4
    ]:
        a, b = kernels.random(rng, (m, k), element), kernels.random(rng, (k, n), element)
        source, flags = PRODUCT.format(m, n, k, element, total), "--target=nvvm --tensor-cores=hopper"
        [got], printed = kernels.run(source, [a, b], 1, f"{flags} --stats")
        assert "bank conflicts: 0\n" in printed and "launches: 1\n" in printed, printed
        rows = slice(0, m, 1 + m // 50)
        want = (
            numerics.tensor_core_matmul("hopper", a[rows], b)
            if element == "bf16"
            else numerics.matmul(a[rows], b)
        )
        assert not numerics.difference(got[rows], want), (element, m, n, k)
