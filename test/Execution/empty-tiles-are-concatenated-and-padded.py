# RUN: %python %s
import kernels
import numpy as np

SOURCE = """
!none = tensor<0x1xf32>
func.func @f(%none: !none, %some: tensor<3x1xf32>, %any: tensor<?x1xf32>, %filler: f32)
    -> (tensor<0x2xf32>, tensor<3x1xf32>, tensor<0x2xf32>, tensor<2x1xf32>) {
  %a = tensor.concat dim(1) %none, %none : (!none, !none) -> tensor<0x2xf32>
  %b = tensor.concat dim(0) %some, %none : (tensor<3x1xf32>, !none) -> tensor<3x1xf32>
  %c = tensor.concat dim(1) %none, %any : (!none, tensor<?x1xf32>) -> tensor<0x2xf32>
  %d = tensor.pad %none low[2, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %filler : f32
  } : !none to tensor<2x1xf32>
  return %a, %b, %c, %d : tensor<0x2xf32>, tensor<3x1xf32>, tensor<0x2xf32>, tensor<2x1xf32>
}"""

none, some, wide = np.zeros((0, 1), "f4"), np.float32([[1], [2], [3]]), np.zeros((0, 2), "f4")
kernels.check(SOURCE, [none, some, none, np.float32(7)], [wide, some, wide, np.float32([[7], [7]])])
