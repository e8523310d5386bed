# RUN: %python %s
"""Without panels, these miss the simulated L2 cache over twenty times a line."""

import re

import kernels
import numpy as np

SIZE = 512
TURNED = """
!m = tensor<?x?xf32>
func.func @f(%a: !m, %b: !m, %unused: tensor<?xf32>) -> !m {
  %left = tile.transpose %a : !m -> !m
  %right = tile.transpose %b : !m -> !m
  %r = tile.matmul %left, %right : !m, !m -> !m
  return %r : !m
}"""
matrix = np.zeros((SIZE, SIZE), np.float32)
for source in (kernels.example("linear"), TURNED):
    _, printed = kernels.run(source, [matrix, matrix, matrix[0]], 0, "--stats --vlen=512")
    misses = int(re.search(r"L2 misses: (\d+)", printed)[1])
    assert misses <= 5 * 3 * matrix.nbytes / 64, misses
