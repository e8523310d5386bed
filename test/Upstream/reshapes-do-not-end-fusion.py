# RUN: %python %s
import kernels
import numpy as np

KEPT = """
func.func @f(%a: tensor<?x9xf32>, %zero: tensor<?xf32>, %b: tensor<1x?x1xf32>, %rows: index)
    -> (tensor<1x?x1xf32>{type}) {{
  %sum = linalg.reduce {{arith.addf}} ins(%a : tensor<?x9xf32>) outs(%zero : tensor<?xf32>) dimensions = [1]
  %kept = tensor.expand_shape %sum [[0, 1, 2]] output_shape [1, %rows, 1]
      : tensor<?xf32> into tensor<1x?x1xf32>
  %r = arith.divf %kept, %b : tensor<1x?x1xf32>
  return %r{value} : tensor<1x?x1xf32>{type}
}}
"""

SPLIT = """
func.func @f(%a: tensor<1x15x9xf32>, %b: tensor<1x9x38xf32>, %c: tensor<1x15x38xf32>, %d: tensor<{0}xf32>)
    -> tensor<{0}xf32> {{
  %p = linalg.batch_matmul ins(%a, %b : tensor<1x15x9xf32>, tensor<1x9x38xf32>)
      outs(%c : tensor<1x15x38xf32>) -> tensor<1x15x38xf32>
  %flat = tensor.collapse_shape %p [[0, 1, 2]] : tensor<1x15x38xf32> into tensor<570xf32>
  %split = tensor.expand_shape %flat [[0, 1, 2, 3]] output_shape {1} : tensor<570xf32> into tensor<{0}xf32>
  %r = arith.subf %split, %d : tensor<{0}xf32>
  return %r : tensor<{0}xf32>
}}
"""


def is_one_unit(source):
    buffers = kernels.tool("tile-opt", "--tile-to-buffers", source=source)
    return buffers.count("linalg.generic {") == 3 and "memref.alloc" not in buffers


rng = np.random.default_rng(0)
a, zero, b = (kernels.random(rng, shape) for shape in ((37, 9), 37, (1, 37, 1)))
total = np.cumsum(np.column_stack([zero, a]), 1)[:, -1]
inputs, quotient = [a, zero, b, np.array(37)], total.reshape(b.shape) / b
source = KEPT.format(type="", value="")
assert is_one_unit(source)
kernels.check(source, inputs, [quotient])
kernels.refuses(source, [a, zero, b[:, 1:], np.array(36)], "extents .* differ")
kernels.check(KEPT.format(type=", tensor<?xf32>", value=", %sum"), inputs, [quotient, total])

a, b, c = inputs = [kernels.random(rng, shape) for shape in ((1, 15, 9), (1, 9, 38), (1, 15, 38))]
for k in range(9):
    c = c + a[:, :, k, None] * b[:, k]
for shape, fuses in (([3, 5, 1, 38], True), ([5, 3, 2, 19], True), ([3, 2, 5, 19], False)):
    source = SPLIT.format("x".join(map(str, shape)), shape)
    assert is_one_unit(source) == fuses, shape
    d = kernels.random(rng, shape)
    kernels.check(source, [*inputs, d], [c.reshape(shape) - d])
    kernels.check(source, [*inputs, d], [c.reshape(shape) - d], "--no-fuse", kernels.TARGETS[1:2])
