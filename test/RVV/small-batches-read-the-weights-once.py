# RUN: %python %s

import re

import kernels
import numerics
import numpy as np

SOURCE = """
!m = tensor<?x?xf32>
func.func @f(%x: !m, %weights: !m) -> !m {
  %r = tile.matmul %x, %weights : !m, !m -> !m
  return %r : !m
}"""
rng = np.random.default_rng(0)
weights = kernels.random(rng, (19, 137), "f32")
for rows in (2, 3, 4, 5, 6, 7, 10, 13):
    x = kernels.random(rng, (rows, 19), "f32")
    expected = numerics.matmul(x, weights, np.zeros((rows, 137), np.float32))
    kernels.check(SOURCE, [x, weights], [expected], targets=["--vlen=128", "--vlen=512"])

weights = np.zeros((64, 128), np.float32)
for rows in (3, 5, 6):
    _, printed = kernels.run(SOURCE, [np.zeros((rows, 64), np.float32), weights], 0, "--stats --vlen=512")
    loaded = int(re.search(r"bytes loaded: (\d+)", printed)[1])
    assert weights.nbytes <= loaded < 1.5 * weights.nbytes, (rows, loaded)
