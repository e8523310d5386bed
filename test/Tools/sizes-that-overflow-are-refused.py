# RUN: %python %s
import kernels
import numpy as np
from commands import refuses

TARGETS = ("--target=host", "--vlen=128", "--target=nvvm")
one, large = np.float32(1), np.int64(2**32)

for creation in ("tensor.splat %x[%n, %n] :", "tile.broadcast %x [%n, %n] : f32 ->"):
    source = f"""func.func @f(%x: f32, %n: index) -> f32 {{
      %all = {creation} tensor<?x?xf32>
      %r = tile.sum %all : tensor<?x?xf32> -> f32
      return %r : f32
    }}"""
    kernels.check(source, [one, np.int64(3)], [np.float32(9)], targets=TARGETS[:1])
    kernels.refuses(source, [one, large], ":2:14: error: .* op element count overflows", targets=TARGETS)

GRID = """
func.func @grid(%x: f32, %n: index, %m: memref<2x2xf32>) {
  scf.forall (%i, %j) in (%n, %n) {
    memref.store %x, %m[%i, %j] : memref<2x2xf32>
  }
  return
}
"""
zeros = np.zeros((2, 2), "f4")
kernels.check(GRID, [one, np.int64(-(2**40)), zeros], [zeros], targets=TARGETS)
kernels.refuses(GRID, [one, large, zeros], "'scf.forall' op iteration count overflows", targets=TARGETS)

DIVISION = """
func.func @divide(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(a)[b] -> (a floordiv b)>(%a)[%b]
  return %r : index
}
"""
kernels.check(DIVISION, [np.int64(-7), np.int64(2)], [np.int64(-4)], targets=TARGETS[:1])
kernels.refuses(DIVISION, [large, np.int64(0)], "'affine.apply' op divisor is not positive", targets=TARGETS)

sparse = "func.func @f(%m: memref<?xf32, strided<[100000000000000]>>) { return }"
for count in (2, 1_000_000):
    refuses("does not fit in memory", "tile-run", "-", f"--input=random:{count}", source=sparse)
