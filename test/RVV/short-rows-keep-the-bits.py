# RUN: %python %s
"""Rows on either side of each length at which they change form."""

import kernels
import numerics
import numpy as np

SOURCE = """
!v = tensor<?xf32>
!m = tensor<?x?xf32>
!column = tensor<?x1xf32>
func.func @f(%a: !m, %row: !v, %column: !column) -> (!v, !m, !m) {
  %dots = tile.dot %a, %row axis 1 : !m, !v -> !v
  %shifted = tile.add %a, %row : !m, !v -> !m
  %scaled = tile.mul %a, %column : !m, !column -> !m
  return %dots, %shifted, %scaled : !v, !m, !m
}"""

rng = np.random.default_rng(0)
for rows, length in ((1100, 3), (600, 1), (75, 8), (70, 17), (35, 32), (35, 33), (23, 48), (9, 64), (40, 0)):
    a, row, column = (kernels.random(rng, shape) for shape in ((rows, length), length, (rows, 1)))
    # Each term underflows to -0, but a lane without a term makes their sum +0.
    a[0] = np.float32(-1e-45)
    row = np.abs(row) / 16
    expected = numerics.dot(a, row, 1), a + row, a * column
    assert np.signbit(expected[0][0]) == (length == 64)
    kernels.check(SOURCE, [a, row, column], expected, "--no-fuse", ["--vlen=128", "--vlen=512"])
