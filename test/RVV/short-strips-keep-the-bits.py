# RUN: %python %s
"""Hardware may split the last two strips evenly. A recent QEMU does so on request."""

import os

import kernels
import numerics
import numpy as np

SOURCE = """
!v = tensor<?xf32>
!m = tensor<?x?xf32>
func.func @f(%a: !m, %b: !m, %v: !v) -> (!m, !m, !v, f32) {
  %sum = tile.add %b, %v : !m, !v -> !m
  %product = tile.matmul %a, %b : !m, !m -> !m
  %rows = tile.dot %b, %v axis 1 : !m, !v -> !v
  %all = tile.dot %b, %v : !m, !v -> f32
  return %sum, %product, %rows, %all : !m, !m, !v, f32
}"""
HALVING = {"TILE_QEMU": os.environ["RECENT_QEMU"], "TILE_QEMU_CPU": "rvv_vl_half_avl=true"}

rng = np.random.default_rng(0)
for n in (33, 47, 203):
    a, b, v = (kernels.random(rng, shape) for shape in ((9, 5), (5, n), n))
    expected = b + v, numerics.matmul(a, b), numerics.dot(b, v, 1), numerics.dot(b, v)
    kernels.check(SOURCE, [a, b, v], expected, targets=["--vlen=128", "--vlen=256"], environment=HALVING)
