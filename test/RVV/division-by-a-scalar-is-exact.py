# RUN: %python %s
"""Where division is slow, a vector is multiplied by its divisor's reciprocal in f64."""

import kernels
import numpy as np

SOURCE = """
func.func @f(%x: tensor<?x?xf32>, %d: tensor<?x1xf32>) -> tensor<?x?xf32> {
  %q = tile.div %x, %d : tensor<?x?xf32>, tensor<?x1xf32> -> tensor<?x?xf32>
  return %q : tensor<?x?xf32>
}"""
rng = np.random.default_rng(0)
edges = np.float32([0, 1e-45, 1e-38, 1, 3, 3.4028235e38, np.inf, np.nan])
edges = np.concatenate([edges, -edges])


def any_bits(count):
    return rng.integers(0, 2**32, count, "u4").view("f4")


# An even divisor puts some quotients of subnormals exactly between two numbers.
divisors = np.concatenate([edges, np.arange(2, 100, 2, "f4"), any_bits(100), kernels.random(rng, 100)])[
    :, None
]
row = np.concatenate(
    [edges, np.arange(2000, dtype="u4").view("f4"), any_bits(1000), kernels.random(rng, 1000)]
)
x = np.tile(row, (len(divisors), 1))
kernels.check(SOURCE, [x, divisors], [x / divisors], targets=["--vlen=512 --mtune=sifive-x280"])
for core, divides in (("sifive-x280", False), ("spacemit-x60", True)):
    assert ("vfdiv.vf" in kernels.tool("tile-compile", "-", f"--mtune={core}", source=SOURCE)) == divides

# A constant that is no even integer needs only one part of its reciprocal.
for constant in ("1.41421354", "-3.0", "6.0", "1.0e-30"):
    source = f"""
    func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {{
      %d = arith.constant dense<{constant}> : tensor<f32>
      %q = tile.div %x, %d : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
      return %q : tensor<?xf32>
    }}"""
    kernels.check(source, [row], [row / np.float32(constant)], targets=["--vlen=512 --mtune=sifive-x280"])
    assert ("vfmacc" in kernels.tool("tile-compile", "-", source=source)) == (constant == "6.0")
