# RUN: %python %s
import kernels
import numerics
import numpy as np

SOURCE = """
!m = tensor<?x?xf32>
func.func @flat(%a: tensor<?xf32>) -> f32 {
  %r = tile.sum %a : tensor<?xf32> -> f32
  return %r : f32
}
func.func @transposed(%a: !m, %b: !m) -> f32 {
  %t = tile.transpose %b : !m -> !m
  %r = tile.dot %a, %t : !m, !m -> f32
  return %r : f32
}"""

# Lanes 0 and 32 cancel first, so the 1 in lane 1 survives; in loop order it would be lost.
terms = np.zeros(33, "f4")
terms[[0, 1, 32]] = 2**25, 1, -(2**25)
kernels.check(SOURCE, [terms], [np.float32(1)], "--entry=flat")

rng = np.random.default_rng(0)
for n in (0, 65, 4096, 4097, 70 * 4096 + 5):
    a = kernels.random(rng, n)
    kernels.check(SOURCE, [a], [numerics.total(a)], "--entry=flat")

# Past 4096 blocks, their sums need a third level.
a = kernels.random(rng, (4097, 4096))
kernels.check(
    SOURCE, [a.ravel()], [numerics.total(numerics.total(a, 1))], "--entry=flat", kernels.TARGETS[::2]
)

a, b = kernels.random(rng, (131, 37)), kernels.random(rng, (37, 131))
kernels.check(SOURCE, [a, b], [numerics.dot(a, b.T)], "--entry=transposed")
