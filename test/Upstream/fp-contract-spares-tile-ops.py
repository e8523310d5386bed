# RUN: %python %s
import kernels
import numerics
import numpy as np

SOURCE = """
!v = tensor<?xf32>
func.func @f(%a: !v, %b: !v, %c: !v) -> (!v, !v, !v, !v, !v, !v) {
  %p = arith.mulf %a, %b fastmath<fast> : !v
  %sum = arith.addf %c, %p fastmath<fast> : !v
  %q = arith.mulf %a, %b : !v
  %less = arith.subf %q, %c : !v
  %r = arith.mulf %a, %b : !v
  %from = arith.subf %c, %r : !v
  %kept = arith.mulf %a, %b : !v
  %shared = arith.addf %kept, %c : !v
  %t = tile.mul %a, %b : !v, !v -> !v
  %tile = tile.add %t, %c : !v, !v -> !v
  return %sum, %less, %from, %kept, %shared, %tile : !v, !v, !v, !v, !v, !v
}
"""

rng = np.random.default_rng(0)
a, b, c = inputs = [kernels.random(rng, 131) for _ in range(3)]
p = a * b
fused = [numerics.fma(a, b, c), numerics.fma(a, b, -c), numerics.fma(-a, b, c)]
assert numerics.difference(fused[0], p + c)
kernels.check(SOURCE, inputs, [p + c, p - c, c - p, p, p + c, p + c])
for flags in ("--fp-contract", "--fp-contract --no-fuse"):
    kernels.check(SOURCE, inputs, [*fused, p, p + c, p + c], flags)
