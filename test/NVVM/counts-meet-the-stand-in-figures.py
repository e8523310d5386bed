# RUN: %python %s %root/tools/gpu-bundle/kernels.mlir
import sys
from pathlib import Path

import kernels
import numpy as np

SOURCE = Path(sys.argv[1]).read_text()
rng = np.random.default_rng(0)


def stats(source, inputs, flags=""):
    return kernels.stats(source, inputs, f"--target=nvvm {flags}")


x = kernels.random(rng, 8192)
for entry, inputs, arrays in (("axpy", [np.float32(2), x, x], 3), ("add", [x, x], 3), ("chain", [x, x], 4)):
    counts = stats(SOURCE, inputs, f"--entry={entry}")
    assert counts["launches"] == 1 and counts["waits for the stream"] == 0, counts
    assert counts["global bytes in wide accesses"] == 32 * counts["global sectors"] == arrays * x.nbytes, (
        counts
    )

# One shape for each size of block, on aligned rows and on odd ones.
for m, k, n in ((67, 145, 93), (64, 132, 96), (700, 33, 700), (1280, 17, 1280), (1280, 20, 1280)):
    counts = stats(kernels.example("linear"), [kernels.random(rng, shape) for shape in ((m, k), (k, n), n)])
    assert counts["launches"] == 1 and counts["bank conflicts"] == 0, counts
    assert counts["global bytes stored"] == 4 * m * n, counts
    assert n % 4 or counts["global bytes in wide accesses"] >= counts["global bytes stored"], counts

TRANSPOSED = """
func.func @f(%a: tensor<64x128xT>, %b: tensor<128x64xT>) -> tensor<128x128xSUM> {
  %at = tile.transpose %a : tensor<64x128xT> -> tensor<128x64xT>
  %bt = tile.transpose %b : tensor<128x64xT> -> tensor<64x128xT>
  %r = tile.matmul %at, %bt : tensor<128x64xT>, tensor<64x128xT> -> tensor<128x128xSUM>
  return %r : tensor<128x128xSUM>
}"""
for element, total in (("bf16", "f32"), ("f64", "f64"), ("i8", "i32")):
    inputs = [kernels.random(rng, shape, element) for shape in ((64, 128), (128, 64))]
    assert stats(TRANSPOSED.replace("T", element).replace("SUM", total), inputs)["bank conflicts"] == 0

# The counter can count: each thread of a warp reads its own row of a shared tile, all in one bank.
COLUMNS = """
func.func @f(%m: memref<32x32xf32>) {
  scf.forall (%i) in (1) {
    %t = tile.load %m : memref<32x32xf32> -> tensor<32x32xf32>
    %s = tile.shared %t : tensor<32x32xf32> -> tensor<32x32xf32>
    %u = tile.transpose %s : tensor<32x32xf32> -> tensor<32x32xf32>
    tile.store %u, %m : tensor<32x32xf32>, memref<32x32xf32>
  }
  return
}"""
assert stats(COLUMNS, [x[:1024].reshape(32, 32)])["bank conflicts"] == 32 * 31
