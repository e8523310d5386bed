# RUN: %python %s
import kernels
import numpy as np

FRESH = """
!m = tensor<70x70xf32>
func.func @f(%x: !m, %row: tensor<70xf32>) -> (!m, !m, !m) {
  %empty = tensor.empty() : !m
  %sum = linalg.add ins(%x, %empty : !m, !m) outs(%empty : !m) -> !m
  %one = tensor.insert_slice %row into %empty[1, 0] [1, 70] [1, 1] : tensor<70xf32> into !m
  %buffer = memref.alloc() : memref<70x70xf32>
  tile.atomic_add %x, %buffer : !m, memref<70x70xf32>
  %added = tile.load %buffer : memref<70x70xf32> -> !m
  return %sum, %one, %added : !m, !m, !m
}
"""
x = kernels.random(np.random.default_rng(0), (70, 70))
one = np.zeros_like(x)
one[1] = x[0]
kernels.check(FRESH, [x, x[0]], [x, one, x], environment={"MALLOC_PERTURB_": "165"})

NANS = """
!v = tensor<3xF>
!bits = tensor<3xI>
func.func @f(%x: !v) -> (!v, !bits, !v, !bits) {
  %ones = arith.constant dense<1.0> : !v
  %computed = arith.subf %x, %x : !v
  %sign = math.copysign %ones, %computed : !v
  %bits = arith.bitcast %computed : !v to !bits
  %buffer = memref.alloca() : memref<3xF>
  tile.store %x, %buffer : !v, memref<3xF>
  %moved = tile.load %buffer : memref<3xF> -> !v
  %ownSign = math.copysign %ones, %moved : !v
  %ownBits = arith.bitcast %moved : !v to !bits
  return %sign, %bits, %ownSign, %ownBits : !v, !bits, !v, !bits
}
"""
for size, quiet in ((4, 0x7FC00000), (2, 0x7E00)):
    real, word = f"f{size}", f"i{size}"
    x = np.array([np.inf, 2, 0], real)
    x.view(word)[2] = -5
    expected = [np.ones(3, real), np.array([quiet, 0, quiet], word), np.array([1, 1, -1], real), x.view(word)]
    source = NANS.replace("F", f"f{8 * size}").replace("I", f"i{8 * size}")
    kernels.check(source, [x], expected, targets=("--target=host", "--vlen=128", "--target=nvvm"))
