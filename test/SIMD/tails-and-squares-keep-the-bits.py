# RUN: %python %s
"""Each array ends at an unmapped page, so a tail that moves too much fails too."""

import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)

# Rows of every length up to 67 are cut from one matrix, whose last row is the longest.
TAILS = """
!m = memref<?x?x{element}>
!row = memref<?x{element}, strided<[1], offset: ?>>
func.func @f(%x: !m, %y: !m) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : !m
  scf.for %n = %c0 to %rows step %c1 {{
    %from = memref.subview %x[%n, 0] [1, %n] [1, 1] : !m to !row
    %to = memref.subview %y[%n, 0] [1, %n] [1, 1] : !m to !row
    linalg.add ins(%from, %from : !row, !row) outs(%to : !row)
  }}
  return
}}"""
SQUARES = """
!m = tensor<?x?x{element}>
func.func @f(%x: !m, %y: !m) -> !m {{
  %t = tile.transpose %x : !m -> !m
  %r = tile.sub %t, %y : !m, !m -> !m
  return %r : !m
}}"""

for element in ("i8", "bf16", "f16", "f32", "f64"):
    x, y = (kernels.random(rng, (68, 67), element) for _ in range(2))
    expected, below = y.copy(), np.tri(68, 67, -1, dtype=bool)
    expected[below] = numerics.binary("add", x, x)[below]
    kernels.check(TAILS.format(element=element), [x, y], [expected], targets=kernels.SIMD)

    x, y = kernels.random(rng, (37, 50), element), kernels.random(rng, (50, 37), element)
    expected = numerics.binary("sub", np.ascontiguousarray(x.T), y)
    kernels.check(SQUARES.format(element=element), [x, y], [expected], targets=kernels.SIMD)

# With a static extent, LLVM knows the tail's mask.
for element in ("i8", "i16", "bf16", "f16", "i32"):
    x, y = (kernels.random(rng, 33, element) for _ in range(2))
    source = f"""
    !v = tensor<33x{element}>
    func.func @f(%x: !v, %y: !v) -> !v {{
      %r = tile.min %x, %y : !v, !v -> !v
      return %r : !v
    }}"""
    kernels.check(source, [x, y], [numerics.binary("min", x, y)], targets=kernels.SIMD)

# The lanes past a tail must not divide by zero.
x, y = rng.integers(1, 1000, (2, 21), dtype=np.int32)
source = """
!v = tensor<?xi32>
func.func @f(%x: !v, %y: !v) -> !v {
  %r = linalg.div ins(%x, %y : !v, !v) outs(%x : !v) -> !v
  return %r : !v
}"""
kernels.check(source, [x, y], [x // y], targets=kernels.SIMD)
