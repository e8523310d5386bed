# RUN: %python %s
import kernels
import numpy as np

SOURCE = """
!left = memref<2x2xf32, strided<[3, 1]>>
!m = tensor<2x2xf32>
func.func @f(%wide: memref<2x3xf32>, %identity: !m) -> (!m, !m) {
  %view = memref.subview %wide[0, 0] [2, 2] [1, 1] : memref<2x3xf32> to !left
  %left = tile.load %view : !left -> !m
  %r = tile.matmul %left, %identity : !m, !m -> !m
  %s = tile.matmul %identity, %left : !m, !m -> !m
  return %r, %s : !m, !m
}"""

inputs = np.float32([[1, 2, 9], [3, 4, 9]]), np.eye(2, dtype="f4")
kernels.check(SOURCE, inputs, [np.float32([[1, 2], [3, 4]])] * 2)
