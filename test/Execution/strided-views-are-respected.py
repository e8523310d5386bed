# RUN: %python %s
import kernels
import numpy as np

SOURCE = """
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

x, y = np.arange(4 * 38, dtype="f4").reshape(4, 38), np.arange(200, dtype="f4").reshape(5, 40)
new_x, new_y = x.copy(), np.zeros_like(y)
new_x[1:, 1:] += y[:3, :37]
new_y[:3, :37] = x[1:, 1:]
kernels.check(SOURCE, [x, y], [new_x, new_y])
