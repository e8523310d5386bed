# RUN: %python %s
"""A grid's matmul takes the same path through shared memory as one on whole arrays."""

import kernels
import numerics
import numpy as np

SOURCE = """
!all = memref<?x?x?xf32>
!one = memref<?x?xf32, strided<[?, 1], offset: ?>>
func.func @f(%a: !all, %b: !all, %c: !all) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %batch = memref.dim %c, %c0 : !all
  %m = memref.dim %c, %c1 : !all
  %n = memref.dim %c, %c2 : !all
  %k = memref.dim %a, %c2 : !all
  scf.forall (%i) in (%batch) {
    %x = memref.subview %a[%i, 0, 0] [1, %m, %k] [1, 1, 1] : !all to !one
    %y = memref.subview %b[%i, 0, 0] [1, %k, %n] [1, 1, 1] : !all to !one
    %z = memref.subview %c[%i, 0, 0] [1, %m, %n] [1, 1, 1] : !all to !one
    linalg.matmul ins(%x, %y : !one, !one) outs(%z : !one)
  }
  return
}"""

rng = np.random.default_rng(0)
a, b, c = (kernels.random(rng, shape) for shape in ((2, 70, 53), (2, 53, 90), (2, 70, 90)))
kernels.check(SOURCE, [a, b, c], [numerics.matmul(a, b, c)], "--fp-contract", ["--target=nvvm"])
counts = kernels.stats(SOURCE, [a, b, c], "--target=nvvm")
# With an output to each thread, every step would load 8 bytes.
assert counts["global bytes loaded"] < c.size * 53, counts
