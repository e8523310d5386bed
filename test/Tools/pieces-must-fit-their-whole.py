# RUN: %python %s
import kernels
import numpy as np

HOST = ("--target=host",)
CONCAT = """
func.func @f(%a: tensor<?x1xf32>, %b: tensor<?x?xf32>) -> tensor<?x3xf32> {
  %r = tensor.concat dim(1) %a, %b : (tensor<?x1xf32>, tensor<?x?xf32>) -> tensor<?x3xf32>
  return %r : tensor<?x3xf32>
}
"""
x = np.arange(12, dtype="f4").reshape(4, 3)
kernels.check(CONCAT, [x[:, :1], x[:, 1:]], [x], targets=HOST)
for second, what in [
    (x[:3, 1:], "extents of dimension 0 differ: 4 and 3"),
    (x, "dimension 1 differ: 4 and 3"),
]:
    kernels.refuses(CONCAT, [x[:, :1], second], f"'tensor.concat' op .*{what}", targets=HOST)

PAD = """
func.func @f(%a: tensor<?xf32>, %low: index, %filler: f32) -> tensor<5xf32> {
  %r = tensor.pad %a low[%low] high[1] {
  ^bb0(%i: index):
    tensor.yield %filler : f32
  } : tensor<?xf32> to tensor<5xf32>
  return %r : tensor<5xf32>
}
"""
seven = np.float32(7)
kernels.check(PAD, [x[0], np.int64(1), seven], [np.array([7, 0, 1, 2, 7], "f4")], targets=HOST)
for low, what in [(0, "extents of dimension 0 differ: 4 and 5"), (-1, "padding is negative")]:
    kernels.refuses(PAD, [x[0], np.int64(low), seven], f"'tensor.pad' op .*{what}", targets=HOST)
