# RUN: %python %s
import kernels
import numerics
import numpy as np

SOURCE = """
!m = memref<?xi32>
!t = tensor<70xi32>
func.func @shift(%from: index, %to: index, %x: !m) {
  %t = tile.load %x[%from] : !m -> !t
  %twice = tile.add %t, %t : !t, !t -> !t
  tile.store %twice, %x[%to] : !t, !m
  return
}
func.func @transpose_in_place(%x: memref<9x9xi32>) {
  %t = tile.load %x : memref<9x9xi32> -> tensor<9x9xi32>
  %u = tile.transpose %t : tensor<9x9xi32> -> tensor<9x9xi32>
  tile.store %u, %x : tensor<9x9xi32>, memref<9x9xi32>
  return
}
func.func @square_in_place(%x: memref<9x9xi32>) {
  %t = tile.load %x : memref<9x9xi32> -> tensor<9x9xi32>
  %u = tile.matmul %t, %t : tensor<9x9xi32>, tensor<9x9xi32> -> tensor<9x9xi32>
  tile.store %u, %x : tensor<9x9xi32>, memref<9x9xi32>
  return
}
func.func private @exchange(%x: !m, %y: !m) {
  %a = tile.load %x : !m -> tensor<?xi32>
  %b = tile.load %y : !m -> tensor<?xi32>
  tile.store %a, %y : tensor<?xi32>, !m
  tile.store %b, %x : tensor<?xi32>, !m
  return
}
func.func @swap(%x: !m, %y: !m) {
  func.call @exchange(%x, %y) : (!m, !m) -> ()
  func.call @exchange(%x, %x) : (!m, !m) -> ()
  return
}"""

x = np.arange(1, 101, dtype="i4")
for source, dest in ((0, 1), (1, 0), (-9, 50), (60, -9), (-(2**63), 3), (3, 2**63 - 1)):
    expected = x.copy()
    numerics.store(2 * numerics.load(x, [source], [70]), expected, [dest])
    kernels.check(SOURCE, [np.int64(source), np.int64(dest), x], [expected], "--entry=shift")
square = x[:81].reshape(9, 9)
kernels.check(SOURCE, [square], [square.T], "--entry=transpose_in_place")
kernels.check(SOURCE, [square], [square @ square], "--entry=square_in_place")
kernels.check(SOURCE, [x, -x], [-x, x], "--entry=swap")
