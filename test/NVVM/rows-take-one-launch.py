# RUN: %python %s %root/tools/gpu-bundle/rows.mlir
"""A fused row reads its input once and stores only its result, with the unfused bits."""

import sys
from pathlib import Path

import kernels
import numerics
import numpy as np

ROWS = Path(sys.argv[1]).read_text()
rng = np.random.default_rng(0)


def only(entry):
    """The file with this function alone public, which is quicker to compile."""
    return ROWS.replace("func.func @", "func.func private @").replace(f"private @{entry}(", f"@{entry}(")


def counts_of(source, inputs, count=1):
    expected, _ = kernels.run(source, inputs, count, "--target=reference --no-fuse")
    outputs, printed = kernels.run(source, inputs, count, "--target=nvvm --stats")
    for got, want in zip(outputs, expected):
        assert not numerics.difference(got, want), numerics.difference(got, want)
    counts = kernels.counts_in(printed)
    return counts["launches"], counts["global bytes loaded"], counts["global bytes stored"]


for shape in ((3, 1000), (1030, 33), (2, 8000), (1, 1)):
    x = kernels.random(rng, shape)
    assert counts_of(kernels.example("softmax"), [x]) == (1, x.nbytes, x.nbytes), shape
x, gain = kernels.random(rng, (7, 768)), kernels.random(rng, 768)
assert counts_of(only("layer_norm"), [x, gain, gain]) == (1, 3 * x.nbytes, x.nbytes)
# Rows that do not fit in shared memory run unfused.
assert counts_of(kernels.example("softmax"), [kernels.random(rng, (2, 9000))])[0] > 1
assert counts_of(kernels.example("softmax"), [kernels.random(rng, (0, 5))])[2] == 0

for queries, keys, is_fused in ((70, 100, True), (9, 1500, True), (9, 2500, False)):
    q, k, v = (kernels.random(rng, (rows, 24)) for rows in (queries, keys, keys))
    launches, _, stored = counts_of(kernels.example("attention"), [q, k, v, np.float32(0.2)])
    assert (launches == 1 and stored == q.nbytes) == is_fused, (keys, launches, stored)

# The last two reach a third level of runs, in one warp and in many.
for shape, launches in (((3, 64), 2), ((5, 4096), 2), ((2, 4097), 4), ((1, 64**3 + 70), 4)):
    assert counts_of(only("scans"), [kernels.random(rng, shape)], 2)[0] == launches, shape
IN_A_GRID = """
func.func @f(%m: memref<?x4200xi64>) {
  scf.forall (%i) in (2) {
    %c0 = arith.constant 0 : index
    %row = tile.load %m[%i, %c0] : memref<?x4200xi64> -> tensor<1x4200xi64>
    %sums = tile.cumsum %row axis 1 : tensor<1x4200xi64> -> tensor<1x4200xi64>
    tile.store %sums, %m[%i, %c0] : tensor<1x4200xi64>, memref<?x4200xi64>
  }
  return
}"""
assert counts_of(IN_A_GRID, [kernels.random(rng, (2, 4200), "i64")])[0] == 1
