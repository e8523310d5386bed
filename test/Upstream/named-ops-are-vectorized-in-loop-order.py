# RUN: %python %s
import subprocess

import kernels
import numpy as np

SOURCE = """
!v = tensor<?xf32>
!m = tensor<?x?xf32>
!b = tensor<?x?x?xf32>
func.func @f(%a: !m, %b: !m, %c: !m, %x: !v, %y: !v, %as: !b, %bs: !b, %cs: !b)
    -> (!m, !b, !v, !m, !v, !v, !m, !m) {
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%c : !m) -> !m
  %matmul = linalg.matmul ins(%a, %b : !m, !m) outs(%zeros : !m) -> !m
  %batch = linalg.batch_matmul ins(%as, %bs : !b, !b) outs(%cs : !b) -> !b
  %matvec = linalg.matvec ins(%a, %x : !m, !v) outs(%y : !v) -> !v
  %rows = linalg.broadcast ins(%y : !v) outs(%c : !m) dimensions = [1]
  %seeded = linalg.matmul ins(%a, %b : !m, !m) outs(%rows : !m) -> !m
  %sums = linalg.reduce {arith.addf} ins(%a : !m) outs(%y : !v) dimensions = [1]
  %largest = linalg.reduce {arith.maximumf} ins(%a : !m) outs(%x : !v) dimensions = [0]
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %m = tensor.dim %a, %0 : !m
  %k = tensor.dim %a, %1 : !m
  %empty = tensor.empty(%k, %m) : !m
  %transposed = linalg.transpose ins(%a : !m) outs(%empty : !m) permutation = [1, 0]
  %size = math.absf %c : !m
  %root = math.sqrt %size : !m
  %mapped = linalg.map {arith.subf} ins(%root, %c : !m, !m) outs(%c : !m)
  return %matmul, %batch, %matvec, %seeded, %sums, %largest, %transposed, %mapped
      : !m, !b, !v, !m, !v, !v, !m, !m
}
"""


def product(a, b, acc):
    for k in range(a.shape[-1]):
        acc = acc + a[..., :, k, None] * b[..., None, k, :]
    return acc


def remarks(source):
    return subprocess.run(["tile-compile", "-"], input=source, capture_output=True, text=True).stderr


rng = np.random.default_rng(0)
m, k, n = 11, 70, 37
shapes = ((m, k), (k, n), (m, n), k, m, (3, m, k), (3, k, n), (3, m, n))
a, b, c, x, y, as_, bs, cs = inputs = [kernels.random(rng, shape) for shape in shapes]
expected = [
    product(a, b, np.zeros_like(c)),
    product(as_, bs, cs),
    product(a, x[:, None], y[:, None])[:, 0],
    product(a, b, y[:, None]),
    product(a, np.ones((k, 1), np.float32), y[:, None])[:, 0],
    np.maximum(a.max(0), x),
    a.T,
    np.sqrt(abs(c)) - c,
]
assert remarks(SOURCE) == "", remarks(SOURCE)
for flags in ("", "--no-fuse"):
    kernels.check(SOURCE, inputs, expected, flags)
kernels.refuses(SOURCE, [a, b[1:], *inputs[2:]], "extents of loop 2 differ")
