# RUN: %python %s
"""Each pad here has an extent that its type calls dynamic, but that is a constant."""

import kernels
import numpy as np

SOURCE = """
!m = tensor<?x?xf32>
func.func @f(%x: tensor<2x3xf32>, %v: f32, %n: index) -> (!m, !m, !m, !m) {
  %c1 = arith.constant 1 : index
  %a = tensor.pad %x low[%c1, %c1] high[%c1, %n] FILL : tensor<2x3xf32> to !m
  %b = tensor.pad %a low[1, 1] high[0, 0] FILL : !m to !m
  %cast = tensor.cast %x : tensor<2x3xf32> to !m
  %c = tensor.pad %cast low[0, 0] high[%n, 0] FILL : !m to !m
  %slice = tensor.extract_slice %cast[0, 0] [%c1, %n] [1, 1] : !m to !m
  %d = tensor.pad %slice low[1, 0] high[0, 1] FILL : !m to !m
  return %a, %b, %c, %d : !m, !m, !m, !m
}""".replace("FILL", "{ ^bb0(%i: index, %j: index): tensor.yield %v : f32 }")

x = np.arange(6, dtype="f").reshape(2, 3)
pads = (x, ((1, 1), (1, 2))), (x, ((2, 1), (2, 2))), (x, ((0, 2), (0, 0))), (x[:1, :2], ((1, 0), (0, 1)))
kernels.check(SOURCE, [x, np.float32(7), np.int64(2)], [np.pad(*pad, constant_values=7) for pad in pads])
