# RUN: %python %s
"""A negative bound is one vminu only on a result of arithmetic, whose NaN is positive."""

import kernels
import numpy as np

SOURCE = """
func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.map ins(%x, %y : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>)
      (%a: f32, %b: f32, %unused: f32) {
    %limit = arith.constant -4.0 : f32
    %value = VALUE : f32
    %below = arith.cmpf olt, %value, %limit : f32
    %bounded = arith.select %below, %limit, %value : f32
    linalg.yield %bounded : f32
  }
  return %r : tensor<?xf32>
}"""
edges = np.float32([0, 1e-45, 3.9999998, 4, 4.0000005, 1e38, np.inf, np.nan])
x = np.concatenate([edges, -edges])
y = np.ones_like(x)
for value, exact, is_one in (("arith.mulf %a, %b", x * y, True), ("arith.negf %a", -x, False)):
    source = SOURCE.replace("VALUE", value)
    kernels.check(source, [x, y], [np.where(exact < -4, np.float32(-4), exact)], targets=["--vlen=128"])
    assert ("vminu" in kernels.tool("tile-compile", "-", source=source)) == is_one
