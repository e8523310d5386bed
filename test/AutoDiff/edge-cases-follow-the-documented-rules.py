# RUN: %python %s

import derivatives
import kernels
import numerics
import numpy as np

f32 = np.float32
KINKS = """
!t = tensor<?xf32>
func.func @f(%x: !t, %a: !t, %b: !t, %c: !t, %d: !t) -> (!t, !t, !t) {
  %0 = tile.relu %x : !t -> !t
  %1 = tile.max %a, %b : !t, !t -> !t
  %2 = tile.min %c, %d : !t, !t -> !t
  return %0, %1, %2 : !t, !t, !t
}"""
a, b = f32([0, -0.0, 2, -1, np.nan, 3]), f32([0, 0, 1, 1, 1, np.nan])
g = f32([1, 2, 3, np.inf, 5, 6])
wins = [[0, 0, 1, 0, 0, 1], [0, 0, 1, 0, 0, 1], [1, 1, 0, 1, 1, 0], [0, 0, 0, 1, 0, 1], [1, 1, 1, 0, 1, 0]]
expected = [np.where(mask, g, f32(0)) for mask in wins]
source = derivatives.derive(KINKS, "vjp=func=f")
kernels.check(source, [a, a, b, a, b, g, g, g], expected, "--entry=f_vjp", derivatives.TARGETS)
kernels.refuses(
    source, [a, a, b, a, b, g, g[:5], g], "cotangent of result 1.*5.*6", "--entry=f_vjp", [derivatives.HOST]
)

# A narrow operand's gradient is computed in f32 and rounded once.
NARROW = """
func.func @f(%a: tensor<3x?xELEMENT>, %w: tensor<?x7xf64>) -> tensor<3x7xf32> {
  %b = tile.cast %w : tensor<?x7xf64> -> tensor<?x7xELEMENT>
  %r = tile.relu %a : tensor<3x?xELEMENT> -> tensor<3x?xELEMENT>
  %c = tile.matmul %r, %b : tensor<3x?xELEMENT>, tensor<?x7xELEMENT> -> tensor<3x7xf32>
  return %c : tensor<3x7xf32>
}"""
rng = np.random.default_rng(0)
for element in ("f16", "bf16"):
    a, w, g = (
        kernels.random(rng, (3, 9), element),
        kernels.random(rng, (9, 7), "f64"),
        kernels.random(rng, (3, 7)),
    )
    r, b = (numerics.cast(x, f32) for x in (numerics.relu(a), numerics.cast(w, a.dtype)))
    da = numerics.cast(np.where(r > 0, numerics.matmul(g, b.T), f32(0)), a.dtype)
    dw = numerics.cast(numerics.cast(numerics.matmul(r.T, g), a.dtype), np.float64)
    source = derivatives.derive(NARROW.replace("ELEMENT", element), "vjp=func=f")
    kernels.check(source, [a, w, g], [da, dw], "--entry=f_vjp", derivatives.TARGETS)

GROWING = """
!t = tensor<?xf32>
func.func @f(%x: !t, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> !t {
    %longer = tensor.concat dim(0) %v, %x : (!t, !t) -> !t
    scf.yield %longer : !t
  }
  %norm = tile.dot %r, %r : !t, !t -> f32
  return %norm : f32
}"""
source = derivatives.derive(GROWING, "vjp=func=f")
kernels.refuses(
    source, [f32([1, 2]), np.int64(3), f32(1)], "changes its extents", "--entry=f_vjp", [derivatives.HOST]
)

EITHER = """
!t = tensor<?xf64>
func.func @f(%a: !t, %b: !t, %which: index) -> !t {
  %c0 = arith.constant 0 : index
  %is_first = arith.cmpi eq, %which, %c0 : index
  %r = scf.if %is_first -> !t {
    scf.yield %a : !t
  } else {
    scf.yield %b : !t
  }
  return %r : !t
}"""
derivatives.check(EITHER, [np.ones(3), np.ones(5), np.int64(1)], targets=[])
derivatives.check(EITHER, [np.ones(0), np.ones(5), np.int64(0)], targets=[])

STRIDED = """
func.func @f(%m: memref<5xf64>, %stride: index) -> tensor<3xf64> {
  %view = memref.subview %m[0] [3] [%stride] : memref<5xf64> to memref<3xf64, strided<[?]>>
  %t = tile.load %view : memref<3xf64, strided<[?]>> -> tensor<3xf64>
  return %t : tensor<3xf64>
}"""
source, m, g = derivatives.derive(STRIDED, "vjp=func=f"), np.ones(5), np.float64([1, 2, 3])
kernels.check(
    source, [m, np.int64(2), g, m], [np.float64([2, 1, 3, 1, 4])], "--entry=f_vjp", [derivatives.HOST]
)
kernels.refuses(source, [m, np.int64(0), g, m], "stride 0", "--entry=f_vjp", [derivatives.HOST])
