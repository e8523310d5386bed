# RUN: %python %s
"""A Hessian-vector product, forward over reverse and reverse over reverse, through a loop."""

import derivatives
import kernels
import numpy as np

# The sum of x^(n + 1).
SOURCE = """
!t = tensor<?xf64>
func.func @f(%x: !t, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %power = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> !t {
    %next = tile.mul %p, %x : !t, !t -> !t
    scf.yield %next : !t
  }
  %total = tile.sum %power : !t -> f64
  return %total : f64
}"""
x, v = np.arange(1.0, 8) / 2, np.arange(7.0) - 2.5
n, one = np.int64(3), np.float64(1)
gradient, product = 4 * x**3, 12 * x**2 * v

source = derivatives.derive(SOURCE, "vjp=func=f", "jvp=func=f_vjp wrt=0", "vjp=func=f_vjp wrt=0")
kernels.check(source, [x, n, one, v], [gradient, product], "--entry=f_vjp_jvp", derivatives.TARGETS)
kernels.check(source, [x, n, one, v], [product], "--entry=f_vjp_vjp", [derivatives.HOST])
source = derivatives.derive(SOURCE, "jvp=func=f", "vjp=func=f_jvp")
kernels.check(
    source, [x, n, v, np.float64(0), one], [product, gradient], "--entry=f_jvp_vjp", [derivatives.HOST]
)
