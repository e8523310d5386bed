# RUN: %python %s
import kernels
import numpy as np

SOURCE = """
!left = memref<2x2xf32, strided<[3, 1]>>
func.func @left_part(%m: memref<2x3xf32>, %b: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %view = memref.subview %m[0, 0] [2, 2] [1, 1] : memref<2x3xf32> to !left
  %a = tile.load %view : !left -> tensor<2x2xf32>
  %r = tile.matmul %a, %b : tensor<2x2xf32>, tensor<2x2xf32> -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
!backwards = memref<5x40xf32, strided<[-50, 1], offset: 7>>
func.func @arguments(%x: !any, %y: !backwards) {
  %c1 = arith.constant 1 : index
  %t = tile.load %x[%c1, %c1] : !any -> tensor<5x40xf32>
  %u = tile.load %y : !backwards -> tensor<5x40xf32>
  tile.atomic_add %u, %x[%c1, %c1] : tensor<5x40xf32>, !any
  tile.store %t, %y : tensor<5x40xf32>, !backwards
  return
}"""

inputs = np.float32([[1, 2, 9], [3, 4, 9]]), np.eye(2, dtype="f4")
kernels.check(SOURCE, inputs, [np.float32([[1, 2], [3, 4]])], "--entry=left_part")

x, y = np.arange(4 * 38, dtype="f4").reshape(4, 38), np.arange(200, dtype="f4").reshape(5, 40)
new_x, new_y = x.copy(), np.zeros_like(y)
new_x[1:, 1:] += y[:3, :37]
new_y[:3, :37] = x[1:, 1:]
kernels.check(SOURCE, [x, y], [new_x, new_y], "--entry=arguments")
