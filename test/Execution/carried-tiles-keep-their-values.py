# RUN: %python %s
import kernels
import numpy as np

SOURCE = """
!v = tensor<?xf32>
func.func @fibonacci(%a: !v, %b: !v, %n: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %a, %y = %b) -> (!v, !v) {
    %s = tile.add %x, %y : !v, !v -> !v
    scf.yield %y, %s : !v, !v
  }
  return %r#0 : !v
}
func.func @halve_until(%a: !v, %limit: index) -> !v {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %r = scf.while (%x = %a) : (!v) -> !v {
    %n = tensor.dim %x, %c0 : !v
    %more = arith.cmpi sgt, %n, %limit : index
    scf.condition(%more) %x : !v
  } do {
  ^bb0(%x: !v):
    %n = tensor.dim %x, %c0 : !v
    %half = arith.divui %n, %c2 : index
    %low = tensor.extract_slice %x[0] [%half] [1] : !v to !v
    %high = tensor.extract_slice %x[%half] [%half] [1] : !v to !v
    %s = tile.add %low, %high : !v, !v -> !v
    scf.yield %s : !v
  }
  return %r : !v
}
func.func @add_if_they_fit(%a: !v, %b: !v) -> !v {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %a, %c0 : !v
  %n = tensor.dim %b, %c0 : !v
  %fit = arith.cmpi eq, %m, %n : index
  %r = scf.if %fit -> !v {
    %s = tile.add %a, %b : !v, !v -> !v
    scf.yield %s : !v
  } else {
    scf.yield %b : !v
  }
  return %r : !v
}
func.func @reshape(%a: !v, %rows: index, %i: index) -> (!v, f32) {
  %c1 = arith.constant 1 : index
  %m = tensor.expand_shape %a [[0, 1]] output_shape [%rows, 4] : !v into tensor<?x4xf32>
  %sums = tile.sum %m axis 1 : tensor<?x4xf32> -> !v
  %element = tensor.extract %m[%i, %c1] : tensor<?x4xf32>
  return %sums, %element : !v, f32
}"""

f32, i64 = np.float32, np.int64
a = np.arange(160, dtype="f4")
for steps, factor in ((0, 1), (7, 21)):
    kernels.check(SOURCE, [a, a, i64(steps)], [factor * a], "--entry=fibonacci")
kernels.check(SOURCE, [a, i64(30)], [a.reshape(8, 20).sum(0)], "--entry=halve_until")
kernels.check(SOURCE, [a, a], [2 * a], "--entry=add_if_they_fit")
kernels.check(SOURCE, [a, a[:7]], [a[:7]], "--entry=add_if_they_fit")
kernels.check(SOURCE, [a, i64(40), i64(2)], [a.reshape(40, 4).sum(1), f32(9)], "--entry=reshape")
kernels.refuses(SOURCE, [a, i64(41), i64(2)], "element counts differ: 160 and 164", "--entry=reshape")
kernels.refuses(SOURCE, [a, i64(40), i64(40)], "index is outside .*: 40 and 40", "--entry=reshape")
