# RUN: %python %s
import kernels
import numpy as np

TARGETS = (*kernels.TARGETS, "--target=host --threads=2 --thread-grain=1")
SOURCE = """
!m = memref<90xi32>
!view = memref<40xi32, strided<[1], offset: ?>>
!square = memref<9x9xi32>
func.func @f(%shift: index, %moved: !m, %summed: !m, %turned: !square, %squared: !square) {
  %c0 = arith.constant 0 : index
  %from = memref.subview %moved[%c0] [40] [1] : !m to !view
  %to = memref.subview %moved[%shift] [40] [1] : !m to !view
  memref.copy %from, %to : !view to !view

  %a = memref.subview %summed[%c0] [40] [1] : !m to !view
  %b = memref.subview %summed[%shift] [40] [1] : !m to !view
  linalg.add ins(%a, %b : !view, !view) outs(%b : !view)

  scf.forall (%i) in (1) {
    linalg.transpose ins(%turned : !square) outs(%turned : !square) permutation = [1, 0]
  }
  linalg.matmul ins(%squared, %turned : !square, !square) outs(%squared : !square)
  return
}
"""
line, square = np.arange(90, dtype="i") ** 2, np.arange(81, dtype="i").reshape(9, 9)
for shift, targets in ((3, TARGETS), (45, TARGETS[1::2])):
    moved, summed, turned, squared = expected = [line.copy(), line.copy(), square.copy(), square.copy()]
    moved[shift : shift + 40] = line[:40]
    for i in range(40):
        summed[shift + i] += summed[i]
    for i, j in np.ndindex(9, 9):
        turned[i, j] = turned[j, i]
    with np.errstate(over="ignore"):
        for i, j, k in np.ndindex(9, 9, 9):
            squared[i, j] += squared[i, k] * turned[k, j]
    kernels.check(SOURCE, [np.int64(shift), line, line, square, square], expected, targets=targets)

# In a grid, the plain loops behind the run's test need their barriers too.
IN_A_GRID = """
!view = memref<40xi32, strided<[1], offset: ?>>
#same = affine_map<(i) -> (i)>
func.func @f(%shift: index, %m: memref<90xi32>, %seen: memref<40xi32>) {
  scf.forall (%i) in (1) {
    %own = memref.alloc() : memref<90xi32>
    memref.copy %m, %own : memref<90xi32> to memref<90xi32>
    %a = memref.subview %own[%i] [40] [1] : memref<90xi32> to !view
    %b = memref.subview %own[%shift] [40] [1] : memref<90xi32> to !view
    linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
        ins(%a : !view) outs(%b, %seen : !view, memref<40xi32>) {
    ^bb0(%x: i32, %y: i32, %old: i32):
      %sum = arith.addi %x, %y : i32
      linalg.yield %sum, %x : i32, i32
    }
    memref.copy %own, %m : memref<90xi32> to memref<90xi32>
  }
  return
}
"""
summed = line.copy()
for i in range(40):
    summed[3 + i] += summed[i]
kernels.check(IN_A_GRID, [np.int64(3), line, line[:40]], [summed, summed[:40]], targets=TARGETS)

# Blocks that lie apart keep their vector code, and get no other.
BLOCKS = """
func.func @f(%m: memref<50x100xf32>) {
  %left = memref.subview %m[0, 0] [50, 50] [1, 1] : memref<50x100xf32> to memref<50x50xf32, strided<[100, 1]>>
  %right = memref.subview %m[0, 50] [50, 50] [1, 1]
      : memref<50x100xf32> to memref<50x50xf32, strided<[100, 1], offset: 50>>
  linalg.negf ins(%left : memref<50x50xf32, strided<[100, 1]>>)
      outs(%right : memref<50x50xf32, strided<[100, 1], offset: 50>>)
  return
}
"""
assembly = kernels.tool("tile-compile", "-", source=BLOCKS)
assert "vse32" in assembly and "fsw" not in assembly

# A sum in the lane order reads what its input held before.
INTO_ITSELF = """
func.func @f(%m: memref<9x9xf32>) {
  %row = memref.subview %m[8, 0] [1, 9] [1, 1] : memref<9x9xf32> to memref<9xf32, strided<[1], offset: 72>>
  linalg.reduce { arith.addf } ins(%m : memref<9x9xf32>)
      outs(%row : memref<9xf32, strided<[1], offset: 72>>) dimensions = [1]
  return
}
"""
before = np.float32(square)
kernels.check(INTO_ITSELF, [before], [np.vstack([before[:8], before[8] + before.sum(1)])], "--numerics=tile")

# The tests for overlap are input like any other.
kernels.tool("tile-compile", "-", source=kernels.tool("tile-opt", "--tile-to-buffers", source=SOURCE))
