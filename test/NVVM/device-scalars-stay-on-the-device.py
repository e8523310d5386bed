# RUN: %python %s
import kernels
import numerics
import numpy as np

SOURCE = """
!v = tensor<?xf32>
func.func @dot_as_alpha(%x: !v, %steps: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = arith.constant 1.0 : f32
  %r:2 = scf.for %i = %c0 to %steps step %c1 iter_args(%y = %x, %before = %first) -> (!v, f32) {
    %norm = tile.dot %y, %y : !v, !v -> f32
    %alpha = arith.divf %before, %norm : f32
    %next = tile.axpy %alpha, %x, %y : f32, !v, !v -> !v
    scf.yield %next, %norm : !v, f32
  }
  return %r#0 : !v
}
// The grid overwrites the count that bounds it.
func.func @counted(%m: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %loaded = memref.load %m[%c0] : memref<?xi32>
  %count = arith.index_cast %loaded : i32 to index
  scf.forall (%i) in (%count) {
    %t = tile.load %m[%i] : memref<?xi32> -> tensor<1xi32>
    %u = tile.sub %t, %loaded : tensor<1xi32>, i32 -> tensor<1xi32>
    tile.store %u, %m[%i] : tensor<1xi32>, memref<?xi32>
  }
  return
}
func.func @checked(%m: memref<?xi32>, %n: index) {
  scf.forall (%i) in (%n) {
    %x = memref.load %m[%i] : memref<?xi32>
    %c7 = arith.constant 7 : i32
    %ok = arith.cmpi ne, %x, %c7 : i32
    cf.assert %ok, "found a seven"
  }
  return
}"""

x = y = kernels.random(np.random.default_rng(0), 300)
before = np.float32(1)
for _ in range(3):
    norm = numerics.dot(y, y)
    y, before = numerics.axpy(before / norm, x, y), norm
m = np.int32([2500] + [1] * 2999)
for entry, inputs, expected in [
    ("dot_as_alpha", [x, np.int64(3)], y),
    ("counted", [m], np.concatenate([m[:2500] - m[0], m[2500:]])),
]:
    kernels.check(SOURCE, inputs, [expected], f"--entry={entry}")
    assert kernels.stats(SOURCE, inputs, f"--entry={entry} --target=nvvm")["waits for the stream"] == 0

kernels.run(SOURCE, [np.int32([1, 2, 7]), np.int64(2)], 0, "--entry=checked --target=nvvm")
kernels.refuses(SOURCE, [np.int32([1, 2, 7]), np.int64(3)], "found a seven", "--entry=checked")
kernels.refuses(SOURCE, [np.int32([1, 2]), np.int64(3)], "index is outside .*: 2 and 2", "--entry=checked")
