# RUN: %python %s
import kernels
import numpy as np

HOST = kernels.TARGETS[:1]
x = np.arange(30, dtype="f").reshape(5, 6)


def viewing(op, result):
    return f"""
    !part = memref<?x?xf32, strided<[?, 1], offset: ?>>
    !view = {result}
    !tile = tensor<{result.split("<")[1].split("f32")[0]}f32>
    func.func @f(%x: memref<?x?xf32>, %row: index, %n: index, %k: index) -> !tile {{
      %part = memref.subview %x[%row, 0] [%n, %k] [1, 1] : memref<?x?xf32> to !part
      %view = {op}
      %r = tile.load %view : !view -> !tile
      return %r : !tile
    }}"""


def arguments(*numbers):
    return [x, *np.int64(numbers)]


collapse = viewing(
    "memref.collapse_shape %part [[0, 1]] : !part into !view", "memref<?xf32, strided<[?], offset: ?>>"
)
kernels.check(collapse, arguments(1, 3, 6), [x[1:4].ravel()])
kernels.check(collapse, arguments(2, 1, 4), [x[2, :4]], targets=HOST)
kernels.refuses(collapse, arguments(1, 3, 4), "merges dimensions with gaps", targets=kernels.TARGETS[::3])

cast = viewing("memref.cast %part : !part to !view", "memref<?x?xf32>")
kernels.check(cast, arguments(0, 2, 6), [x[:2]], targets=HOST)
for wrong in ((1, 2, 6), (0, 2, 5)):
    kernels.refuses(cast, arguments(*wrong), "strides or offset differ", targets=HOST)

line = viewing(
    "memref.reinterpret_cast %x to offset: [%row], sizes: [%n], strides: [%k] : memref<?x?xf32> to !view",
    "memref<?xf32, strided<[?], offset: ?>>",
)
line = line.replace("%part = ", "// ")
kernels.check(line, arguments(5, 5, 6), [x[:, 5]], targets=HOST)
kernels.refuses(line, arguments(6, 5, 6), "outside its buffer", targets=HOST)

CONSTANT = """
!m = memref<2xf32>
memref.global "private" constant @g : !m = dense<[1.0, 2.0]>
func.func private @clear(%m: !m) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%m : !m)
  return
}
func.func @f(%own: !m, %takesOwn: i1) {
  %g = memref.get_global @g : !m
  %chosen = arith.select %takesOwn, %own, %g : !m
  func.call @clear(%chosen) : (!m) -> ()
  return
}
"""
pair = np.float32([3, 4])
kernels.check(CONSTANT, [pair, np.bool_(True)], [0 * pair], targets=kernels.TARGETS[::3])
kernels.refuses(CONSTANT, [pair, np.bool_(False)], "writes to the constant 'g'", targets=kernels.TARGETS[::3])
always = CONSTANT.replace("(%chosen)", "(%g)")
kernels.refuses(always, [pair, np.bool_(True)], ":6:3: error: .*writes to the constant 'g'", targets=HOST)

CROP = """
func.func @f(%x: tensor<5x6xf32>, %v: f32) -> tensor<5x3xf32> {
  %y = tensor.pad %x low[0, -2] high[0, -1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : f32
  } : tensor<5x6xf32> to tensor<5x3xf32>
  return %y : tensor<5x3xf32>
}
"""
kernels.refuses(CROP, [x, np.float32(0)], ":3:8: error: .*padding is negative in dimension 1", targets=HOST)
