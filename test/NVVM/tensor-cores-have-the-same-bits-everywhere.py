# RUN: %python %s
"""Three separate models must agree: NumPy's, the CPUs' in f64, and the emulator's in integers."""

import kernels
import numerics
import numpy as np

PRODUCT = """
!x = tensor<?x?xT>
!sums = tensor<?x?xf32>
func.func @f(%a: !x, %b: !x, %c: !sums) -> !sums {
  %r = tile.matmul %a, %b, %c : !x, !x, !sums -> !sums
  return %r : !sums
}"""
UPSTREAM = """
func.func @f(%a: memref<5x19xT>, %b: memref<19x7xT>, %c: memref<5x7xf32>) {
  linalg.matmul ins(%a, %b : memref<5x19xT>, memref<19x7xT>) outs(%c : memref<5x7xf32>)
  return
}"""
FEW = ("--target=host", "--target=nvvm")
rng = np.random.default_rng(0)


def scattered(shape, element, exponents):
    values = np.ldexp(rng.standard_normal(shape), rng.integers(*exponents, shape))
    return numerics.cast(values * (rng.random(shape) < 0.9), numerics.TYPES[element])


def check(source, family, a, b, c, targets=FEW):
    expected = numerics.tensor_core_matmul(family, a, b, c)
    source = source.replace("T", numerics.NAMES[a.dtype])
    kernels.check(source, [a, b, c], [expected], f"--tensor-cores={family}", targets)
    return expected


# Of eight products of 2^-25 each, ampere drops all beside a sum of 1, and hopper keeps their 2^-22.
a, b, c = np.full((1, 8), 2**-12, "f2"), np.full((8, 1), 2**-13, "f2"), np.ones((1, 1), "f4")
assert check(PRODUCT, "ampere", a, b, c) == 1 and check(PRODUCT, "hopper", a, b, c) == 1 + 2**-22

for family, element in (("ampere", "f16"), ("hopper", "bf16")):
    a, b, c = (
        scattered(shape, of, (-6, 6))
        for shape, of in (((19, 41), element), ((41, 35), element), ((19, 35), "f32"))
    )
    assert numerics.difference(check(PRODUCT, family, a, b, c, kernels.TARGETS), numerics.matmul(a, b, c))
    check(UPSTREAM, family, a[:5, :19], b[:19, :7], c[:5, :7])

# Subnormal factors and sums, and sums that overflow. The last rows meet infinities and a NaN.
for family, element, factors, sums in (
    ("ampere", "bf16", (-80, -68), (-150, -140)),
    ("hopper", "bf16", (-80, -68), (-150, -140)),
    ("hopper", "f16", (-25, -13), (-50, -30)),
    ("ampere", "bf16", (58, 65), (120, 126)),
):
    a, b, c = (
        scattered((16, 24), element, factors),
        scattered((24, 32), element, factors),
        scattered((16, 32), "f32", sums),
    )
    a[-3:, 9] = numerics.cast(np.float32([np.inf, -np.inf, np.nan]), a.dtype)
    check(PRODUCT, family, a, b, c)

# Constants are folded with the same arithmetic, a splat is a factor like any other, and a dot is no matmul.
OTHERS = """
func.func @f(%x: tensor<24x3xf16>) -> (tensor<1x1xf32>, tensor<2x3xf32>, tensor<3xf32>) {
  %a = arith.constant dense<0x0C00> : tensor<1x8xf16>
  %b = arith.constant dense<[[0x0800], [0x0800], [0x0800], [0x0800], [0x0800], [0x0800], [0x0800], [0.0]]>
      : tensor<8x1xf16>
  %one = arith.constant dense<1.0> : tensor<1x1xf32>
  %folded = tile.matmul %a, %b, %one : tensor<1x8xf16>, tensor<8x1xf16>, tensor<1x1xf32> -> tensor<1x1xf32>
  %threes = arith.constant dense<3.0> : tensor<2x24xf16>
  %p = tile.matmul %threes, %x : tensor<2x24xf16>, tensor<24x3xf16> -> tensor<2x3xf32>
  %d = tile.dot %x, %x axis 0 : tensor<24x3xf16>, tensor<24x3xf16> -> tensor<3xf32>
  return %folded, %p, %d : tensor<1x1xf32>, tensor<2x3xf32>, tensor<3xf32>
}"""
x = scattered((24, 3), "f16", (-12, 6))
expected = [
    np.float32([[1 + 2**-23]]),
    numerics.tensor_core_matmul("hopper", np.full((2, 24), 3, "f2"), x),
    numerics.dot(x, x, 0),
]
kernels.check(OTHERS, [x], expected, "--tensor-cores=hopper", FEW)

kernels.refuses(OTHERS, [x], "unknown tensor cores 'volta'", "--tensor-cores=volta", FEW)
kernels.refuses(
    OTHERS, [x], "no GPU from sm_90 on has ampere's", "--tensor-cores=ampere --chip=sm_90", FEW[1:]
)
