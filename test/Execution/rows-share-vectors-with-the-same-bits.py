# RUN: %python %s
"""The forms that put several rows in one vector, or in one strip's loop, against plain loops."""

import kernels
import numpy as np

# The sums' rows lie one after another, or side by side once `%x` is transposed.
SOURCE = """
!m = tensor<ROWSxTERMSxT>
!column = tensor<ROWSx1xT>
func.func @f(%given: GIVEN, %row: tensor<TERMSxT>)
    -> (!column, !column, !m, tensor<ROWSxi64>, tensor<ROWSxT>) {
  %x = FIRST
  %sum = tile.sum %x axis 1 keep : !m -> !column
  %squares = tile.dot %x, %x axis 1 keep : !m, !m -> !column
  %ratio = tile.div %sum, %squares : !column, !column -> !column
  %high = tile.amax %x axis 1 keep : !m -> !column
  %shifted = tile.sub %x, %high : !m, !column -> !m
  %scaled = tile.mul %shifted, %row : !m, tensor<TERMSxT> -> !m
  %nowhere = arith.constant dense<0> : tensor<ROWSxi64>
  %lowest = arith.constant dense<-9.0> : tensor<ROWSxT>
  %best:2 = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>]}
      ins(%x : !m) outs(%lowest, %nowhere : tensor<ROWSxT>, tensor<ROWSxi64>) {
  ^bb0(%term: T, %held: T, %place: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %greater = arith.maximumf %term, %held : T
    %wins = arith.cmpf ogt, %term, %held : T
    %next = arith.select %wins, %here, %place : i64
    linalg.yield %greater, %next : T, i64
  } -> (tensor<ROWSxT>, tensor<ROWSxi64>)
  return %ratio, %high, %scaled, %best#1, %best#0 : !column, !column, !m, tensor<ROWSxi64>, tensor<ROWSxT>
}"""
TARGETS = ["--target=host", "--vlen=256 --mtune=spacemit-x60", "--vlen=512 --mtune=sifive-x280", "--vlen=128"]
rng = np.random.default_rng(0)

for rows, terms, element, is_turned in (
    (37, 7, "f32", False),
    (35, 30, "f32", False),
    (19, 203, "f32", False),
    (11, 150, "f64", False),
    (45, 40, "f32", True),
    (21, 203, "f64", True),
):
    x = kernels.random(rng, (rows, terms), element)
    x[0], x[1, terms // 2], x[2, [1, -1]] = -0.0, np.nan, 50
    source = SOURCE.replace(
        "FIRST", f"tile.{'transpose' if is_turned else 'cast'} %given : GIVEN -> !m"
    ).replace("GIVEN", "tensor<TERMSxROWSxT>" if is_turned else "!m")
    source = source.replace("ROWS", str(rows)).replace("TERMS", str(terms)).replace("T", element)
    inputs = [np.ascontiguousarray(x.T) if is_turned else x, kernels.random(rng, terms, element)]
    kernels.check(source, inputs, kernels.run(source, inputs, 5, "--target=reference")[0], targets=TARGETS)
