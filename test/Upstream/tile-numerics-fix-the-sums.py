# RUN: %python %s
import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)
TARGETS = ("--target=host --no-fuse", "--vlen=128", "--target=nvvm")

SUMS = """
#all = affine_map<(i, k) -> (i, k)>
#row = affine_map<(i, k) -> (i)>
!x = tensor<?x150xT>
!r = tensor<?xT>
func.func @f(%x: !x, %w: tensor<150xT>, %start: !r, %cube: tensor<3x5x40xT>, %three: tensor<3xT>)
    -> (!r, !r, !r, !r, tensor<150xT>, tensor<3xT>) {
  %product = linalg.matvec ins(%x, %w : !x, tensor<150xT>) outs(%start : !r) -> !r
  %sum, %squares = linalg.generic {indexing_maps = [#all, #row, #row],
                                   iterator_types = ["parallel", "reduction"]}
      ins(%x : !x) outs(%start, %start : !r, !r) {
  ^bb0(%a: T, %s: T, %q: T):
    %square = arith.mulf %a, %a : T
    %next = arith.addf %s, %a : T
    %more = arith.addf %square, %q : T
    linalg.yield %next, %more : T, T
  } -> (!r, !r)
  %gathered = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : !x) outs(%start : !r) {
  ^bb0(%unused: T, %s: T):
    %k = linalg.index 1 : index
    %a = tensor.extract %w[%k] : tensor<150xT>
    %next = arith.addf %s, %a : T
    linalg.yield %next : T
  } -> !r
  %columns = linalg.reduce { arith.addf } ins(%x : !x) outs(%w : tensor<150xT>) dimensions = [0]
  %planes = linalg.generic {indexing_maps = [affine_map<(k, i, j) -> (i, j, k)>,
                                             affine_map<(k, i, j) -> (i)>],
                            iterator_types = ["reduction", "parallel", "reduction"]}
      ins(%cube : tensor<3x5x40xT>) outs(%three : tensor<3xT>) {
  ^bb0(%a: T, %s: T):
    %next = arith.addf %a, %s : T
    linalg.yield %next : T
  } -> tensor<3xT>
  return %product, %sum, %squares, %gathered, %columns, %planes : !r, !r, !r, !r, tensor<150xT>, tensor<3xT>
}
"""
for element in ("f32", "bf16"):
    inputs = [kernels.random(rng, shape, element) for shape in ((7, 150), 150, 7, (3, 5, 40), 3)]
    x, w, start, cube, three = map(numerics.compute, inputs)
    wide = [
        numerics.matmul(x, w[:, None], start[:, None])[:, 0],
        start + numerics.total(x, 1),
        start + numerics.dot(x, x, 1),
        start + numerics.total(w),
        np.cumsum(np.vstack([w, x]), 0)[-1],
        three + numerics.total(cube.reshape(3, 200), 1),
    ]
    expected = [numerics.cast(each, numerics.TYPES[element]) for each in wide]
    source = SUMS.replace("T", element)
    kernels.check(source, inputs, expected, "--numerics=tile", TARGETS)

# The default keeps loop order, and rounds each product.
x, w, start, *others = inputs = [kernels.random(rng, shape) for shape in ((7, 150), 150, 7, (3, 5, 40), 3)]
outputs, _ = kernels.run(SUMS.replace("T", "f32"), inputs, 6, "--target=host")
assert not numerics.difference(outputs[0], np.cumsum(np.c_[start, x * w], 1)[:, -1])
assert not numerics.difference(outputs[1], np.cumsum(np.c_[start, x], 1)[:, -1])

ONE_BY_ONE = """
func.func @f(%a: tensor<1x150xf32>, %b: tensor<150x1xf32>, %c: tensor<1x1xf32>) -> tensor<1x1xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<1x150xf32>, tensor<150x1xf32>)
      outs(%c : tensor<1x1xf32>) -> tensor<1x1xf32>
  return %r : tensor<1x1xf32>
}
"""
inputs = [x[:1], w[:, None], start[:1, None]]
kernels.check(ONE_BY_ONE, inputs, [numerics.matmul(*inputs)], "--numerics=tile", TARGETS[:2])
assert "intr.fma" in kernels.tool("tile-opt", "--tile-to-host=numerics=tile", source=ONE_BY_ONE)
