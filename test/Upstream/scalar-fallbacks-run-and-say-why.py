# RUN: %python %s
import re
import subprocess

import kernels
import numpy as np

SOURCE = """!v = tensor<?xf32>
#id = affine_map<(i, j) -> (i, j)>
func.func @f(%x: !v, %y: !v, %acc: tensor<f32>, %table: tensor<?x?xf32>, %rows: tensor<2xi32>)
    -> (tensor<f32>, !v, tensor<2x5xf32>) {
  %dot = linalg.dot ins(%x, %y : !v, !v) outs(%acc : tensor<f32>) -> tensor<f32>
  %rest = arith.remf %x, %y : !v
  %empty = tensor.empty() : tensor<2x5xf32>
  %gathered = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, #id],
      iterator_types = ["parallel", "parallel"]} ins(%rows : tensor<2xi32>) outs(%empty : tensor<2x5xf32>) {
  ^bb0(%row: i32, %unused: f32):
    %i = arith.index_cast %row : i32 to index
    %j = linalg.index 1 : index
    %element = tensor.extract %table[%i, %j] : tensor<?x?xf32>
    linalg.yield %element : f32
  } -> tensor<2x5xf32>
  return %dot, %rest, %gathered : tensor<f32>, !v, tensor<2x5xf32>
}
"""

rng = np.random.default_rng(0)
x, y, acc, table = inputs = [kernels.random(rng, shape) for shape in (70, 70, (), (4, 5))]
dot = np.cumsum(np.append(acc, x * y))[-1]
kernels.check(SOURCE, [*inputs, np.int32([3, 1])], [np.array(dot), np.fmod(x, y), table[[3, 1]]])
kernels.refuses(SOURCE, [*inputs, np.int32([3, 4])], "index is outside the extent of dimension 0")

said = subprocess.run(["tile-compile", "-"], input=SOURCE, capture_output=True, text=True, check=True).stderr
for line, why in ((5, "in loop order is one chain"), (6, "'arith.remf'"), (8, "no vector form of")):
    assert re.search(rf":{line}:\d+: remark: .* runs in scalar loops: .*{why}", said), said
