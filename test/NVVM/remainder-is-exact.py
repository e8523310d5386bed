# RUN: %python %s
import kernels
import numerics
import numpy as np

SOURCE = """
func.func @f(%x: tensor<?xT>, %y: tensor<?xT>) -> tensor<?xT> {
  %r = arith.remf %x, %y : tensor<?xT>
  return %r : tensor<?xT>
}"""
VALUES = [0.0, -0.0, 0.1, -3, 6, 1e-45, 6e-8, 5e-324, 65504, 3.4e38, 1.7e308, np.inf, np.nan]

for element in ("f16", "f32", "f64"):
    x, y = (numerics.cast(grid.ravel(), numerics.TYPES[element]) for grid in np.meshgrid(VALUES, VALUES))
    kernels.check(SOURCE.replace("T", element), [x, y], [np.fmod(x, y)])
