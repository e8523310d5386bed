# RUN: %python %s
"""The ops that the random programs do not use."""

import derivatives
import kernels
import numpy as np

LAYOUT = """
!t = tensor<?xf64>
func.func @f(%x: !t, %s: f64) -> (tensor<2x?xf64>, !t) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : !t
  %square = arith.mulf %s, %s : f64
  %rest = arith.remf %square, %s : f64
  %signed = math.copysign %square, %rest : f64
  %floor = math.floor %square : f64
  %few = tensor.from_elements %rest, %signed, %floor : tensor<3xf64>
  %splat = tensor.splat %s[%n] : !t
  %joined = tensor.concat dim(0) %x, %few, %splat : (!t, tensor<3xf64>, !t) -> !t
  %padded = tensor.pad %joined low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %square : f64
  } : !t to !t
  %c3 = arith.constant 3 : index
  %half = arith.addi %n, %c3 : index
  %shape = tensor.from_elements %c2, %half : tensor<2xindex>
  %folded = tensor.reshape %padded(%shape) : (!t, tensor<2xindex>) -> tensor<?x?xf64>
  %rows = tensor.cast %folded : tensor<?x?xf64> to tensor<2x?xf64>

  %grid = scf.forall (%i) in (2) shared_outs(%out = %x) -> !t {
    %at = arith.muli %i, %c2 : index
    %own = tensor.extract_slice %out[%at] [2] [1] : !t to tensor<2xf64>
    %scaled = tile.mul %own, %s : tensor<2xf64>, f64 -> tensor<2xf64>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %scaled into %out[%at] [2] [1] : tensor<2xf64> into !t
    }
  }
  return %rows, %grid : tensor<2x?xf64>, !t
}"""
rng = np.random.default_rng(0)
derivatives.check(LAYOUT, [rng.standard_normal(5), -2.3], 2)

# Forward mode follows a while loop: the solution of a * x = b moves by the solution for db.
source = derivatives.derive(
    kernels.example("conjugate-gradient").replace("f32", "f64"), "jvp=func=solve wrt=1"
)
a = np.diag([4.0, 5, 6, 7]) + 0.5
b, db = rng.standard_normal((2, 4))
(x, _, dx), _ = kernels.run(source, [a, b, np.float64(0), np.int64(4), db], 3, "--entry=solve_jvp")
np.testing.assert_allclose([x, dx], [np.linalg.solve(a, b), np.linalg.solve(a, db)], atol=1e-9)
